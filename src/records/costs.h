// What the model of the core makes of a row, and how that and the kernel's time add up to a group's causes.
#pragma once

#include "model/counts.h"

// src/replay gives one of these to the rows of each loop. The times are for each unit of a row's work, which
// is an instruction, or with `counts_bytes` an instruction or a byte.
struct loop_cost {
	bool counts_bytes;
	bool is_replayed; // otherwise no excerpt saw the loop, and `seconds` is a rough guess
	double seconds;
	double saved[FIRST_MEASURED_CAUSE], perfect_memory, perfect_core;
	const struct evidence *evidence[FIRST_MEASURED_CAUSE];
	const struct disassembly *disassembly;
};

// Sampled thread-time in the kernel, and the events that took it.
struct kernel_sums {
	double call_seconds, fault_seconds, calls, faults;
};

// What gates compare, in thread-seconds: see replay_for_gates().
struct steady_cost {
	double seconds, fault_seconds; // the latter are part of the former
	double variance;
};

// In thread-seconds. Starts as all zeros.
struct cost_sums {
	double modelled, replayed;
	double saved[FIRST_MEASURED_CAUSE], perfect_memory, perfect_core;
	struct kernel_sums kernel;
	// Each is from the row that has the most of it, which has this much.
	const struct evidence *evidence[FIRST_MEASURED_CAUSE];
	const struct disassembly *disassembly;
	double most_saved[FIRST_MEASURED_CAUSE], most_modelled;
};

void kernel_sums_add(struct kernel_sums *sum, const struct kernel_sums *addend);
// `cost` may be NULL.
void cost_sums_add(struct cost_sums *sums, const struct loop_cost *cost, double instructions, double bytes);

// For counts that have their times. Of their wall time, no thread could work for `waiting_seconds`.
void costs_explain(struct counts *counts, const struct cost_sums *sums, double waiting_seconds);
