#include "instrument/runtime/pace.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/code_cache.h"
#include "instrument/runtime/thread.h"

enum { PS_PER_NS = 1000, LEAST_ROUNDS = 1000, LEAST_TRACED_NS = 500000 };

void pace_fast_tick(struct thread *thread, const struct fragment *fragment, uint64_t ns)
{
	struct pace *pace = &thread->pace;
	pace->ns_since += ns;
	if (!fragment || fragment->kind != FRAGMENT_LOOP)
		return;
	int64_t count = thread_counters(thread)[fragment->first_counter + fragment->step_count - 1];
	int64_t rounds = fragment == pace->loop ? count - pace->fast_rounds : 0;
	pace->round_ps = rounds >= LEAST_ROUNDS ? pace->ns_since * PS_PER_NS / rounds : 0;
	pace->loop = fragment;
	pace->fast_rounds = count;
	pace->ns_since = 0;
}

static int64_t traced_rounds(struct thread *thread)
{
	const struct fragment *loop = thread->pace.loop;
	// Counter 0 stands for one that the block does not have yet.
	return loop ? thread_counters(thread)[loop->steps[loop->step_count - 1]->counters[VERSION_TRACED]]
		    : 0;
}

void pace_join_window(struct thread *thread, uint64_t now)
{
	thread->pace.first_traced = thread->pace.traced = traced_rounds(thread);
	thread->pace.joined = thread->pace.advanced = now;
}

void pace_follow_window(struct thread *thread, uint64_t now)
{
	int64_t rounds = traced_rounds(thread);
	if (rounds <= thread->pace.traced)
		return;
	thread->pace.traced = rounds;
	thread->pace.advanced = now;
}

uint64_t pace_untraced(const struct pace *pace, uint64_t duration)
{
	if (pace->advanced < pace->joined + LEAST_TRACED_NS)
		return 0;
	uint64_t untraced_ps = (pace->traced - pace->first_traced) * pace->round_ps;
	uint64_t permille = untraced_ps / (pace->advanced - pace->joined);
	return duration * MIN(permille, 1000u) / 1000;
}
