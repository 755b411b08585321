// One thread's part in a benchmark: its buffer, and the benchmark's kernel cut into steps of some tens of
// microseconds.
#pragma once

#include "machine/plan.h"

struct worker {
	const struct benchmark_plan *plan;
	const struct thread_slot *slot;
	char *mapping, *buffer;
	bool touched;

	const struct benchmark *benchmark;
	int array_count;
	size_t array_length, step_length; // bytes of each array, in all and in one step
	size_t repeats;                   // a step's iterations, or its passes over the arrays
	size_t offset;                    // where in the arrays the next step starts
};

struct worker_step {
	double amount;
	double began, ready, ended; // the kernel ran from `ready`
};

// Maps the buffer without touching it. Returns false if there is no memory.
bool worker_init(struct worker *worker, const struct benchmark_plan *plan, const struct thread_slot *slot);
void worker_release(struct worker *worker);

// Binds the calling thread to its CPU. The first call also fills the buffer, which puts that on the CPU's
// node.
void worker_bind(struct worker *worker);

// Switches to a benchmark, and returns the unit time of its steps once the caches are warm.
double worker_warm_up(struct worker *worker, const struct benchmark *benchmark);

struct worker_step worker_step(struct worker *worker);

// The seconds for each unit of the amount, such as a flop or a byte.
double step_unit_time(struct worker_step step);
// Whether the step lost its CPU to another task or to the hypervisor.
bool step_was_interrupted(struct worker_step step, double best_unit_time);
