// Applies gates to a result. A gate fails only on evidence: see docs/gates.md.
#pragma once

#include <stdbool.h>

#include "gate/baseline.h"
#include "gate/gates.h"

// From the best to the worst.
enum outcome { OUTCOME_PASS, OUTCOME_UNCLEAR, OUTCOME_FAIL, OUTCOME_ERROR, OUTCOME_COUNT };

struct verdict {
	const struct gate *gate;
	enum outcome outcome;
	struct estimate value;  // NAN where unknown
	double baseline, limit; // likewise
	char *finding;          // what was measured, or why nothing could be
	char *remedy;           // the next step, or NULL
	char *culprit;          // for a cost that grew: the place, the size and the cause; or NULL
};

struct verdicts {
	struct verdict *items;
	size_t count;
	size_t count_of[OUTCOME_COUNT];
	enum outcome worst;
};

// With no `baseline`, as when one is being recorded, a gate that uses it has a verdict only if its own value
// is missing. The gates must outlive the verdicts.
struct verdicts verdicts_reach(const struct gates *gates, const struct result *result,
			       const struct baseline *baseline);
void verdicts_release(struct verdicts *verdicts);

// The rule for numbers. The limit has a range where it comes from a baseline.
enum outcome judge_number(struct estimate value, unsigned relation, struct estimate limit);

// The least margin that a gate needs over a baseline whose range reaches this far. A range is itself good
// only to a twentieth.
static inline double least_margin(double reach)
{
	return 0.95 * reach;
}

// NULL if `result` can be the baseline of `gate`. Otherwise a clause, for the caller to free, which says that
// its range is wider than the gate's margin, so that an unchanged program might not pass.
char *gate_looseness(const struct gate *gate, const struct result *result);
// The same with the remedy, for the first of the gates that has any.
char *gates_looseness(const struct gates *gates, const struct result *result);

// NULL if `gate` can compare a run like `new` with `old`; otherwise the cause and the remedy, for the caller
// to free.
char *gate_refusal(const struct gate *gate, const struct result *old, const struct result *new);
