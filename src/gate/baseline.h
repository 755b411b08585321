// The run that gates compare with. Its file is a result cut down to what reads well in version control; a
// whole result serves too. docs/formats.md describes it.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "gate/gates.h"
#include "gate/scope.h"
#include "model/result.h"

// Functions and lines with less of the run than this are left out.
#define LEAST_KEPT_SHARE 0.005

struct baseline {
	struct result result;
	bool is_cut;        // minor functions are left out, and the others have only their main metrics
	struct parts gated; // the whole point of each gate's scope, named by scope_label()
};

// Fills in `baseline` and returns NULL, or leaves it empty and returns what is wrong, for the caller to free.
char *baseline_from_json(const json_t *json, struct baseline *baseline);
void baseline_release(struct baseline *baseline);

void baseline_write(FILE *out, const struct result *result, const struct gates *gates, bool with_cost);

// Finds the baseline's side of a scope of the new run.
bool baseline_find(const struct baseline *baseline, const struct scope *scope, struct point *point);

// NULL if the run can be judged or be a baseline; otherwise a clause that says why not.
const char *run_flaw(const struct result *result);
