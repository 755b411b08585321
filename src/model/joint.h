// A joint run is one that was translated while hardware counters watched it. Its total has two sources, and
// this chooses between them. Its parts have only the translator's figures.
#pragma once

#include "model/fields.h"
#include "model/result.h"

static inline bool joint_exists(const struct joint *joint)
{
	return joint->dram_source != DRAM_FROM_NOWHERE;
}

// For a result that result_init() has just made: gives its total the figures that are believed.
// `core_gb_per_s` is the most DRAM traffic that one thread can cause. Place the result next.
void joint_settle(struct result *result, double core_gb_per_s);

// Gives a placed result back the total that it would have had without counters.
void joint_keep_to_simulation(struct result *result);

// The total that functions and steps add up to, which in a joint run has the simulated DRAM bytes.
struct counts joint_total_of_parts(const struct result *result);
// Forgets the counters, for a result whose total is about to be replaced with a sum of its parts.
void joint_drop(struct result *result);

bool joint_saw_only_reads(const struct joint *joint);
// Whether the ranges of the two sources have nothing in common.
bool joint_dram_differs(const struct joint *joint);
bool joint_flops_differ(const struct joint *joint);

// For the translated ranks of a job. A rank without counters has unknown measured figures, and the sum exists
// if any rank had counters.
struct joint joint_of_rank(const struct result *rank);
void joint_add(struct joint *sum, const struct joint *addend);
// The figures under `source`. `joint->dram_source` is the caller's to copy.
void joint_fields(struct fields measured, struct fields simulated, struct joint *joint);
