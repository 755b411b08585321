// Where each thread's time goes: to the runtime, which is measured, or to a block, which timers sample.
//
// A timer on the thread's CPU clock never interrupts a system call, but fires only at the kernel's tick.
// Early in a run each of its ticks also starts a faster wall-clock timer, which any system call stops. That
// timer also ends the brief phases of schedule.h.
//
// A short run needs many samples a second, and a long one does not. So every kind of sample is *thinned* as a
// thread runs on: by 2 after an eighth of a second, and by 2 again each time the thread has run four times as
// long. The number of samples then grows with the root of the time.
#pragma once

#include "runtime/shared/session_file.h"

struct thread;
struct block;

struct time_sampler {
	int cpu_timer, wall_timer; // the timer's id plus one, or 0
	long wall_period_ns;       // 0 while that timer is stopped
	uint64_t wall_timer_set_at;
	uint64_t wall_timer_ran_cycles; // when a system call last stopped it
	uint32_t resumptions_left;      // until the next tick
	bool is_spinning;
	uint64_t accounted_cpu_ns, accounted_at;
	uint64_t entered_at, left_at;                       // the runtime
	uint64_t program_ns, simulating_ns, translating_ns; // CPU time so far
	uint32_t thinning;
	uint64_t thinned_ns; // the sum of the program's time over the thinning at that time
	uint64_t best_probe; // of the issue rate; 0 before the first
	uint64_t runtime_cycles, simulating_cycles, syscall_cycles; // since the last accounting
	struct kernel_usage {
		uint64_t system_ns, faults;
	} kernel;                                        // so far, as of the last sample
	uint64_t unsampled_calls, unsampled_call_cycles; // system calls; the latter with their waits
	uint64_t unsampled_own_bytes; // that this thread has translated into, at a fault for each page
	uint64_t unsampled_ns[VERSION_COUNT];
	uint64_t unsampled_runnable_ns[VERSION_COUNT]; // with the waits for a CPU
};

void sampler_start(struct thread *thread);
// Makes all since `started`, in cycles, the runtime's time.
void sampler_charge_start_up(struct thread *thread, uint64_t started);
void sampler_stop(struct thread *thread);
// Any thread of the process may call this.
void sampler_delete_timers(struct thread *thread);

// These bracket time that is not the program's.
void sampler_enter_runtime(struct thread *thread);
void sampler_enter_for_tick(struct thread *thread, int timer_id);
void sampler_leave_runtime(struct thread *thread);

// These bracket a system call of the program's, within the bracket above.
void sampler_before_syscall(struct thread *thread);
void sampler_after_syscall(struct thread *thread);
// Lets the wall-clock timer run on after such a call, as often as the session allows.
void sampler_resume(struct thread *thread);

// Books the time since the bracket began as simulating. The runtime's other time counts as translating, which
// also tells the schedule that cold code is about to run.
void sampler_charge_as_simulation(struct thread *thread);
// Accounts for all that the thread has done until now. Call it before the version or the context changes.
void sampler_account(struct thread *thread);

struct tick_sample {
	const struct block *block; // NULL if unknown
	int step;                  // of that block, in its fragment
	uint32_t path;
	bool is_spinning;
};

// The address buffer must be fit to drain.
void sampler_tick(struct thread *thread, struct tick_sample sample);
