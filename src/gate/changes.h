// What changed between two runs: in the total, and in each region, function, caller and line.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "gate/metric.h"
#include "gate/slowdowns.h"
#include "model/result.h"

// Regions and functions are compared by the first PART_METRIC_COUNT.
enum { PART_METRIC_COUNT = 4, CHANGE_METRIC_COUNT = 11 };

enum change_kind {
	CHANGE_UNKNOWN, // one of the runs lacks the value
	CHANGE_UNLIKE,  // the runs cannot be compared in this
	CHANGE_NONE,
	CHANGE_NOISE, // the ranges explain it
	CHANGE_REAL,
};

struct change {
	struct estimate old, new;
	enum change_kind kind;
};

struct changed_part {
	const char *kind; // "total", "region", "function", "caller", "line" or "array"
	char *name;
	bool is_new, is_gone;
	double weight; // the largest real change, as a share of the run's total
	struct change changes[CHANGE_METRIC_COUNT];
};

struct changes {
	const struct metric *metrics[CHANGE_METRIC_COUNT];
	struct slowdowns slowdowns;
	struct changed_part total;
	struct changed_part *parts; // the weightiest first
	size_t part_count;
	size_t notable_count; // how many of those changed enough to show to people
	char **notes;         // sentences; the list ends with NULL
};

// The results must outlive the changes.
struct changes changes_find(const struct result *old, const struct result *new);
void changes_release(struct changes *changes);
