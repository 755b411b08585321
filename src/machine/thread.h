// The threads on which microbenchmarks run.
#pragma once

#include <pthread.h>

// Returns 0 or an error number.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

// Binds the calling thread. Where a sandbox forbids this, the scheduler's choice has to do.
void thread_bind(int cpu);
