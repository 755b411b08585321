// Threads wait in every way while the main one works, and each says whether its call ended as it should. The
// wait lasts long enough for rlprof to come and go.
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

#include "../programs/hazard.h"

enum { WAIT_MS = 900, LATE_MS = 250, BYTES = 1 << 20 };

static int pipes[4][2], sockets[2];
static char bytes[BYTES];
static volatile sig_atomic_t signals_handled;

static long now_ms(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void *verdict(int is_right)
{
	return is_right ? "right" : "wrong";
}

static void *on_time(long start, int is_right)
{
	return verdict(is_right && now_ms() - start >= WAIT_MS - 1 && now_ms() - start < WAIT_MS + LATE_MS);
}

static void *sleeps(void *unused)
{
	(void)unused;
	long start = now_ms();
	return on_time(start, nanosleep(&(struct timespec){0, WAIT_MS * 1000000}, NULL) == 0);
}

static void *polls(void *unused)
{
	(void)unused;
	long start = now_ms();
	return on_time(start, poll(NULL, 0, WAIT_MS) == 0);
}

static void *epolls(void *unused)
{
	(void)unused;
	struct epoll_event event = {EPOLLIN};
	int set = epoll_create1(0);
	epoll_ctl(set, EPOLL_CTL_ADD, pipes[0][0], &event);
	return verdict(epoll_wait(set, &event, 1, -1) == 1);
}

static void *reads(void *unused)
{
	(void)unused;
	char byte;
	return verdict(read(pipes[1][0], &byte, 1) == 1);
}

static void *writes(void *unused)
{
	(void)unused;
	return verdict(write(pipes[2][1], bytes, BYTES) == BYTES);
}

static void *gathers(void *unused)
{
	(void)unused;
	struct iovec halves[] = {{bytes, BYTES / 2}, {bytes + BYTES / 2, BYTES / 2}};
	return verdict(writev(pipes[3][1], halves, 2) == BYTES);
}

static void *receives(void *unused)
{
	(void)unused;
	char both[2];
	return verdict(recv(sockets[0], both, 2, MSG_WAITALL) == 2);
}

static void *suspends(void *unused)
{
	(void)unused;
	sigset_t none, mask;
	sigemptyset(&none);
	mask_signal(SIG_BLOCK, SIGUSR1);
	int is_right = sigsuspend(&none) < 0 && errno == EINTR && signals_handled == 1;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return verdict(is_right && sigismember(&mask, SIGUSR1));
}

static void *blocks_all(void *unused)
{
	(void)unused;
	uint64_t all = ~0ul, before, after;
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(all));
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &before, sizeof(all));
	use_alternate_stack();
	for (long start = now_ms(); now_ms() - start < WAIT_MS; usleep(5000))
		work(100000);
	stack_t stack;
	sigaltstack(NULL, &stack);
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &after, sizeof(all));
	return verdict(before == after && stack.ss_size == 1 << 16);
}

static void count_signal(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	signals_handled++;
}

static void drain(int fd)
{
	static char sink[BYTES];
	for (long got = 0; got < BYTES; got += read(fd, sink + got, BYTES - got))
		;
	if (memcmp(sink, bytes, BYTES) != 0)
		SAY("wrong bytes\n");
}

// The translator has timers, and this program has none.
static int is_native(void)
{
	char status[4096] = "";
	int fd = open("/proc/self/timers", O_RDONLY);
	return read(fd, status, sizeof(status)) <= 0;
}

int main(int argc, char **argv)
{
	(void)argv;
	void *(*const bodies[])(void *) = {suspends,   sleeps, polls,   epolls,  reads,
					   blocks_all, writes, gathers, receives};
	// With an argument, no transfer is half done, so nothing need hold rlprof up.
	int count = argc > 1 ? 6 : 9;
	pthread_t threads[9];
	for (int i = 0; i < BYTES; i++)
		bytes[i] = (char)(i % 251);
	for (int i = 0; i < 4; i++)
		pipe(pipes[i]);
	socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
	write(sockets[1], "a", 1);
	handle(SIGUSR1, count_signal, 0);
	for (int i = 0; i < count; i++)
		threads[i] = start_thread(bodies[i]);

	for (long start = now_ms(); now_ms() - start < WAIT_MS; usleep(5000))
		work(1000000);
	pthread_kill(threads[0], SIGUSR1);
	write(pipes[0][1], "a", 1);
	write(pipes[1][1], "a", 1);
	write(sockets[1], "b", 1);
	for (int i = 2; i < 4 && argc == 1; i++)
		drain(pipes[i][0]);
	for (int i = 0; i < count; i++) {
		void *word;
		pthread_join(threads[i], &word);
		SAY("%d %s\n", i, (char *)word);
	}
	char path[256] = "";
	if (argc > 1 && readlink("/proc/self/exe", path, sizeof(path) - 1) > 0)
		SAY("%s, native: %d\n", path, is_native());
	return 3;
}
