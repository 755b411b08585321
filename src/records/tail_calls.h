// A function that ends by jumping to another leaves no frame. It shows as a call that names one function and
// leads to another, and the jumps that ran tell the way between them.
#pragma once

#include "records/code.h"
#include "util/hash_index.h"

enum { MOST_TAIL_CALLS = 4 };

// The jumps from `called` on to `reached`. Where a function has several that may lead there, its address is
// 0.
struct tail_calls {
	uint32_t called, reached;
	int count;
	struct code_address jumps[MOST_TAIL_CALLS];
};

// The search is slow and many paths need the same one, so `known` keeps the answers, which are from malloc().
const struct tail_calls *tail_calls_between(struct hash_index *known, const struct code *code,
					    uint32_t called, uint32_t reached);
