// The part of the machine that this process may use.
#pragma once

#include <stdint.h>

#include "machine/topology.h"

struct allotment {
	char *cpu_name;
	struct topology whole;
	struct topology placement; // the allowed CPUs, best first
	double cpu_quota;          // infinite without one
	int most_threads;          // that can run at once
	int granted_threads;       // that are ours to use, which under a batch system may be fewer
	double memory;             // the bytes that microbenchmarks may take
};

// Returns false, after a message, if the topology cannot be read.
bool allotment_read(struct allotment *allotment);
void allotment_release(struct allotment *allotment);

// A hash that is equal for allotments that have the same roofs: those whose CPU sets have the same shape, on
// machines of one kind. So the ranks of a job, each on a core of its own, share one measurement.
uint64_t allotment_key(const struct allotment *allotment);
