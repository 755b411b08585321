#include "runtime/process/memory_limits.h"

#include <fcntl.h>

#include "runtime/base/base.h"
#include "runtime/process/syscalls.h"
#include "runtime/process/thread.h"

enum { SHARE_OF_HARD_LIMIT = 32, LEAST_RESERVATION = 16 << 20 };

static rlim_t allowances[MEMORY_LIMIT_COUNT];     // what the runtime has mapped
static rlim_t programs_usage[MEMORY_LIMIT_COUNT]; // before the runtime came

static long set_in_kernel(enum memory_limit limit, rlim_t soft, rlim_t hard)
{
	return sys(SYS_setrlimit, memory_limit_resource(limit), (&(struct rlimit){soft, hard}));
}

static rlim_t ceiling_in_kernel(enum memory_limit limit)
{
	struct rlimit real = {0};
	sys(SYS_getrlimit, memory_limit_resource(limit), &real);
	return real.rlim_max;
}

static rlim_t with_allowance(enum memory_limit limit, rlim_t bytes, rlim_t ceiling)
{
	return bytes < ceiling && ceiling - bytes > allowances[limit] ? bytes + allowances[limit] : ceiling;
}

static void apply(enum memory_limit limit, rlim_t soft)
{
	rlim_t ceiling = ceiling_in_kernel(limit);
	set_in_kernel(limit, with_allowance(limit, soft, ceiling), ceiling);
}

void memory_limits_apply(const struct memory_limits *limits)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		if (limits->of[limit].rlim_cur != RLIM_INFINITY)
			apply(limit, limits->of[limit].rlim_cur);
}

void memory_limits_lift(void)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		apply(limit, RLIM_INFINITY);
}

size_t memory_limits_afford(size_t bytes)
{
	rlim_t share = MIN(ceiling_in_kernel(LIMIT_ADDRESS_SPACE), ceiling_in_kernel(LIMIT_DATA)) /
		       SHARE_OF_HARD_LIMIT;
	return MIN(bytes, MAX(align_down(share, HUGE_PAGE_BYTES), (size_t)LEAST_RESERVATION));
}

static void read_usage(rlim_t usage[MEMORY_LIMIT_COUNT])
{
	enum { STATM_SIZE = 0, STATM_DATA = 5 };
	char line[256] = "";
	long fd = sys(SYS_openat, AT_FDCWD, "/proc/thread-self/statm", O_RDONLY);
	sys(SYS_read, fd, line, sizeof(line) - 1);
	sys(SYS_close, fd);
	uint64_t pages[STATM_DATA + 1];
	const char *text = line;
	for (int field = 0; field <= STATM_DATA; field++, text++)
		pages[field] = text_take_number(&text);
	usage[LIMIT_ADDRESS_SPACE] = pages[STATM_SIZE] * PAGE_BYTES;
	usage[LIMIT_DATA] = pages[STATM_DATA] * PAGE_BYTES;
}

void memory_limits_adopt(struct memory_limits *limits)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		sys(SYS_getrlimit, memory_limit_resource(limit), &limits->of[limit]);
	read_usage(programs_usage);
}

void memory_limits_init(const struct memory_limits *limits)
{
	read_usage(allowances);
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		allowances[limit] -= MIN(programs_usage[limit], allowances[limit]);
	memory_limits_apply(limits);
}

void memory_limits_allow(const struct memory_limits *limits, long bytes, long private_bytes)
{
	allowances[LIMIT_ADDRESS_SPACE] += bytes;
	allowances[LIMIT_DATA] += private_bytes;
	memory_limits_apply(limits);
}

bool memory_limits_are_lowered(const struct memory_limits *limits)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		if (limits->of[limit].rlim_max < ceiling_in_kernel(limit))
			return true;
	return false;
}

void memory_limits_hand_back(const struct memory_limits *limits)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		set_in_kernel(limit, limits->of[limit].rlim_cur, limits->of[limit].rlim_max);
}

void memory_limits_make_final(const struct memory_limits *limits)
{
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++) {
		rlim_t ceiling = ceiling_in_kernel(limit);
		set_in_kernel(limit, with_allowance(limit, limits->of[limit].rlim_cur, ceiling),
			      with_allowance(limit, limits->of[limit].rlim_max, ceiling));
	}
}

// Raising a hard limit needs CAP_SYS_RESOURCE. Above the real hard limit the kernel checks that itself. Below
// it the kernel would see no raise, so the runtime allows it for root only.
static long try_to_raise(enum memory_limit limit, rlim_t hard)
{
	struct rlimit real = {0};
	sys(SYS_getrlimit, memory_limit_resource(limit), &real);
	if (hard > real.rlim_max)
		return set_in_kernel(limit, real.rlim_cur, hard);
	return sys(SYS_geteuid) == 0 ? 0 : -EPERM;
}

static long change(struct rlimit *current, enum memory_limit limit, struct rlimit wanted)
{
	if (wanted.rlim_cur > wanted.rlim_max)
		return -EINVAL;
	long result = wanted.rlim_max > current->rlim_max ? try_to_raise(limit, wanted.rlim_max) : 0;
	if (result == 0) {
		*current = wanted;
		apply(limit, wanted.rlim_cur);
	}
	return result;
}

static long exchange(struct thread *thread, enum memory_limit limit, uintptr_t new_address,
		     uintptr_t old_address)
{
	struct rlimit wanted, *current = &thread->signals.group->memory_limits.of[limit];
	if (new_address && !guest_copy(&wanted, (const void *)new_address, sizeof(wanted)))
		return -EFAULT;
	runtime_lock();
	struct rlimit old = *current;
	long result = new_address ? change(current, limit, wanted) : 0;
	runtime_unlock();
	return result == 0 && old_address && !guest_copy((void *)old_address, &old, sizeof(old)) ? -EFAULT
												 : result;
}

long emulate_rlimit(struct thread *thread, long number, const uint64_t arguments[6])
{
	bool has_pid = number == SYS_prlimit64;
	int resource = (int)arguments[has_pid], pid = has_pid ? (int)arguments[0] : 0;
	if ((resource != RLIMIT_AS && resource != RLIMIT_DATA) || (pid && pid != sys(SYS_getpid)))
		return syscall_pass(thread, number, arguments);
	enum memory_limit limit = resource == RLIMIT_DATA ? LIMIT_DATA : LIMIT_ADDRESS_SPACE;
	if (has_pid)
		return exchange(thread, limit, arguments[2], arguments[3]);
	return number == SYS_setrlimit ? exchange(thread, limit, arguments[1], 0)
				       : exchange(thread, limit, 0, arguments[1]);
}
