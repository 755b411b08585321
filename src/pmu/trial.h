// One comparison between what a kernel is known to do and what counters saw of it.
#pragma once

#include <jansson.h>

#include "model/counts.h"
#include "pmu/failure.h"

struct trial {
	char name[64]; // a noun phrase: "the flops of fp64 scalar add"
	double expected;
	double counted;   // NAN if a counter never ran
	double low, high; // the ratios of counted to expected that pass; `low` is 0 if nothing should be seen
};

enum { MOST_TRIALS = 32 };

struct trials {
	struct trial items[MOST_TRIALS];
	size_t count;
};

void trials_add(struct trials *trials, const char *name, double expected, double counted, double low,
		double high);

// Returns -1 with the first trial that failed. `fix` may be NULL.
int trials_judge(const struct trials *trials, const char *fix, struct failure *failure);

// Whether they failed in a way that other work on the machine could explain.
bool trials_may_be_disturbed(const struct trials *trials);

// Widens a range by as much as the trials were off.
struct estimate trials_widen(const struct trials *trials, struct estimate estimate);

json_t *trials_to_json(const struct trials *trials);
bool trials_from_json(const json_t *json, struct trials *trials);
