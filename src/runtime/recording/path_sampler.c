#include "runtime/recording/path_sampler.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/recording/python.h"
#include "runtime/recording/records.h"
#include "runtime/translation/superblocks.h"

enum {
	COST_DIVISOR = 128,    // each kind of sample may take this part of the time
	CROSSING_CYCLES = 600, // into the runtime and back, with the mispredicted branches
	BURST_CYCLES = 2000000,
	GROWTH_DIVISOR = 2,         // a stretch is at most this part of the count before it
	FIRST_STRETCH_DIVISOR = 32, // but may always be this part of the period
	LEAST_STRETCH = 1 << 14,    // in instructions
	SPACING_ONE = 256,
	SPACING_STEP_DIVISOR = 16,
	MOST_SPACING = 8 * COST_DIVISOR * SPACING_ONE, // no core does more than 8 instructions a cycle
	MOST_COST_CYCLES = 1 << 26,
};

static uint32_t meter_count = NO_METER + 1;

static bool does_arithmetic(const struct block *block)
{
	return process.data->blocks[block->id].tally.flops[0] ||
	       (block->units && process.data->blocks[block->units->id].tally.flops[0]);
}

static bool any_does_arithmetic(struct block *const steps[], int count)
{
	for (int step = 0; step < count; step++)
		if (does_arithmetic(steps[step]))
			return true;
	return false;
}

uint16_t path_samples_add_meters(struct block *const steps[], int count, bool has_streams)
{
	if (!(has_streams || any_does_arithmetic(steps, count)) || meter_count + count > MAX_METERS)
		return NO_METER;
	meter_count += count;
	return meter_count - count;
}

static uint64_t random_below(uint64_t limit)
{
	uint64_t bits = read_cycles() * 0x9e3779b97f4a7c15ul;
	return (uint64_t)((unsigned __int128)((bits ^ bits >> 32) * 0x9e3779b97f4a7c15ul) * limit >> 64);
}

// Call at the end of a sample that began at `began`.
static void adapt(struct sample_rate *rate, uint64_t began)
{
	uint64_t now = read_cycles(), cost = MIN(now - began + CROSSING_CYCLES, MOST_COST_CYCLES);
	// A first walk has to look up each of its calls, and says little of the next.
	rate->usual_cost = MIN(cost, rate->usual_cost + rate->usual_cost / 4 + CROSSING_CYCLES);
	uint64_t step = rate->spacing / SPACING_STEP_DIVISOR + 1;
	bool is_costly = cost * COST_DIVISOR > now - rate->sampled_at;
	rate->spacing = is_costly ? MIN(rate->spacing + step, MOST_SPACING)
				  : rate->spacing - MIN(step, rate->spacing);
	rate->sampled_at = now;
}

// How much is to come between two samples, which is in proportion to what they cost.
static uint64_t period_of(const struct sample_rate *rate)
{
	return rate->spacing * rate->usual_cost / SPACING_ONE + 1;
}

// A path runs on through calls and returns, so its steps have call paths of their own.
static void find_paths(uint32_t paths[], struct thread *thread, const struct position *position,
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

static void credit_runs(const struct block *block, uint32_t path, uint64_t runs, uint64_t stretch)
{
	struct weight_record *record = records_weight(block->id, path);
	atomic_add(&record->runs, runs);
	atomic_add(&record->squares, stretch * stretch / WEIGHT_ONE);
}

static void sample_stay(struct thread *thread, uint32_t path, uint64_t credited_rounds)
{
	const struct loop_entry *entry = (const void *)(thread->buffer.bytes + thread->cpu.open_loop);
	uint64_t rounds = entry->last_count - entry->first_count;
	if (rounds)
		address_buffer_drain_sample(
			thread, thread->cpu.open_loop,
			(struct miss_sample){path, credited_rounds * WEIGHT_ONE / rounds});
}

// The counts past the end of a stretch are all of the stay that is being sampled, and so are credited too.
static void take_sample(struct thread *thread, const struct position *position, int step,
			const struct meter *meter, int64_t end)
{
	uint64_t began = read_cycles();
	const struct fragment *fragment = position->fragment;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, step);
	for (int i = 0; i <= step; i++)
		credit_runs(fragment->steps[i], paths[i], end - meter->start, meter->end - meter->start);
	adapt(&thread->path_sampler.work, began);
	if (fragment->has_streams && step == fragment->step_count - 1)
		sample_stay(thread, paths[0], end - meter->start);
}

// Stretches start short and grow with the count, so that code which runs only a little is split as well. A
// meter is first due at its first count. A large program has thousands that go no further, so that is a
// sample only where there is arithmetic.
static void read_meter(struct thread *thread, const struct position *position, int step)
{
	const struct fragment *fragment = position->fragment;
	struct meter *meter = &thread->path_sampler.meters[fragment->first_meter + step];
	const struct counter_record *counter = &process.data->counters[fragment->first_counter + step];
	int64_t count = thread_counters(thread)[fragment->first_counter + step], end = MAX(meter->end, count);
	if (meter->end || count * counter->retired > LEAST_STRETCH ||
	    any_does_arithmetic(fragment->steps, step + 1))
		take_sample(thread, position, step, meter, end);
	int64_t longest =
		MAX((int64_t)period_of(&thread->path_sampler.work), LEAST_STRETCH) / counter->retired;
	int64_t length = MIN(longest, MAX(end / GROWTH_DIVISOR, longest / FIRST_STRETCH_DIVISOR)) + 1;
	int64_t due = end + 1 + (int64_t)random_below(length);
	*meter = (struct meter){counter->is_tight ? due : due - count, end, end + length};
}

void path_samples_meter_is_due(struct thread *thread, const struct position *position)
{
	const struct fragment *fragment = position->fragment;
	read_meter(thread, position, fragment->is_tight ? fragment->step_count - 1 : position->mark->step);
}

void path_samples_check_loop(struct thread *thread, const struct position *position)
{
	const struct fragment *loop = position->fragment;
	int last = loop->step_count - 1;
	if ((position->mark->flags & MARK_COUNT_IN_REGISTER) && loop->first_meter != NO_METER &&
	    thread_counters(thread)[loop->first_counter + last] >=
		    thread->path_sampler.meters[loop->first_meter + last].trigger)
		read_meter(thread, position, last);
}

void path_samples_hit_is_due(struct thread *thread, const struct position *position)
{
	uint64_t began = read_cycles();
	struct path_sampler *sampler = &thread->path_sampler;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, position->mark->step);
	struct miss_sample sample = {paths[position->mark->step], sampler->hits_stood_for * WEIGHT_ONE};
	adapt(&sampler->hits, began);
	sampler->hits_stood_for = (int64_t)period_of(&sampler->hits) + 1;
	sampler->hits_left = 1 + (int64_t)random_below(2 * sampler->hits_stood_for - 1);
	address_buffer_drain_sample(thread, thread->cpu.cursor - sizeof(struct entry), sample);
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

uint32_t path_samples_tick(struct thread *thread, const struct position *position, int step)
{
	path_samples_check_loop(thread, position);
	uint64_t began = read_cycles();
	if (!may_walk(thread, began))
		return NO_PATH;
	uint32_t paths[MAX_STEPS];
	find_paths(paths, thread, position, step);
	charge_walk(thread, began);
	return paths[step];
}

uint32_t path_samples_here(struct thread *thread)
{
	uint64_t began = read_cycles();
	if (!may_walk(thread, began))
		return NO_PATH;
	uint32_t path = call_path_here(thread);
	charge_walk(thread, began);
	return path;
}

void path_samples_new_block(struct thread *thread, const struct block *block)
{
	if (does_arithmetic(block))
		credit_runs(block, call_path_here(thread), 1, 0);
}

void path_samples_forked(struct thread *thread)
{
	memset(thread->path_sampler.meters, 0, meter_count * sizeof(struct meter));
	call_sites_forked();
	python_forked();
}
