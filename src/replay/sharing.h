// Finds the accesses whose line another core has probably taken since the last one. Excerpts of two threads
// are not taken at once, so those of other threads that are nearest in time stand for what they were doing.
#pragma once

#include "replay/excerpt.h"

// The excerpts are in order of time, and their loops have their counts.
void sharing_find(const struct excerpts *excerpts);
