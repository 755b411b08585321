// Where each thread's time goes: to the runtime, which is measured, or to a block, which timers sample.
//
// A timer on the thread's CPU clock never interrupts a system call, but fires only at the kernel's tick.
// Early in a run each of its ticks also starts a faster wall-clock timer, which any system call stops.
#pragma once

#include "instrument/shared.h"

struct thread;
struct block;
struct fragment;

struct sampler {
	int cpu_timer, wall_timer; // the timer's id plus one, or 0
	bool wall_timer_runs;
	bool is_spinning;
	uint64_t accounted_cpu_ns, accounted_at;
	uint64_t entered_at;
	uint64_t best_probe;                                        // of the issue rate; 0 before the first
	uint64_t runtime_cycles, simulating_cycles, syscall_cycles; // since the last accounting
	uint64_t unsampled_ns[VERSION_COUNT];
	uint64_t unsampled_runnable_ns[VERSION_COUNT]; // with the waits for a CPU
};

enum { TICK_COOKIE = 0x726c7072 };

void sampler_start(struct thread *thread);
// Makes all since `started`, in cycles, the runtime's time.
void sampler_charge_start_up(struct thread *thread, uint64_t started);
void sampler_stop(struct thread *thread);
// Any thread of the process may call this.
void sampler_delete_timers(struct thread *thread);

// These bracket time that is not the program's.
void sampler_enter_runtime(struct thread *thread);
void sampler_leave_runtime(struct thread *thread);

// And these a system call of the program's, from inside the first bracket.
void sampler_before_syscall(struct thread *thread);
void sampler_after_syscall(struct thread *thread);

// Accounts for all that the thread has done until now.
void sampler_flush(struct thread *thread);
void sampler_switch_version(struct thread *thread, enum version version);

struct sample {
	const struct block *block;       // NULL if unknown
	const struct fragment *fragment; // likewise
	bool is_inserted, is_spinning;
};

void sampler_tick(struct thread *thread, struct sample sample);
