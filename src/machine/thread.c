#include "machine/thread.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "machine/topology.h"

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	enum { STACK_SIZE = 256 << 10, GLIBC_SETXID_SIGNAL = 33, KERNEL_SIGSET_SIZE = 8 };
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	// With its first thread, glibc takes over a signal of its own, which only setuid() and its kin need.
	// The program is to inherit that signal as rlprof did, and sigaction() refuses to touch it.
	unsigned long kernel_action[4];
	syscall(SYS_rt_sigaction, GLIBC_SETXID_SIGNAL, NULL, kernel_action, KERNEL_SIGSET_SIZE);
	int error = pthread_create(thread, &attributes, run, argument);
	syscall(SYS_rt_sigaction, GLIBC_SETXID_SIGNAL, kernel_action, NULL, KERNEL_SIGSET_SIZE);
	pthread_attr_destroy(&attributes);
	return error;
}

void thread_bind(int cpu)
{
	// Not on the heap, where each thread would reserve an arena and use up a limit on address space.
	cpu_set_t set[MOST_CPUS / CPU_SETSIZE] = {0};
	CPU_SET_S(cpu, sizeof(set), set);
	sched_setaffinity(0, sizeof(set), set);
}
