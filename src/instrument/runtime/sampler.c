#include "instrument/runtime/sampler.h"

#include <signal.h>
#include <time.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/blocks.h"
#include "instrument/runtime/code_cache.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"
#include "instrument/runtime/time_log.h"

enum {
	TICK_NS = 1000000,
	HOT_NS = 1500000,
	CROSSING_CYCLES = 120, // into the runtime and out again, outside the bracket
	MAX_SPREAD_SLICES = 256,
	MAX_PROBE_RATIO = 3,
	MAX_STRETCH = 16, // a thread that waits longer for a CPU was stopped
};
#define WALL_TIMER_UNTIL_NS 4000000000ul

static uint64_t cpu_ns(void)
{
	struct timespec time = {0};
	sys(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static int create_timer(int clock)
{
	struct sigevent event = {.sigev_value.sival_int = TICK_COOKIE,
				 .sigev_signo = TICK_SIGNAL,
				 .sigev_notify = SIGEV_THREAD_ID};
	event._sigev_un._tid = (int)sys(SYS_gettid);
	int id = 0;
	return sys(SYS_timer_create, clock, &event, &id) < 0 ? 0 : id + 1;
}

static void set_timer(int timer, long period_ns)
{
	struct itimerspec setting = {{0, period_ns}, {0, period_ns}};
	if (timer)
		sys(SYS_timer_settime, timer - 1, 0, &setting);
}

static void delete_timer(int timer)
{
	if (timer)
		sys(SYS_timer_delete, timer - 1);
}

void sampler_start(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;
	uint64_t now = read_cycles();
	*sampler = (struct sampler){.accounted_cpu_ns = cpu_ns(), .accounted_at = now, .entered_at = now};
	runtime_lock();
	if (!thread->signals.group->is_native) {
		sampler->cpu_timer = create_timer(CLOCK_THREAD_CPUTIME_ID);
		sampler->wall_timer = create_timer(CLOCK_MONOTONIC);
		set_timer(sampler->cpu_timer, TICK_NS);
	}
	runtime_unlock();
}

void sampler_charge_start_up(struct thread *thread, uint64_t started)
{
	struct sampler *sampler = &thread->sampler;
	sampler->entered_at = sampler->accounted_at = started;
	sampler_leave_runtime(thread);
	sampler->accounted_cpu_ns -= session_cycles_to_ns(process.session, sampler->runtime_cycles);
}

void sampler_delete_timers(struct thread *thread)
{
	delete_timer(__atomic_exchange_n(&thread->sampler.cpu_timer, 0, __ATOMIC_RELAXED));
	delete_timer(__atomic_exchange_n(&thread->sampler.wall_timer, 0, __ATOMIC_RELAXED));
}

void sampler_enter_runtime(struct thread *thread)
{
	thread->sampler.entered_at = read_cycles() - CROSSING_CYCLES;
}

void sampler_leave_runtime(struct thread *thread)
{
	uint64_t now = read_cycles();
	thread->sampler.runtime_cycles += now - thread->sampler.entered_at;
	thread->sampler.entered_at = now;
}

// total x part / whole, and no more than total.
static uint64_t part_of(uint64_t total, uint64_t part, uint64_t whole)
{
	return part >= whole ? (part ? total : 0) : total * ((part << 16) / whole) >> 16;
}

// Takes the time to have been spent without a break of the thread's own making, ending now.
static void add_to_timeline(const uint64_t cpu[ACTIVITY_COUNT], uint64_t spent, uint64_t runnable)
{
	uint64_t now = session_now(), span = MIN(runnable, (uint64_t)MAX_SPREAD_SLICES << SLICE_SHIFT);
	for (uint64_t time = now - MIN(span, now); time < now;) {
		uint64_t number = time >> SLICE_SHIFT, end = MIN((number + 1) << SLICE_SHIFT, now);
		struct slice *slice = &process.session->timeline[number % TIMELINE_SLICES];
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			atomic_add(&slice->ns[activity], cpu[activity] * (end - time) / spent);
		time = end;
	}
}

// Call inside the runtime's bracket.
static void account(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;
	sampler_leave_runtime(thread);
	uint64_t now = cpu_ns(), spent = MAX(now - sampler->accounted_cpu_ns, 1u);
	// The cycle counter runs on while the thread waits for a CPU, in the runtime as anywhere else.
	uint64_t cycles = sampler->entered_at - sampler->accounted_at - sampler->syscall_cycles;
	uint64_t runnable = MAX(session_cycles_to_ns(process.session, MAX((int64_t)cycles, 0)), spent);
	uint64_t runtime =
		part_of(spent, session_cycles_to_ns(process.session, sampler->runtime_cycles), runnable);

	uint64_t cpu[ACTIVITY_COUNT] = {0};
	if (sampler->is_spinning) {
		cpu[ACTIVITY_SPINNING] = spent;
	} else {
		cpu[thread->version == VERSION_FAST ? ACTIVITY_FAST : ACTIVITY_TRACED] = spent - runtime;
		cpu[ACTIVITY_SIMULATING] =
			part_of(runtime, sampler->simulating_cycles, sampler->runtime_cycles);
		cpu[ACTIVITY_TRANSLATING] = runtime - cpu[ACTIVITY_SIMULATING];
		sampler->unsampled_ns[thread->version] += spent - runtime;
		sampler->unsampled_runnable_ns[thread->version] +=
			part_of(MIN(runnable, MAX_STRETCH * spent), spent - runtime, spent);
	}
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		atomic_add(&process.record->cpu_ns[activity], cpu[activity]);
	add_to_timeline(cpu, spent, MIN(runnable, MAX_STRETCH * spent));
	region_counts_add_time(thread, cpu);
	sampler->accounted_cpu_ns = now;
	sampler->accounted_at = sampler->entered_at;
	sampler->runtime_cycles = sampler->simulating_cycles = sampler->syscall_cycles = 0;
}

// A sample stands for all the time in its version since the one before.
static const struct block_statistics *attribute(struct thread *thread, enum version version,
						struct sample sample)
{
	uint64_t *ns = &thread->sampler.unsampled_ns[version];
	struct block_statistics *statistics =
		*ns ? process_statistics(sample.block ? sample.block->id : NO_BLOCK) : NULL;
	if (statistics)
		atomic_add(&statistics->sampled_ns[version], *ns);
	uint32_t id = sample.block ? sample.block->id : NO_BLOCK;
	time_log_add(thread, id, *ns, thread->sampler.unsampled_runnable_ns[version]);
	region_counts_add_sample(thread, id, version, *ns);
	*ns = thread->sampler.unsampled_runnable_ns[version] = 0;
	return statistics;
}

void sampler_stop(struct thread *thread)
{
	sampler_delete_timers(thread);
	account(thread);
	for (int version = 0; version < VERSION_COUNT; version++)
		attribute(thread, version, (struct sample){0});
	process.record->own_bytes = arena_used() + code_cache_used();
}

void sampler_before_syscall(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;
	if (sampler->wall_timer_runs)
		set_timer(sampler->wall_timer, 0);
	sampler->wall_timer_runs = false;
	sampler_leave_runtime(thread);
}

void sampler_after_syscall(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;
	uint64_t now = read_cycles();
	sampler->syscall_cycles += now - sampler->entered_at;
	sampler->entered_at = now;
}

void sampler_flush(struct thread *thread)
{
	address_buffer_finish(thread);
	account(thread);
}

void sampler_switch_version(struct thread *thread, enum version version)
{
	sampler_flush(thread);
	thread->version = version;
	if (version == VERSION_TRACED)
		window_join(thread);
}

// One window gives a hot block's traffic. It takes a second to narrow its range.
static bool lacks_trace(const struct block *block, const struct block_statistics *statistics)
{
	if (!block || !statistics || statistics->sampled_ns[VERSION_FAST] < HOT_NS)
		return false;
	bool has_one_window = statistics->latest.entries && !statistics->seen_entries;
	return !block->counters[VERSION_TRACED] || (process.session->careful_bytes && has_one_window);
}

// Measured here, where the core runs at the program's clock and beside its SMT sibling. A probe that takes
// far longer than the thread's best was interrupted.
static void probe_issue_rate(struct sampler *sampler)
{
	uint64_t cycles = cpu_time_issue_slots();
	bool is_sound = cycles < MAX_PROBE_RATIO * sampler->best_probe;
	sampler->best_probe = sampler->best_probe ? MIN(cycles, sampler->best_probe) : cycles;
	if (is_sound) {
		atomic_add(&process.session->issue_cycles, cycles);
		atomic_add(&process.session->issue_probes, 1);
	}
}

void sampler_tick(struct thread *thread, struct sample sample)
{
	struct sampler *sampler = &thread->sampler;
	if (process.session->host_gone) {
		sampler_delete_timers(thread);
		return;
	}
	probe_issue_rate(sampler);
	bool has_drained = sampler->simulating_cycles;
	address_buffer_finish(thread);
	sampler->is_spinning = sample.is_spinning;
	account(thread);
	if (thread->version == VERSION_FAST)
		pace_fast_tick(thread, sample.fragment, sampler->unsampled_ns[VERSION_FAST]);
	// Code that records next to no addresses is slowed by tracing all the same.
	if (thread->version == VERSION_TRACED && sample.is_inserted && !has_drained)
		window_add_cost(thread, sampler->unsampled_ns[VERSION_TRACED] * 3 / 4);
	const struct block_statistics *statistics = attribute(thread, thread->version, sample);
	address_buffer_locate(thread);
	region_counts_settle(thread);
	window_tick(thread, lacks_trace(sample.block, statistics) ||
				    region_counts_lack_trace(thread, sample.block, HOT_NS));

	bool wants_wall_timer = !thread->is_in_syscall && session_now() < WALL_TIMER_UNTIL_NS;
	if (wants_wall_timer != sampler->wall_timer_runs)
		set_timer(sampler->wall_timer, wants_wall_timer ? TICK_NS : 0);
	sampler->wall_timer_runs = wants_wall_timer;
}
