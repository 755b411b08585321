#include "pmu/agent/connection.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// The words of the link's agent_state.
enum { STATE_CONNECTION, STATE_CONNECTING_PROCESS };

// The program goes on getting the low numbers that it would have had, as long as it stays below these.
enum { HIGH_DESCRIPTORS_END = 1024 };

static void *map(struct rlprof_link_ *link, size_t bytes, int flags, long fd, long offset)
{
	long address = sys(link, SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, flags, fd, offset);
	return address == -1 ? NULL : (void *)address;
}

static struct agent_shared *map_shared(struct rlprof_link_ *link)
{
	long fd = sys(link, SYS_openat, AT_FDCWD, link->path, O_RDWR | O_CLOEXEC);
	struct agent_shared *shared = map(link, sizeof(*shared), MAP_SHARED, fd, AGENT_CODE_BYTES);
	sys(link, SYS_close, fd);
	if (shared)
		sys(link, SYS_madvise, shared, sizeof(*shared), MADV_DONTDUMP);
	return shared;
}

static int receive_descriptor(struct rlprof_link_ *link, long socket, long lowest)
{
	union descriptor_message control = {.space = {0}};
	char byte;
	struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	if (sys(link, SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC) != 1 ||
	    control.header.cmsg_len != CMSG_LEN(sizeof(int)))
		return -1;
	int fd;
	__builtin_memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	long moved = sys(link, SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
	sys(link, SYS_close, fd);
	return (int)moved;
}

static long lowest_descriptor(struct rlprof_link_ *link, uint32_t count)
{
	struct rlimit limit = {0};
	sys(link, SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
	long end = limit.rlim_cur < HIGH_DESCRIPTORS_END ? (long)limit.rlim_cur : HIGH_DESCRIPTORS_END;
	// A library that has its own copy of the header's state connects again.
	enum { CONNECTIONS = 4 };
	long lowest = end - CONNECTIONS * (long)count;
	return lowest > end / 2 ? lowest : end / 2;
}

static bool fetch_counters(struct rlprof_link_ *link, struct connection *connection)
{
	const struct agent_shared *shared = connection->shared;
	uint32_t count = shared->kind_starts[KIND_COUNT], received = 0;
	if (count == 0 || count > MAX_AGENT_COUNTERS)
		return false;
	long lowest = lowest_descriptor(link, count);
	long socket = sys(link, SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	if (sys(link, SYS_connect, socket, &shared->address, shared->address_bytes) == 0)
		while (received < count &&
		       (connection->fds[received] = receive_descriptor(link, socket, lowest)) >= 0)
			received++;
	sys(link, SYS_close, socket);
	if (received == count)
		return sys(link, SYS_ioctl, connection->fds[0], PERF_EVENT_IOC_ID,
			   &connection->first_counter_id) == 0;
	while (received)
		sys(link, SYS_close, connection->fds[--received]);
	return false;
}

static void connect_process(struct rlprof_link_ *link)
{
	struct connection *connection = map(link, sizeof(*connection), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (connection) {
		connection->shared = map_shared(link);
		connection->has_counters = connection->shared && fetch_counters(link, connection);
	}
	__atomic_store_n(&link->agent_state[STATE_CONNECTION], connection ? connection : MAP_FAILED,
			 __ATOMIC_RELEASE);
}

// One thread connects while the others wait. A child that was forked meanwhile has nobody to wait for.
static void connect_once(struct rlprof_link_ *link)
{
	uint64_t all_signals = ~0ul, programs_mask;
	sys(link, SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &programs_mask, sizeof(programs_mask));
	void *process = (void *)sys(link, SYS_getpid);
	if (__atomic_exchange_n(&link->agent_state[STATE_CONNECTING_PROCESS], process, __ATOMIC_ACQUIRE) !=
	    process)
		connect_process(link);
	while (!__atomic_load_n(&link->agent_state[STATE_CONNECTION], __ATOMIC_ACQUIRE))
		sys(link, SYS_sched_yield);
	sys(link, SYS_rt_sigprocmask, SIG_SETMASK, &programs_mask, 0, sizeof(programs_mask));
}

struct connection *connection_get(struct rlprof_link_ *link)
{
	if (!__atomic_load_n(&link->agent_state[STATE_CONNECTION], __ATOMIC_ACQUIRE))
		connect_once(link);
	void *connection = link->agent_state[STATE_CONNECTION];
	return connection == MAP_FAILED ? NULL : connection;
}

bool connection_has_counters(struct rlprof_link_ *link, const struct connection *connection)
{
	uint64_t id = 0;
	return connection->has_counters &&
	       sys(link, SYS_ioctl, connection->fds[0], PERF_EVENT_IOC_ID, &id) == 0 &&
	       id == connection->first_counter_id;
}
