// What the programs share.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define REGISTER(context, name) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_##name])
#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

// Does exactly this many fp64 flops.
static inline void work(long flops)
{
	double sum = 0;
	for (long i = 0; i < flops; i++)
		__asm__ volatile("addsd %0, %0" : "+x"(sum));
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
	sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static inline void mask_signal(int how, int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	pthread_sigmask(how, &set, NULL);
}

// 0 stops the alarms.
static inline void alarm_every(int microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static inline void use_alternate_stack(void)
{
	static char stack[1 << 16];
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
}

static inline void *map_memory(size_t bytes, int protection)
{
	return mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline pthread_t start_thread(void *(*body)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, body, NULL))
		abort();
	return thread;
}

static inline int wait_for(pid_t child)
{
	int status = -1;
	TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
