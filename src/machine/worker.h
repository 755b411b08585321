// One thread's part in a job: its buffer, and the job's kernel cut into steps of some tens of microseconds.
#pragma once

#include "machine/plan.h"

struct worker {
	const struct plan *plan;
	const struct seat *seat;
	char *mapping, *buffer;
	bool touched;

	const struct job *job;
	int array_count;
	size_t array_length, step_length; // bytes of each array, in all and in one step
	size_t repeats;                   // a step's rounds, or its passes over the arrays
	size_t offset;                    // where in the arrays the next step starts
};

struct step {
	double amount;
	double began, ready, ended; // the kernel ran from `ready`
};

// Maps the buffer without touching it. Returns false if there is no memory.
bool worker_init(struct worker *worker, const struct plan *plan, const struct seat *seat);
void worker_release(struct worker *worker);

// Binds the calling thread to the seat, and the first time fills the buffer, which puts it on that node.
void worker_take_seat(struct worker *worker);

// Turns to a job, and returns the pace of its steps once it is warm.
double worker_warm_up(struct worker *worker, const struct job *job);

struct step worker_step(struct worker *worker);

// Seconds for each unit of the amount.
double step_pace(struct step step);
// Whether the step lost its CPU to another task or to the hypervisor.
bool step_was_interrupted(struct step step, double best_pace);
