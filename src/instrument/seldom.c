#include "instrument/seldom.h"

#include <stdlib.h>

#include "util/util.h"

// How much of the program's code fills a first instruction cache, once it is translated.
enum { CACHED_CODE_BYTES = 8 << 10 };

// How much distinct code runs, on average, between two runs of a block that has this many.
static double bytes_between_runs(const struct snapshot *snapshot, double runs)
{
	double bytes = 0;
	for (size_t id = 0; id < snapshot->block_count; id++)
		if (snapshot->runs[id] > 0)
			bytes += snapshot->blocks[id].length *
				 ((double)snapshot->runs[id] < runs ? (double)snapshot->runs[id] : runs);
	return bytes / runs;
}

// The fewest runs with which a block stays in the cache. Each step comes closer to that from above.
static double least_cached_runs(const struct snapshot *snapshot)
{
	static const double close_enough = 0.9;
	double runs = (double)INT64_MAX, filled;
	do {
		filled = bytes_between_runs(snapshot, runs) / CACHED_CODE_BYTES;
		runs *= filled;
	} while (filled < close_enough && runs > 1);
	return runs;
}

// Each block's runs as part of a whole iteration of a translated loop.
static double *count_repeats(const struct snapshot *snapshot)
{
	double *repeats = xcalloc(snapshot->block_count, sizeof(*repeats));
	for (size_t last = 0; last < snapshot->counter_count; last++) {
		if (!snapshot->counters[last].repeats)
			continue;
		for (size_t step = last; snapshot->counters[step].block < snapshot->block_count; step--) {
			repeats[snapshot->counters[step].block] += (double)snapshot->counts[last];
			if (!snapshot->counters[step].includes_previous || step == 0)
				break;
		}
	}
	return repeats;
}

// The runs of a loop come together, however few they are in the whole run.
bool *seldom_blocks_find(const struct snapshot *snapshot)
{
	double least_hot_runs = least_cached_runs(snapshot), *repeats = count_repeats(snapshot);
	bool *is_seldom = xcalloc(snapshot->block_count, sizeof(*is_seldom));
	for (size_t id = 0; id < snapshot->block_count; id++) {
		double runs = (double)snapshot->runs[id];
		is_seldom[id] = runs < least_hot_runs && repeats[id] <= runs / 2;
	}
	free(repeats);
	return is_seldom;
}
