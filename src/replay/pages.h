// Which accesses miss the TLB. Within an excerpt that is followed exactly, but an excerpt is too short to
// fill the second level. So the number of pages that a loop uses is estimated as animals are, by capture and
// recapture: if its excerpts saw D pages, and a share c of each one's pages is in the others too, there are
// about D / c. A TLB of n entries then holds a new page with the chance n c / D.
#pragma once

#include "replay/excerpt.h"

// Call after caches_follow().
void pages_follow(const struct excerpts *excerpts, const struct core *core);

// How many pages the loop uses, as far as this site's can tell; NAN if none was seen twice.
double pages_of(const struct site *site);
