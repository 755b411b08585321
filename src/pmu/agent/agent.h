// The code that rlprof.h maps into a program under hardware counters, to read them at region boundaries.
// It is called where it was mapped, so it has neither a C library, nor relocations, nor variables.
#pragma once

#include "pmu/agent/connection.h"

void agent_mark(struct rlprof_link_ *link, unsigned request, const char *name, unsigned long length);
