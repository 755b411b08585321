// Turns a table's event into the numbers that perf_event_open takes.
#pragma once

#include <stdint.h>

#include "pmu/failure.h"
#include "pmu/table.h"

struct encoding {
	uint32_t type;
	uint64_t config[3];
};

// `pmu` is a name in sysfs. Returns -1 on failure.
int encode_event(const struct pmu_event *event, const char *pmu, bool uncore, struct encoding *encoding,
		 struct failure *failure);

// Places a value in the bits that a format file names, as in "config:0-7,32-35". False if it does not fit.
bool encode_field(const char *format, uint64_t value, struct encoding *encoding);
