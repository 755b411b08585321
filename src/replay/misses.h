// When the line of an access is in L1, and what bandwidth it takes. Prefetchers move streams apart from the
// pipeline, so the time of transfers is added up beside it, and pricing.h joins the two.
#pragma once

#include "replay/costs.h"

enum { CONTENDED_LINES = 64 };

// The times at which each part of the memory system is free. Starts as all zeros.
struct memory_system {
	struct times miss_buffers, page_walkers, crowded_sets;
	bool is_timed;                      // the warm-up is over
	double held_until[CONTENDED_LINES]; // as it is
};

static inline bool may_miss(const struct data_access *access)
{
	return access->new_lines || access->conflicts_in_l1 || access->page_state != PAGE_IN_FIRST_TLB ||
	       access->is_nontemporal;
}

// `time` comes as that of the address, and leaves as when the access can go on as a hit would. The
// instruction entered the window at `entered`. Returns the level that served it.
enum level memory_fetch(struct memory_system *memory, const struct costs *costs, struct site *site,
			const struct data_access *access, const struct times *entered, struct times *time);

// Delays a contended access if the other core has had time to take the line.
void memory_contend(struct memory_system *memory, const struct costs *costs, struct site *site,
		    const struct data_access *access, struct times *time);
