#include "runtime/recording/time_sampler.h"

#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/translation/blocks.h"

enum {
	TICK_NS = 1000000,
	KERNEL_TICK_NS = 4000000, // on most kernels
	UNTHINNED_NS = 125000000,
	CROSSING_CYCLES = 120,    // into the runtime and out again, outside the bracket
	MAX_WAIT_NS = 500000000,  // a thread that waits longer for a CPU was stopped
	MAX_DELIVERY_NS = 100000, // a tick that comes later was held up by something else
	MAX_PROBE_RATIO = 3,
};

static uint64_t cpu_ns(void)
{
	struct timespec time = {0};
	sys(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static struct kernel_usage kernel_usage(void)
{
	struct rusage usage = {0};
	sys(SYS_getrusage, RUSAGE_THREAD, &usage);
	return (struct kernel_usage){usage.ru_stime.tv_sec * 1000000000ul + usage.ru_stime.tv_usec * 1000ul,
				     usage.ru_minflt + usage.ru_majflt};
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

// A period of 0 stops the timer. Otherwise it ticks as if it had been running for `passed_ns` already.
static void set_timer(int timer, long period_ns, uint64_t passed_ns)
{
	long first_ns = period_ns ? period_ns - (long)(passed_ns % period_ns) : 0;
	struct itimerspec setting = {{0, period_ns}, {0, first_ns}};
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
	struct time_sampler *sampler = &thread->sampler;
	uint64_t now = read_cycles();
	*sampler = (struct time_sampler){
		.accounted_cpu_ns = cpu_ns(), .accounted_at = now, .entered_at = now, .thinning = 1};
	sampler->kernel = kernel_usage();
	thread->excerpt.cost_ns = thread->excerpt.due_weight_ns = 0;
	runtime_lock();
	if (!thread->signals.group->is_native) {
		sampler->cpu_timer = create_timer(CLOCK_THREAD_CPUTIME_ID);
		sampler->wall_timer = create_timer(CLOCK_MONOTONIC);
		set_timer(sampler->cpu_timer, TICK_NS, 0);
	}
	runtime_unlock();
	schedule_start(thread);
}

void sampler_charge_start_up(struct thread *thread, uint64_t started)
{
	struct time_sampler *sampler = &thread->sampler;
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

// The interrupt and the signal take some 20 us in a virtual machine, which shows in how late the tick is.
void sampler_enter_for_tick(struct thread *thread, int timer_id)
{
	struct time_sampler *sampler = &thread->sampler;
	sampler_enter_runtime(thread);
	if (timer_id + 1 != sampler->wall_timer || !sampler->wall_period_ns)
		return;
	uint64_t cycles = sampler->entered_at - sampler->wall_timer_set_at;
	uint64_t ns = session_cycles_to_ns(process.session, cycles), late_ns = ns % sampler->wall_period_ns;
	if (late_ns < MAX_DELIVERY_NS && ns > late_ns)
		sampler->entered_at = MAX(sampler->entered_at - cycles * late_ns / ns, sampler->left_at);
}

void sampler_leave_runtime(struct thread *thread)
{
	uint64_t now = read_cycles();
	thread->sampler.runtime_cycles += now - thread->sampler.entered_at;
	thread->sampler.entered_at = thread->sampler.left_at = now;
}

void sampler_charge_as_simulation(struct thread *thread)
{
	struct time_sampler *sampler = &thread->sampler;
	uint64_t before = sampler->runtime_cycles;
	sampler_leave_runtime(thread);
	sampler->simulating_cycles += sampler->runtime_cycles - before;
}

// total x part / whole, and no more than total.
static uint64_t part_of(uint64_t total, uint64_t part, uint64_t whole)
{
	return part >= whole ? (part ? total : 0) : total * ((part << 16) / whole) >> 16;
}

static void add_to_slice(struct slice *slice, const uint64_t cpu[ACTIVITY_COUNT], uint64_t spent, uint64_t ns)
{
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		atomic_add(&slice->ns[activity], part_of(ns, cpu[activity], spent));
}

// Spreads the thread's time over the slices of the last `runnable` nanoseconds, as if it had not slept in
// them. Each slice gets its overlap, divided between the activities as `cpu` is.
static void add_to_slices(const uint64_t cpu[ACTIVITY_COUNT], uint64_t spent, uint64_t runnable)
{
	uint64_t now = session_now();
	uint64_t start = now - MIN(runnable, now), first_open = now - MIN(now, SLICE_OPEN_NS);
	if (start < first_open)
		add_to_slice(&process.session->late, cpu, spent, first_open - start);
	for (uint64_t time = MAX(start, first_open); time < now;) {
		uint64_t number = time >> SLICE_SHIFT, end = MIN((number + 1) << SLICE_SHIFT, now);
		add_to_slice(&process.session->slices[number % SLICE_RING], cpu, spent, end - time);
		time = end;
	}
}

static void add_program_time(struct time_sampler *sampler, uint64_t ns)
{
	sampler->program_ns += ns;
	sampler->thinned_ns += ns / sampler->thinning;
	if (sampler->program_ns > (uint64_t)UNTHINNED_NS * sampler->thinning * sampler->thinning)
		sampler->thinning = MIN(2 * sampler->thinning, process.session->most_thinning);
}

void sampler_account(struct thread *thread)
{
	struct time_sampler *sampler = &thread->sampler;
	sampler_leave_runtime(thread);
	uint64_t now = cpu_ns(), spent = MAX(now - sampler->accounted_cpu_ns, 1u);
	// The cycle counter runs on while the thread waits for a CPU, in the runtime as anywhere else.
	uint64_t cycles = sampler->entered_at - sampler->accounted_at - sampler->syscall_cycles;
	uint64_t runnable = MAX(session_cycles_to_ns(process.session, MAX((int64_t)cycles, 0)), spent);
	uint64_t runtime =
		part_of(spent, session_cycles_to_ns(process.session, sampler->runtime_cycles), runnable);
	runnable = MIN(runnable, spent + MAX_WAIT_NS);

	uint64_t cpu[ACTIVITY_COUNT] = {0};
	if (sampler->is_spinning) {
		cpu[ACTIVITY_SPINNING] = spent;
	} else {
		cpu[thread->version] = spent - runtime;
		cpu[ACTIVITY_SIMULATING] =
			part_of(runtime, sampler->simulating_cycles, sampler->runtime_cycles);
		cpu[ACTIVITY_TRANSLATING] = runtime - cpu[ACTIVITY_SIMULATING];
		sampler->unsampled_ns[thread->version] += spent - runtime;
		sampler->unsampled_runnable_ns[thread->version] += part_of(runnable, spent - runtime, spent);
	}
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		atomic_add(&process.data->contexts[thread->counts.context].cpu_ns[activity], cpu[activity]);
	add_to_slices(cpu, spent, runnable);
	if (counts_are_flagged())
		process.record->regions_active_at = session_now();
	add_program_time(sampler, spent - runtime);
	sampler->simulating_ns += cpu[ACTIVITY_SIMULATING];
	sampler->translating_ns += cpu[ACTIVITY_TRANSLATING];
	sampler->accounted_cpu_ns = now;
	sampler->accounted_at = sampler->entered_at;
	sampler->runtime_cycles = sampler->simulating_cycles = sampler->syscall_cycles = 0;
}

// A tick that lands in a system call samples it like any code. One that lands in a page fault comes only
// after it, so faults share the thread's system time that no call explains. Where much code is new, most
// faults are the runtime's.
static void describe_kernel_work(struct thread *thread, struct sample_record *sample)
{
	struct time_sampler *sampler = &thread->sampler;
	struct kernel_usage before = sampler->kernel;
	sampler->kernel = kernel_usage();
	uint64_t system_ns = sampler->kernel.system_ns - before.system_ns;
	uint64_t call_ns = session_cycles_to_ns(process.session, sampler->unsampled_call_cycles);
	sample->system_calls = sampler->unsampled_calls;
	uint64_t faults = sampler->kernel.faults - before.faults;
	sample->faults = faults - MIN(sampler->unsampled_own_bytes / PAGE_BYTES, faults);
	sampler->unsampled_own_bytes %= PAGE_BYTES;
	if (thread->is_in_syscall)
		sample->system_call_ns = sample->ns;
	else if (sample->faults && system_ns > call_ns)
		sample->fault_ns = MIN(part_of(system_ns - call_ns, sample->faults, faults), sample->ns);
	sampler->unsampled_calls = sampler->unsampled_call_cycles = 0;
}

// A sample stands for all the time in its version since the one before.
static void record_sample(struct thread *thread, enum version version, struct tick_sample where,
			  uint32_t pace)
{
	struct time_sampler *sampler = &thread->sampler;
	uint64_t ns = sampler->unsampled_ns[version];
	if (!ns)
		return;
	process.data->threads[thread->index].busy_ns += ns;
	// A thread that has slept may have spent most of this time long before.
	uint64_t now = session_now(), lag = MIN(MIN(ns / 2, now), 1ul << SLICE_SHIFT);
	// A record holds about 4 s, and a system call may take longer.
	uint64_t runnable_ns = sampler->unsampled_runnable_ns[version],
		 parts = MAX(ns, runnable_ns) / UINT32_MAX + 1;
	struct sample_record sample = {.block = where.block ? where.block->id : NO_BLOCK,
				       .path = where.path,
				       .context = thread->counts.context,
				       .version = version,
				       .slice = (now - lag) >> SLICE_SHIFT,
				       .ns = ns / parts,
				       .runnable_ns = runnable_ns / parts,
				       .pace = pace};
	describe_kernel_work(thread, &sample);
	for (; parts; parts--) {
		uint32_t index = __atomic_fetch_add(&process.record->sample_count, 1, __ATOMIC_RELAXED);
		process.data->samples[index % SAMPLE_RING] = sample;
		sample.system_calls = sample.faults = sample.pace = 0;
	}
	sampler->unsampled_ns[version] = sampler->unsampled_runnable_ns[version] = 0;
}

void sampler_stop(struct thread *thread)
{
	sampler_delete_timers(thread);
	sampler_account(thread);
	for (int version = 0; version < VERSION_COUNT; version++)
		record_sample(thread, version, (struct tick_sample){0}, 0);
	process.record->own_bytes = residency_own_bytes();
}

static void set_wall_timer(struct time_sampler *sampler, long period_ns, uint64_t passed_cycles)
{
	sampler->wall_timer_set_at = read_cycles() - passed_cycles;
	set_timer(sampler->wall_timer, period_ns, session_cycles_to_ns(process.session, passed_cycles));
	sampler->wall_period_ns = period_ns;
}

void sampler_before_syscall(struct thread *thread)
{
	struct time_sampler *sampler = &thread->sampler;
	if (sampler->wall_period_ns) {
		sampler->wall_timer_ran_cycles = read_cycles() - sampler->wall_timer_set_at;
		set_wall_timer(sampler, 0, 0);
	}
	sampler->unsampled_calls += !thread->is_yielding;
	sampler_leave_runtime(thread);
}

void sampler_after_syscall(struct thread *thread)
{
	struct time_sampler *sampler = &thread->sampler;
	uint64_t now = read_cycles();
	sampler->syscall_cycles += now - sampler->entered_at;
	sampler->unsampled_call_cycles += now - sampler->entered_at;
	sampler->entered_at = now;
}

// Measured here, where the core runs at the program's clock and beside its SMT sibling. A probe that takes
// far longer than the thread's best was interrupted.
static void probe_issue_rate(struct time_sampler *sampler)
{
	uint64_t cycles = cpu_time_issue_slots();
	bool is_sound = cycles < MAX_PROBE_RATIO * sampler->best_probe;
	sampler->best_probe = sampler->best_probe ? MIN(cycles, sampler->best_probe) : cycles;
	if (is_sound) {
		atomic_add(&process.session->issue_cycles, cycles);
		atomic_add(&process.session->issue_probes, 1);
	}
}

static long wall_period_for(const struct thread *thread)
{
	if (thread->is_in_syscall)
		return 0;
	if (thread->schedule.phase != PHASE_USUAL && !process.session->trace_everything)
		return BRIEF_PHASE_NS;
	long period_ns = (long)TICK_NS * thread->sampler.thinning;
	return period_ns < KERNEL_TICK_NS ? period_ns : 0;
}

// With a whole period after each call, code that runs for less than that between two would never be sampled.
void sampler_resume(struct thread *thread)
{
	struct time_sampler *sampler = &thread->sampler;
	long period_ns = sampler->resumptions_left ? wall_period_for(thread) : 0;
	if (!period_ns)
		return;
	sampler->resumptions_left--;
	set_wall_timer(sampler, period_ns, sampler->wall_timer_ran_cycles);
}

void sampler_tick(struct thread *thread, struct tick_sample sample)
{
	struct time_sampler *sampler = &thread->sampler;
	address_buffer_drain(thread);
	sampler_charge_as_simulation(thread);
	if (process.session->host_gone) {
		sampler_delete_timers(thread);
		thread->version = VERSION_FAST;
		return;
	}
	sampler->is_spinning = sample.is_spinning;
	sampler_account(thread);

	enum version version = thread->version;
	enum schedule_phase phase = thread->schedule.phase;
	record_sample(thread, version, sample, schedule_tick(thread));
	probe_issue_rate(sampler);
	allocators_tick(thread);
	cache_model_locate(&thread->buffer.model);
	counts_save(thread);
	sampler->resumptions_left = process.session->timer_resumptions;
	long period_ns = wall_period_for(thread);
	if (period_ns != sampler->wall_period_ns || phase != thread->schedule.phase)
		set_wall_timer(sampler, period_ns, 0);
	sampler_charge_as_simulation(thread);
}
