// Where a loop's new lines come from, and what a line costs. An excerpt is too short to tell the first, but
// the cache models have counted how many lines each level served to the loop. Those are dealt out among its
// sites, first to the ones whose addresses range over more than the cache above can hold.
#pragma once

#include "model/roofs.h"
#include "replay/excerpt.h"

// Call once the loop has its counts, and caches_follow() has seen every excerpt.
void levels_assign(struct replayed_loop *loop, const struct roofs *roofs, struct cache_sizes simulated);

// A string instruction may do any amount of work, so a loop that mostly runs those is measured in bytes too.
static inline bool loop_counts_bytes(const struct replayed_loop *loop)
{
	return loop->string_bytes > loop->accessed_bytes / 4;
}

static inline double timed_work_of(const struct replayed_loop *loop, const struct timed_work *timed)
{
	return timed->instructions + (loop_counts_bytes(loop) ? timed->bytes : 0);
}

// Of the site's new lines, the share that this level serves.
double site_share_served(const struct site *site, enum level level);
// Of the bytes of each line that this level delivers to the site, the share that is used.
double site_share_used(const struct site *site, enum level level);

// Of all the loop's work, how much the excerpts saw.
double loop_share_seen(const struct replayed_loop *loop);
