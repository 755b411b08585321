// Which of a running process's memory is in huge pages, as /proc/PID/smaps says.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "instrument/smaps.h"

enum { MOST_HUGE_RANGES = 64 };

// All zeros is unknown.
struct huge_pages {
	bool is_known;
	int count;
	struct {
		uint64_t start, end;
	} ranges[MOST_HUGE_RANGES]; // the mappings that have most of their resident memory in huge pages
};

void huge_pages_find(struct huge_pages *pages, struct smaps smaps);
bool huge_pages_hold(const struct huge_pages *pages, uint64_t address);
