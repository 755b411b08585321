// Whether the sets of a CPU's table count truly on this machine: each alone, and together in a plan.
#pragma once

#include "pmu/probe.h"

// Encodes, opens and self-tests a source the first time that it is asked about.
bool source_works(struct pmu *pmu, struct counter_source *source);

bool source_is_in_plan(const struct counter_source *source, const struct counter_plan *plan);

// Self-tests each source of a core's plan with all of the plan's groups open. A hypervisor may offer more
// counters than it backs, and an event that lands on one of those reads 0 while it claims to run.
int sources_test_plan(struct pmu *pmu, struct pmu_core *core, struct failure *failure);
