#include "runtime/recording/schedule.h"

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"

enum {
	USUAL_PHASE_NS = 12000000, // on average, until samples are thinned by more than 2
	// Each cycle reads all counters a few times, which takes about 3 ns a counter. So the usual phase
	// lasts at least 300 ns a counter, which keeps that at 1% in a program that has much code. A run
	// that has a cost shortens both lengths.
	USUAL_NS_PER_COUNTER = 300,
	// Pacing is skipped while the fast halves, which no model sees, have had more than 1 / this of the
	// instructions.
	BLIND_DIVISOR = 25,
	// Tracing that adds less than one instruction in this many, or in this many nanoseconds, is free.
	FREE_INSTRUCTIONS = 32,
	FREE_NS = 256,
	// A half in which translating took more than 1 / this of the time ran too much cold code to be timed.
	TRANSLATING_DIVISOR = 16,
	// The near phases are skipped while they have cost more than 1 / this of the thinned time.
	NEAR_COST_DIVISOR = 40,
};

static enum version version_in(const struct schedule *schedule)
{
	bool is_idle = schedule->phase == PHASE_USUAL && schedule->residency.is_settled;
	return is_idle || schedule->phase == PHASE_PACE_FAST ? VERSION_FAST : VERSION_TRACED;
}

static enum coverage coverage_in(enum schedule_phase phase)
{
	return phase == PHASE_NEAR ? COVERAGE_ALL : phase == PHASE_PACE_FAST ? COVERAGE_NONE : COVERAGE_LAST;
}

// The jitter keeps the cycle from falling into step with the program. A timer fires a little before the
// program has had the whole of a brief phase.
static uint64_t length_of(enum schedule_phase phase, uint32_t thinning)
{
	uint64_t usual_ns = MAX((uint64_t)USUAL_PHASE_NS * MAX(thinning / 2, 1u),
				(uint64_t)process.record->counter_count * USUAL_NS_PER_COUNTER) /
			    process.session->near_effort;
	if (phase == PHASE_USUAL)
		return usual_ns / 2 + (read_cycles() * 0x9e3779b97f4a7c15ul >> 32) % usual_ns;
	return BRIEF_PHASE_NS * 3 / 4;
}

static void enter(struct thread *thread, enum schedule_phase phase)
{
	struct schedule *schedule = &thread->schedule;
	struct cache_model *model = &thread->buffer.model;
	schedule->phase = phase;
	schedule->ends_at = thread->sampler.program_ns + length_of(phase, thread->sampler.thinning);
	thread->version = version_in(schedule);
	thread->counts.coverage = coverage_in(phase);
	model->counts_near = phase == PHASE_NEAR;
	model->simulates_near = phase == PHASE_NEAR || phase == PHASE_WARM;
	model->is_trial = phase == PHASE_TRIAL;
	model->sample = model->simulates_near ? &process.session->near_sample : &process.session->last_sample;
	thread->cpu.sample_mask = model->sample->mask;
}

// Commits the counts, and returns what the thread has done since the last call.
static struct thread_progress end_phase(struct thread *thread)
{
	struct thread_progress start = thread->schedule.at_start;
	struct thread_progress now = {thread->sampler.program_ns, thread->sampler.translating_ns,
				      counts_commit(thread)};
	thread->schedule.at_start = now;
	if (thread->schedule.phase == PHASE_PACE_FAST)
		thread->schedule.blind_instructions += now.instructions.retired - start.instructions.retired;
	return (struct thread_progress){now.program_ns - start.program_ns,
					now.translating_ns - start.translating_ns,
					{now.instructions.retired - start.instructions.retired,
					 now.instructions.inserted - start.instructions.inserted}};
}

// A new thread's near caches are truly cold, so they need no warming.
void schedule_start(struct thread *thread)
{
	thread->schedule = (struct schedule){0};
	enter(thread, PHASE_NEAR);
}

static bool is_worth_timing(struct thread_progress half)
{
	return half.instructions.retired > 0 && half.translating_ns <= half.program_ns / TRANSLATING_DIVISOR;
}

static bool tracing_is_free(struct thread_progress half)
{
	return half.instructions.inserted <=
	       MAX(half.instructions.retired / FREE_INSTRUCTIONS, (int64_t)half.program_ns / FREE_NS);
}

// The program may have moved on to other work between the halves. Inserted instructions explain a slowdown of
// about their share, so a pace far outside that, on either side, is 0 for unknown. If the program's own are
// half of all, for example, a pace from 1/4 to 2 is believed.
static uint32_t pace_between(struct thread_progress traced, struct thread_progress fast)
{
	uint64_t retired = traced.instructions.retired;
	uint64_t share = MAX(retired * PACE_ONE / (retired + traced.instructions.inserted), PACE_ONE / 256);
	uint64_t work_ratio = retired * PACE_ONE / fast.instructions.retired;
	uint64_t pace = work_ratio * fast.program_ns / traced.program_ns;
	return pace * PACE_ONE >= share * share && pace * share <= (uint64_t)PACE_ONE * PACE_ONE ? pace : 0;
}

static bool can_time(const struct thread *thread)
{
	return !thread->is_in_syscall && !thread->sampler.is_spinning &&
	       !thread->schedule.residency.is_settled;
}

static void begin_pacing(struct thread *thread)
{
	const struct schedule *schedule = &thread->schedule;
	bool paces = can_time(thread);
	if (paces || schedule->phase == PHASE_NEAR)
		end_phase(thread);
	paces &= schedule->blind_instructions <= schedule->at_start.instructions.retired / BLIND_DIVISOR;
	enter(thread, paces ? PHASE_PACE_TRACED : PHASE_USUAL);
}

static uint32_t end_traced_half(struct thread *thread)
{
	struct schedule *schedule = &thread->schedule;
	struct thread_progress half = schedule->traced_half = end_phase(thread);
	bool is_timed = can_time(thread) && is_worth_timing(half);
	bool paces = is_timed && !tracing_is_free(half);
	enter(thread, paces ? PHASE_PACE_FAST : PHASE_USUAL);
	return is_timed && !paces ? PACE_ONE : 0;
}

static uint32_t end_fast_half(struct thread *thread)
{
	struct thread_progress half = end_phase(thread);
	enter(thread, PHASE_TRIAL);
	return can_time(thread) && is_worth_timing(half) ? pace_between(thread->schedule.traced_half, half)
							 : 0;
}

static bool can_afford_near(const struct thread *thread)
{
	return thread->schedule.near_cost_ns <=
	       thread->sampler.thinned_ns * process.session->near_effort / NEAR_COST_DIVISOR;
}

static uint32_t advance(struct thread *thread)
{
	struct schedule *schedule = &thread->schedule;
	switch (schedule->phase) {
	case PHASE_USUAL:
		if (!schedule->owes_near && !can_afford_near(thread)) {
			begin_pacing(thread);
			return 0;
		}
		schedule->owes_near = false;
		schedule->near_cost_ns -= thread->sampler.simulating_ns;
		enter(thread, PHASE_WARM);
		return 0;
	case PHASE_WARM:
		end_phase(thread);
		enter(thread, PHASE_NEAR);
		return 0;
	case PHASE_NEAR:
		schedule->near_cost_ns += thread->sampler.simulating_ns;
		begin_pacing(thread);
		return 0;
	case PHASE_PACE_TRACED:
		return end_traced_half(thread);
	case PHASE_PACE_FAST:
		return end_fast_half(thread);
	default:
		enter(thread, PHASE_USUAL);
		return 0;
	}
}

uint32_t schedule_tick(struct thread *thread)
{
	struct schedule *schedule = &thread->schedule;
	if (process.session->trace_everything)
		return 0;
	residency_follow(&schedule->residency, thread->sampler.program_ns);
	thread->version = version_in(schedule);
	return thread->sampler.program_ns >= schedule->ends_at ? advance(thread) : 0;
}

void schedule_hasten_near(struct thread *thread)
{
	thread->schedule.owes_near = true;
	thread->schedule.ends_at = thread->sampler.program_ns;
}

void schedule_before_syscall(struct thread *thread)
{
	if (thread->schedule.phase < PHASE_PACE_TRACED)
		return;
	sampler_account(thread);
	end_phase(thread);
	enter(thread, thread->schedule.phase == PHASE_PACE_FAST ? PHASE_TRIAL : PHASE_USUAL);
}

void schedule_wake(struct thread *thread)
{
	residency_unsettle();
	if (!thread->schedule.residency.is_settled || process.session->host_gone)
		return;
	sampler_account(thread);
	residency_wake(&thread->schedule.residency);
	thread->version = version_in(&thread->schedule);
}
