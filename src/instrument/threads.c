#include "instrument/threads.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

// The least busy beyond this many are folded into one.
enum { MOST_THREADS = 4096 };

void threads_add_process(struct thread_list *list, const struct snapshot *snapshot, int pid)
{
	for (size_t i = 0; i < snapshot->thread_count; i++) {
		const struct thread_record *record = &snapshot->threads[i];
		list->items = xgrow(list->items, list->count, sizeof(*list->items));
		list->items[list->count++] = (struct thread_work){
			.process = pid > 0 ? pid : -1,
			.id = record->users == 1 && record->id > 0 ? record->id : -1,
			.flops = fmax(snapshot->thread_flops[i], 0),
			.busy_seconds = 1e-9 * (double)record->busy_ns,
		};
	}
}

static int by_number(const void *left, const void *right)
{
	const struct thread_work *a = left, *b = right;
	// As unsigned numbers, the unknown come last.
	unsigned first = a->process != b->process ? a->process : a->id;
	unsigned second = a->process != b->process ? b->process : b->id;
	return (first > second) - (first < second);
}

static int busiest_first(const void *left, const void *right)
{
	const struct thread_work *a = left, *b = right;
	return (a->busy_seconds < b->busy_seconds) - (a->busy_seconds > b->busy_seconds);
}

static void add_to(struct thread_work *sum, const struct thread_work *thread)
{
	sum->flops += thread->flops;
	sum->busy_seconds += thread->busy_seconds;
}

// A thread keeps its number through an exec, and has a record on each side of it.
static void join_across_execs(struct thread_list *list)
{
	qsort(list->items, list->count, sizeof(*list->items), by_number);
	size_t kept = 1;
	for (size_t i = 1; i < list->count; i++) {
		const struct thread_work *thread = &list->items[i];
		if (thread->process > 0 && thread->id > 0 && by_number(&list->items[kept - 1], thread) == 0)
			add_to(&list->items[kept - 1], thread);
		else
			list->items[kept++] = *thread;
	}
	list->count = kept;
}

static void fold_least_busy(struct thread_list *list)
{
	qsort(list->items, list->count, sizeof(*list->items), busiest_first);
	struct thread_work *rest = &list->items[MOST_THREADS - 1];
	rest->process = rest->id = -1;
	for (; list->count > MOST_THREADS; list->count--)
		add_to(rest, &list->items[list->count - 1]);
	qsort(list->items, list->count, sizeof(*list->items), by_number);
}

void threads_describe(struct measurement *measurement, struct thread_list *list)
{
	if (list->count == 0)
		return;
	join_across_execs(list);
	if (list->count > MOST_THREADS)
		fold_least_busy(list);
	double busy_seconds = 0;
	for (size_t i = 0; i < list->count; i++)
		busy_seconds += list->items[i].busy_seconds;
	for (size_t i = 0; i < list->count && busy_seconds > 0; i++)
		list->items[i].busy_seconds *= measurement->total.working_seconds / busy_seconds;
	measurement->threads = list->items;
	measurement->thread_count = list->count;
	*list = (struct thread_list){0};
}
