// Two threads on different cores work on one line. A run counts only if both had their CPUs.
#ifdef __x86_64__

#include <math.h>
#include <stdatomic.h>

#include "machine/probes.h"
#include "machine/thread.h"
#include "util/util.h"

enum sharing_task { TASK_ECHO, TASK_ATOMIC, TASK_STORE, TASK_QUIT };
enum { FIRST, SECOND };
enum { RUNS = 15, ECHOES = 64, BATCH = 64 };

// How long a line stays with one core depends on where it is in the last cache, so each run has its own.
struct shared_line {
	_Alignas(2 * CACHE_LINE) volatile uint64_t words[2]; // one for each thread
};

struct thread_pair {
	struct shared_line lines[RUNS];
	_Alignas(2 * CACHE_LINE) _Atomic(enum sharing_task) task;
	atomic_int run;
	int other_cpu;
	double deadline;
};

static void increment_batch(enum sharing_task task, volatile uint64_t *word)
{
	for (int i = 0; i < BATCH; i++) {
		if (task == TASK_ATOMIC)
			__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
		else
			++*word;
	}
}

static void *run_second(void *argument)
{
	struct thread_pair *pair = argument;
	thread_bind(pair->other_cpu);
	for (enum sharing_task task; (task = pair->task) != TASK_QUIT;) {
		volatile uint64_t *words = pair->lines[pair->run].words;
		if (task != TASK_ECHO)
			increment_batch(task, &words[SECOND]);
		else if (words[SECOND] != words[FIRST])
			words[SECOND] = words[FIRST];
	}
	return NULL;
}

// Returns false if the answer does not come at once.
static bool echo(volatile uint64_t *words)
{
	enum { MOST_POLLS = 20000 };
	uint64_t sent = ++words[FIRST];
	for (int polls = 0; polls < MOST_POLLS; polls++)
		if (words[SECOND] == sent)
			return true;
	return false;
}

// This and the next return NAN if the second thread was off its CPU.
static double seconds_to_move(volatile uint64_t *words)
{
	double start = monotonic_seconds();
	for (int i = 0; i < ECHOES; i++)
		if (!echo(words))
			return NAN;
	return (monotonic_seconds() - start) / (2 * ECHOES);
}

// The threads need not get equal turns, so this is the gap at their mean rate.
static double seconds_to_increment(enum sharing_task task, volatile uint64_t *words)
{
	const double run_seconds = 50e-6, least_share = 0.1;
	double start = monotonic_seconds(), seconds = 0;
	uint64_t first_before = words[FIRST], second_before = words[SECOND];
	while (seconds < run_seconds) {
		for (int i = 0; i < 8; i++)
			increment_batch(task, &words[FIRST]);
		seconds = monotonic_seconds() - start;
	}
	double first = words[FIRST] - first_before, second = words[SECOND] - second_before;
	return fmin(first, second) > least_share * (first + second) ? 2 * seconds / (first + second) : NAN;
}

static double measure_task(struct thread_pair *pair, enum sharing_task task)
{
	double seconds[RUNS];
	pair->task = task;
	int done = 0;
	while (done < RUNS && monotonic_seconds() < pair->deadline) {
		pair->run = done;
		volatile uint64_t *words = pair->lines[done].words;
		seconds[done] =
			task == TASK_ECHO ? seconds_to_move(words) : seconds_to_increment(task, words);
		done += !isnan(seconds[done]);
	}
	return quantile(seconds, done, 0.5) * stopwatch_hertz();
}

void probe_sharing(int other_cpu, double seconds, struct core *core)
{
	struct thread_pair pair = {.other_cpu = other_cpu, .deadline = monotonic_seconds() + seconds};
	pthread_t second;
	if (thread_start(&second, run_second, &pair) != 0)
		return;
	core->line_move = measure_task(&pair, TASK_ECHO);
	core->contended_atomic = measure_task(&pair, TASK_ATOMIC);
	core->contended_store = measure_task(&pair, TASK_STORE);
	pair.task = TASK_QUIT;
	pthread_join(second, NULL);
}

#endif
