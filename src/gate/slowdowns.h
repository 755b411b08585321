// Where a run costs more than an earlier one, by how much, and why.
#pragma once

#include "model/result.h"

enum { MOST_SLOWDOWNS = 3 };

struct slowdown {
	char *place;    // "heat.cpp:34", or a function where there are no lines
	char *finding;  // "2.6x the cost (+310 ms); L2 traffic 3.5x; it uses 8 bytes of each cache line..."
	int cause;      // an `enum cause`, or -1 if none explains the growth
	double seconds; // the growth
};

// The largest comes first.
struct slowdowns {
	struct slowdown items[MOST_SLOWDOWNS];
	size_t count;
};

// Compares costs, or else the modelled work of two results of one machine. Finds nothing unless the total
// grew.
struct slowdowns slowdowns_find(const struct result *old, const struct result *new);
void slowdowns_release(struct slowdowns *slowdowns);
