// Takes excerpts through every pass, up to the pipeline.
#pragma once

#include "model/roofs.h"
#include "records/estimate.h"
#include "replay/excerpt.h"

// Returns the sums of each loop's rows, by its number, for the caller to free.
struct group *passes_run(struct excerpts *excerpts, const struct recording *recording,
			 const struct roofs *roofs, struct cache_sizes simulated);

// The loop of a row, or NULL if the excerpts have seen too little of it.
struct replayed_loop *passes_loop_of(const struct excerpts *excerpts, const struct row *row);
// Takes the instructions of spin loops out of the rows' counts. Call it last, since prices need them.
void passes_count_polling(const struct excerpts *excerpts, struct recording *recording);
