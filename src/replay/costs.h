// The machine's figures, in each scenario.
#pragma once

#include "replay/times.h"

// An op books its own class's port, and those of the wider groups that it belongs to.
enum { MOST_PORTS = 3, VECTOR_LOAD_PORT = OP_CLASS_COUNT, VECTOR_STORE_PORT, PORT_COUNT };

struct class_cost {
	struct times latency;
	enum scheduler { SCHEDULER_INTEGER, SCHEDULER_VECTOR, SCHEDULER_COUNT } scheduler;
	int port_count;
	int ports[MOST_PORTS];
	struct times gaps[MOST_PORTS];
};

struct stall {
	struct times latency, gap;
};

struct costs {
	const struct core *core;
	struct class_cost classes[OP_CLASS_COUNT][WIDTH_TILE];
	struct times slot, taken_branch, call, indirect_jump, mispredict;
	struct stall quotient_bit; // what each adds to a division
	struct stall denormal_add, denormal_multiply;
	struct times computed_forward, failed_forward, split_load, split_store;

	float scheduler_shares[SCHEDULER_COUNT]; // of each that one instruction takes

	// These are 1 where they count, and 0 where they are lifted.
	struct times latency, tlb, conflicts, sharing;
};

// The caller frees them.
struct costs *costs_of(const struct core *core);
