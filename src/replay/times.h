// A time in cycles for each scenario. The scenarios differ only in their costs, so one pass serves them all,
// with a few vector instructions for each step.
#pragma once

#include "replay/arch.h"
#include "replay/excerpt.h"

enum { LANES = 16, VECTORS = LANES / 4 };
_Static_assert((int)SCENARIO_COUNT <= (int)LANES, "each scenario has a lane");

struct times {
	union {
		float in[LANES];
		float_vector vectors[VECTORS];
	};
};

// It names the vector `i`.
#define FOR_EACH_VECTOR() _Pragma("GCC unroll 4") for (int i = 0; i < VECTORS; i++)
#define SCENARIO_BIT(scenario) (1u << (scenario))

// The scenarios in which each kind of cost is gone.
enum lifted {
	NO_BANDWIDTH = SCENARIO_BIT(CAUSE_BANDWIDTH) | SCENARIO_BIT(PERFECT_MEMORY),
	NO_LATENCY = SCENARIO_BIT(CAUSE_LATENCY) | SCENARIO_BIT(PERFECT_MEMORY),
	NO_TLB = SCENARIO_BIT(CAUSE_TLB) | NO_LATENCY,
	NO_CONFLICTS = SCENARIO_BIT(CAUSE_CONFLICTS) | NO_LATENCY,
	NO_SHARING = SCENARIO_BIT(CAUSE_SHARING) | NO_LATENCY,
	NO_ARITHMETIC = SCENARIO_BIT(CAUSE_ARITHMETIC) | SCENARIO_BIT(PERFECT_CORE),
	NO_INSTRUCTIONS = SCENARIO_BIT(CAUSE_INSTRUCTIONS) | SCENARIO_BIT(PERFECT_CORE),
	NO_DEPENDENCY = SCENARIO_BIT(CAUSE_DEPENDENCY) | SCENARIO_BIT(PERFECT_CORE),
	NO_BRANCHES = SCENARIO_BIT(CAUSE_BRANCHES) | SCENARIO_BIT(PERFECT_CORE),
	NO_DENORMALS = SCENARIO_BIT(CAUSE_DENORMALS) | SCENARIO_BIT(PERFECT_CORE),
};

// A figure that was not measured costs nothing.
static inline struct times cost_unless(double cycles, enum lifted lifted)
{
	struct times cost;
	for (int lane = 0; lane < LANES; lane++)
		cost.in[lane] = !(lifted & SCENARIO_BIT(lane)) && cycles > 0 ? (float)cycles : 0;
	return cost;
}

// Makes `time` no earlier than `other`.
static inline void wait_for(struct times *restrict time, const struct times *restrict other)
{
	FOR_EACH_VECTOR()
		time->vectors[i] = vector_maximum(time->vectors[i], other->vectors[i]);
}

static inline void delay(struct times *restrict time, const struct times *restrict cost)
{
	FOR_EACH_VECTOR()
		time->vectors[i] += cost->vectors[i];
}

static inline void delay_times(struct times *restrict time, const struct times *restrict cost, float count)
{
	FOR_EACH_VECTOR()
		time->vectors[i] += cost->vectors[i] * count;
}

// A port is free again `gap` after each use. Instructions book it in program order, from the time when they
// enter the window. That bounds the throughput, and yet a late instruction holds up none that is ready.
static inline void book(struct times *restrict port, const struct times *restrict entered,
			const struct times *restrict gap, struct times *restrict start)
{
	wait_for(port, entered);
	wait_for(start, port);
	delay(port, gap);
}
