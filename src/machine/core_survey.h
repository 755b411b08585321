// Measures the figures for the model of the core. The probes take turns in rounds, so that a slow spell of
// the machine spoils no figure altogether.
#pragma once

#include "machine/allotment.h"
#include "model/core.h"

// The longest that the survey takes, unless the machine is very slow.
enum { CORE_SURVEY_SECONDS = 1 };

// It needs an x86-64 CPU whose L1 and L2 the system reports, and some 80 MB.
bool core_survey_is_possible(const struct allotment *allotment);

// Leaves `core` as it is if the memory or a thread cannot be had.
void core_survey_run(const struct allotment *allotment, struct core *core);
