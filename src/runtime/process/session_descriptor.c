#include "runtime/process/session_descriptor.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/syscalls.h"

// Programs get the lowest free descriptor, so few reach this one. A higher one would enlarge the table that
// every fork copies.
enum { PREFERRED_NUMBER = 1023 };

// Only a hint: dup2 may have replaced it, and a vfork child shares this variable but not the descriptors.
static int kept = -1;

static bool is_session_file(int directory, const char *path)
{
	struct stat status = {0};
	return sys(SYS_newfstatat, directory, path, &status, AT_EMPTY_PATH) == 0 &&
	       status.st_dev == process.session->device && status.st_ino == process.session->inode;
}

bool session_descriptor_is_kept(void)
{
	return kept >= 0 && is_session_file(kept, "");
}

int session_descriptor_open(void)
{
	const struct session *session = process.session;
	if (session->host_gone || session->is_over)
		return -1;
	long fd = -1;
	if (session_descriptor_is_kept())
		fd = sys(SYS_dup, kept);
	else if (is_session_file(AT_FDCWD,
				 session->host_path)) // a killed rlprof's pid may be another's by now
		fd = sys(SYS_openat, AT_FDCWD, session->host_path, O_RDWR);
	return fd < 0 ? -1 : (int)fd;
}

void session_descriptor_keep_copy(int fd)
{
	struct rlimit limit = {0};
	sys(SYS_getrlimit, RLIMIT_NOFILE, &limit);
	long copy = sys(SYS_fcntl, fd, F_DUPFD_CLOEXEC, MIN(limit.rlim_cur - 1, PREFERRED_NUMBER));
	if (copy >= 0)
		kept = (int)copy;
}

void session_descriptor_prepare_for(uint64_t namespace_flags)
{
	if (!(namespace_flags & (CLONE_NEWNS | CLONE_NEWUSER)))
		return;
	runtime_lock();
	int fd = session_descriptor_is_kept() ? -1 : session_descriptor_open();
	if (fd >= 0) {
		session_descriptor_keep_copy(fd);
		sys(SYS_close, fd);
	}
	runtime_unlock();
}

bool session_descriptor_give_up(void)
{
	return session_descriptor_is_kept() && sys(SYS_close, kept) == 0;
}

long emulate_descriptor_call(struct thread *thread, long number, const uint64_t arguments[6])
{
	if ((int)arguments[0] == kept && session_descriptor_is_kept())
		return -EBADF;
	return syscall_pass(thread, number, arguments);
}

long emulate_close_range(struct thread *thread, const uint64_t arguments[6])
{
	uint32_t first = arguments[0], last = arguments[1], spared = kept;
	if (spared < first || spared > last || !session_descriptor_is_kept())
		return syscall_pass(thread, SYS_close_range, arguments);
	const uint64_t below[6] = {first, spared - 1, arguments[2]},
		       above[6] = {spared + 1, last, arguments[2]};
	long result = first < spared ? syscall_pass(thread, SYS_close_range, below) : 0;
	return result == 0 && spared < last ? syscall_pass(thread, SYS_close_range, above) : result;
}

static bool names_kept_descriptor(int directory, const char *name)
{
	const char *rest = name;
	return text_take_number(&rest) == (uint64_t)kept && !*rest && is_session_file(directory, name);
}

// Leaves the kept descriptor out of listings of /proc/self/fd.
long emulate_getdents(struct thread *thread, const uint64_t arguments[6])
{
	long bytes = syscall_pass(thread, SYS_getdents64, arguments);
	char *entries = (char *)arguments[1];
	for (long offset = 0; kept >= 0 && offset < bytes;) {
		const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
		long length = entry->d_reclen;
		if (names_kept_descriptor((int)arguments[0], entry->d_name)) {
			bytes -= length;
			memmove(entries + offset, entries + offset + length, bytes - offset);
			return bytes ? bytes : SYSCALL_RESTART; // 0 would mean the end of the directory
		}
		offset += length;
	}
	return bytes;
}
