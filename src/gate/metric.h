// The quantities of a point that gates and diffs can name. Their names are the point's keys in JSON.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "model/point.h"
#include "words/figure.h"

enum unit {
	UNIT_NONE,
	UNIT_SHARE,
	UNIT_SECONDS,
	UNIT_FLOPS,
	UNIT_OPS,
	UNIT_INSTRUCTIONS,
	UNIT_BYTES,
	UNIT_VERDICT
};

static inline bool unit_is_count(enum unit unit)
{
	return unit == UNIT_FLOPS || unit == UNIT_OPS || unit == UNIT_INSTRUCTIONS || unit == UNIT_BYTES;
}

// What a metric rests on, and so which two runs it can be compared between.
enum {
	ON_CODE = 1,    // the instructions that ran, and how they were counted
	ON_CACHES = 2,  // the caches, real or simulated
	ON_MACHINE = 4, // the speed of the machine
	ON_COST = 8,    // the figures under which costs were worked out
};

struct metric {
	const char *name;
	enum unit unit;
	unsigned basis;
	struct estimate (*read)(const struct point *point, size_t detail);
	size_t detail;
	// With UNIT_VERDICT the value is an index into these.
	const char *const *verdicts;
	int verdict_count;
};

// Letter case does not matter. Returns NULL for an unknown name.
const struct metric *metric_find(const char *name);
// The metric that a misspelt name is nearest to, or NULL if none is near.
const struct metric *metric_nearest(const char *name);

// NAN where unknown. The range holds the value, and may end at infinity.
struct estimate metric_read(const struct metric *metric, const struct point *point);

// Whether only rounding sets two values apart.
bool metric_values_agree(const struct metric *metric, double a, double b);

// For UNIT_VERDICT: a bit for each verdict that the point's ranges allow under these roofs.
unsigned metric_possible_verdicts(const struct metric *metric, const struct point *point,
				  const struct roofs *roofs);

// "29.4 GB", "87%", "memory".
struct figure metric_figure(const struct metric *metric, double value);
// How `new` differs from `old`: "+12.5%", "3.10x", "same".
struct figure metric_change(const struct metric *metric, double old, double new);

json_t *metric_to_json(const struct metric *metric, double value);
// [low, high], where an open end is null; or null.
json_t *metric_range_to_json(const struct metric *metric, struct estimate estimate);
// A comma, and then the value.
void metric_put_csv(FILE *out, const struct metric *metric, double value);
