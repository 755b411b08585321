#include "runtime/recording/path_sampler.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/recording/python.h"
#include "runtime/recording/records.h"
#include "runtime/translation/superblocks.h"

enum {
	COST_DIVISOR = 128,    // each kind of sample may take 1 / this of the time, before thinning
	CROSSING_CYCLES = 600, // into the runtime and back, with the mispredicted branches
	BURST_CYCLES = 2000000,
	GROWTH_DIVISOR = 2,          // an interval is at most 1 / this of the count before it
	FIRST_INTERVAL_DIVISOR = 32, // but may always be 1 / this of the period
	LEAST_INTERVAL = 1 << 14,    // in instructions
	SPACING_ONE = 256,
	SPACING_STEP_DIVISOR = 16,
	MOST_SPACING =
		8 *
		SPACING_ONE, // for each cycle between samples; no core does more than 8 instructions in one
	MOST_COST_CYCLES = 1 << 26,
};

static uint32_t trigger_count = NO_TRIGGER + 1;

static bool does_arithmetic(const struct block *block)
{
	return process.data->blocks[block->id].work.flops[0] ||
	       (block->units && process.data->blocks[block->units->id].work.flops[0]);
}

static bool any_does_arithmetic(struct block *const steps[], int count)
{
	for (int step = 0; step < count; step++)
		if (does_arithmetic(steps[step]))
			return true;
	return false;
}

uint16_t path_sampler_add_triggers(struct block *const steps[], int count, bool has_streams)
{
	if (!(has_streams || any_does_arithmetic(steps, count)) || trigger_count + count > MAX_TRIGGERS)
		return NO_TRIGGER;
	trigger_count += count;
	return trigger_count - count;
}

static uint64_t random_below(uint64_t limit)
{
	uint64_t bits = read_cycles() * 0x9e3779b97f4a7c15ul;
	return (uint64_t)((unsigned __int128)((bits ^ bits >> 32) * 0x9e3779b97f4a7c15ul) * limit >> 64);
}

// Call at the end of a sample that began at `began`. The spacing grows by a sixteenth if the sample took more
// than its share of the time since the one before, and otherwise shrinks by as much.
static void adapt(struct sample_rate *rate, uint64_t began, uint32_t thinning)
{
	uint64_t divisor = (uint64_t)COST_DIVISOR * thinning;
	uint64_t now = read_cycles(), cost = MIN(now - began + CROSSING_CYCLES, MOST_COST_CYCLES);
	// A first walk has to look up each of its calls, and says little of the next.
	rate->usual_cost = MIN(cost, rate->usual_cost + rate->usual_cost / 4 + CROSSING_CYCLES);
	uint64_t step = rate->spacing / SPACING_STEP_DIVISOR + 1;
	bool is_costly = cost * divisor > now - rate->sampled_at;
	rate->spacing = is_costly ? MIN(rate->spacing + step, MOST_SPACING * divisor)
				  : rate->spacing - MIN(step, rate->spacing);
	rate->sampled_at = now;
}

// How much is to come between two samples, which is in proportion to what they cost.
static uint64_t period_of(const struct sample_rate *rate)
{
	return rate->spacing * rate->usual_cost / SPACING_ONE + 1;
}

// A superblock runs on through calls and returns, so its steps have call paths of their own.
static void find_paths(uint32_t paths[], struct thread *thread, const struct fragment_position *position,
		       int last_step)
{
	struct call_path callers[MAX_STEPS + 1];
	int depth = 0;
	callers[0] = call_path_find(thread, position->top, position->depth);
	paths[0] = call_path_number(callers[0]);
	for (int step = 0; step < last_step; step++) {
		const struct block *block = position->fragment->steps[step];
		int change = block_depth_change(block);
		if (change > 0)
			callers[depth + 1] = call_path_add(callers[depth], block_end(block));
		depth += change;
		paths[step + 1] = change ? call_path_number(callers[depth]) : paths[step];
	}
}

static void credit_runs(const struct block *block, uint32_t path, uint64_t runs, uint64_t interval)
{
	struct weight_record *record = records_weight(block->id, path);
	atomic_add(&record->runs, runs);
	atomic_add(&record->squares, interval * interval / WEIGHT_ONE);
}

static void sample_visit(struct thread *thread, const struct fragment *loop, uint32_t path,
			 uint64_t credited_iterations)
{
	const struct loop_entry *entry = (const void *)(thread->buffer.bytes + thread->cpu.open_loop);
	uint64_t iterations = entry->last_count - entry->first_count;
	if (!iterations)
		return;
	address_buffer_drain_sample(
		thread, thread->cpu.open_loop,
		(struct miss_sample){path, credited_iterations * WEIGHT_ONE / iterations});
	for (int step = 0; step < loop->step_count && thread->buffer.model.counts_near; step++)
		atomic_add(&records_weight(loop->steps[step]->id, path)->near_runs, credited_iterations);
}

// A tight loop may run on past the end of its interval. Those counts all belong to the visit that is being
// sampled, so its call path gets them too.
static void take_sample(struct thread *thread, const struct fragment_position *position, int step,
			const struct sample_trigger *trigger, int64_t end)
{
	uint64_t began = read_cycles();
	const struct fragment *fragment = position->fragment;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, step);
	for (int i = 0; i <= step; i++)
		credit_runs(fragment->steps[i], paths[i], end - trigger->start,
			    trigger->end - trigger->start);
	adapt(&thread->path_sampler.work, began, thread->sampler.thinning);
	if (fragment->has_streams && step == fragment->step_count - 1)
		sample_visit(thread, fragment, paths[0], end - trigger->start);
}

// Intervals start short and grow with the count, so that code which runs only a little is split as well. A
// trigger is first due at its first count. A large program has thousands that go no further, so that is a
// sample only where there is arithmetic.
static void read_trigger(struct thread *thread, const struct fragment_position *position, int step)
{
	const struct fragment *fragment = position->fragment;
	struct sample_trigger *trigger = &thread->path_sampler.triggers[fragment->first_trigger + step];
	const struct counter_record *counter = &process.data->counters[fragment->first_counter + step];
	int64_t count = thread_counters(thread)[fragment->first_counter + step],
		end = MAX(trigger->end, count);
	if (trigger->end || count * counter->retired > LEAST_INTERVAL ||
	    any_does_arithmetic(fragment->steps, step + 1))
		take_sample(thread, position, step, trigger, end);
	int64_t longest =
		MAX((int64_t)period_of(&thread->path_sampler.work), LEAST_INTERVAL) / counter->retired;
	int64_t length = MIN(longest, MAX(end / GROWTH_DIVISOR, longest / FIRST_INTERVAL_DIVISOR)) + 1;
	int64_t due = end + 1 + (int64_t)random_below(length);
	*trigger = (struct sample_trigger){counter->is_tight ? due : due - count - 1, end, end + length};
}

void path_sampler_trigger_is_due(struct thread *thread, const struct fragment_position *position)
{
	const struct fragment *fragment = position->fragment;
	read_trigger(thread, position, fragment->is_tight ? fragment->step_count - 1 : position->point->step);
}

void path_sampler_check_loop(struct thread *thread, const struct fragment_position *position)
{
	const struct fragment *loop = position->fragment;
	int last = loop->step_count - 1;
	if ((position->point->flags & STATE_COUNT_IN_REGISTER) && loop->first_trigger != NO_TRIGGER &&
	    thread_counters(thread)[loop->first_counter + last] >=
		    thread->path_sampler.triggers[loop->first_trigger + last].due)
		read_trigger(thread, position, last);
}

void path_sampler_hit_is_due(struct thread *thread, const struct fragment_position *position)
{
	uint64_t began = read_cycles();
	struct path_sampler *sampler = &thread->path_sampler;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, position->point->step);
	struct miss_sample sample = {paths[position->point->step], sampler->hits_stood_for * WEIGHT_ONE};
	adapt(&sampler->hits, began, thread->sampler.thinning);
	sampler->hits_stood_for = (int64_t)period_of(&sampler->hits) + 1;
	sampler->hits_left = 1 + (int64_t)random_below(2 * sampler->hits_stood_for - 1);
	address_buffer_drain_sample(thread, thread->cpu.cursor - sizeof(struct buffer_entry), sample);
}

static bool may_walk(const struct thread *thread, uint64_t now)
{
	return now + (uint64_t)BURST_CYCLES * COST_DIVISOR >= thread->path_sampler.next_walk_at;
}

// A very deep stack takes so long to walk that most ticks go without a path.
static void charge_walk(struct thread *thread, uint64_t began)
{
	uint64_t *next = &thread->path_sampler.next_walk_at;
	*next = MAX(*next, began) + (read_cycles() - began) * COST_DIVISOR;
}

uint32_t path_sampler_tick(struct thread *thread, const struct fragment_position *position, int step)
{
	path_sampler_check_loop(thread, position);
	uint64_t began = read_cycles();
	if (!may_walk(thread, began))
		return NO_PATH;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, step);
	charge_walk(thread, began);
	return paths[step];
}

uint32_t path_sampler_here(struct thread *thread)
{
	uint64_t began = read_cycles();
	if (!may_walk(thread, began))
		return NO_PATH;
	uint32_t path = call_path_here(thread);
	charge_walk(thread, began);
	return path;
}

void path_sampler_new_block(struct thread *thread, const struct block *block)
{
	if (does_arithmetic(block))
		credit_runs(block, call_path_here(thread), 1, 0);
}

void path_sampler_forked(struct thread *thread)
{
	discard_memory(thread->path_sampler.triggers, trigger_count * sizeof(struct sample_trigger));
	call_sites_forked();
	python_forked();
}
