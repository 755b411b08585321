// The run's call stacks as a tree, with the few figures that a flame graph can be weighted by.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/counts.h"

enum weight { WEIGHT_SECONDS, WEIGHT_FLOPS, WEIGHT_DRAM_BYTES, WEIGHT_COUNT };
// As in JSON.
extern const char *const weight_names[WEIGHT_COUNT];

struct stack_weights {
	double of[WEIGHT_COUNT];
};

// A function, as reached by one chain of callers. Recursion is folded, so it occurs only once in the chain.
struct stack_node {
	size_t caller; // an earlier node, or STACK_ROOT
	char *name;
	char *file; // with the line, for Python alone; otherwise NULL and -1
	int line;
	struct stack_weights own; // without its callees
};

#define STACK_ROOT ((size_t)-1)

// Finds or adds a node, and returns its index.
size_t stacks_add(struct stacks *stacks, size_t caller, const char *name, const char *file, int line);
// Adds all of another tree.
void stacks_merge(struct stacks *sum, const struct stacks *stacks);
// Folds each node that has next to nothing of any weight, with its callees, into its caller.
void stacks_prune(struct stacks *stacks);
void stacks_scale(struct stacks *stacks, enum weight weight, double factor);
void stacks_release(struct stacks *stacks);

// For each of `names`, returns the share of each of its weights, callees included, that was spent under any
// of `callers`. If a quarter of dgemm's time is in calls from solve, the share of "dgemm" under "solve" is
// 0.25. Both lists end with NULL. The caller frees the result.
struct stack_weights *stacks_shares_beneath(const struct stacks *stacks, const char *const names[],
					    const char *const callers[]);

struct stack_weights stack_weights_of(const struct counts *counts);
void stack_weights_add(struct stack_weights *sum, struct stack_weights addend);

json_t *stacks_to_json(const struct stacks *stacks);
// Returns NULL, or the key whose value is wrong. The caller releases `stacks` either way.
const char *stacks_from_json(const json_t *json, struct stacks *stacks);
