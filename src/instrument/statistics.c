#include "instrument/statistics.h"

// The settled stage speaks for a whole window, unless it is more than this many times smaller.
enum { SETTLED_SHARE_DIVISOR = 8 };

static void add(uint64_t *total, uint64_t amount)
{
	if (amount)
		__atomic_add_fetch(total, amount, __ATOMIC_RELAXED);
}

static struct line_counts take_latest(struct block_statistics *statistics)
{
	struct line_counts taken;
	uint64_t *from = (uint64_t *)&statistics->latest, *to = (uint64_t *)&taken;
	for (int field = 0; field < LINE_COUNT_FIELDS; field++)
		to[field] = from[field] ? __atomic_exchange_n(&from[field], 0, __ATOMIC_RELAXED) : 0;
	return taken;
}

// Returns the weighted lines.
static uint64_t weigh_dram(struct block_statistics *statistics, const struct line_counts *latest,
			   const uint64_t weights[STAGE_COUNT])
{
	uint64_t total = 0;
	for (int stage = 0; stage < STAGE_COUNT; stage++) {
		for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
			add(&statistics->seen_empty[direction],
			    latest->dram[stage][EVIDENCE_EMPTY][direction]);
			add(&statistics->seen_evicting, latest->dram[stage][EVIDENCE_EVICTING][direction]);
			for (int evidence = 0; evidence < EVIDENCE_COUNT; evidence++) {
				uint64_t lines = latest->dram[stage][evidence][direction] * weights[stage];
				add(&statistics->weighted.dram[evidence][direction], lines);
				total += lines;
			}
		}
	}
	return total;
}

static void weigh_window(struct block_statistics *statistics, uint64_t window,
			 const uint32_t weights[WINDOW_WEIGHTS])
{
	struct line_counts latest = take_latest(statistics);
	uint64_t weight = weights[window % WINDOW_WEIGHTS], stage_weights[STAGE_COUNT] = {weight, weight};
	// The first window starts as cold as the program does, so all of it is true.
	if (window && latest.settled_entries &&
	    latest.settled_entries * SETTLED_SHARE_DIVISOR >= latest.entries) {
		stage_weights[STAGE_EARLY] = 0;
		stage_weights[STAGE_SETTLED] = weight * latest.entries / latest.settled_entries;
	}
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		add(&statistics->weighted.l2[direction], latest.l2[direction] * weight);
		add(&statistics->weighted.l3[direction], latest.l3[direction] * weight);
	}
	add(&statistics->seen_entries, latest.entries);
	add(&statistics->weighted.entries, latest.entries * weight);
	add(&statistics->weighted.near_entries, latest.near_entries * weight);
	add(&statistics->replicates[window % REPLICATES].entries, latest.entries * weight);
	add(&statistics->replicates[window % REPLICATES].dram_lines,
	    weigh_dram(statistics, &latest, stage_weights));
}

void statistics_weigh(struct block_statistics *statistics, const uint32_t weights[WINDOW_WEIGHTS])
{
	weigh_window(statistics, statistics->window, weights);
}

void statistics_add(struct block_statistics *statistics, uint64_t window, const struct line_counts *from,
		    const uint32_t weights[WINDOW_WEIGHTS])
{
	uint64_t earlier = statistics->window;
	if (earlier < window && __sync_bool_compare_and_swap(&statistics->window, earlier, window))
		weigh_window(statistics, earlier, weights);
	for (int field = 0; field < LINE_COUNT_FIELDS; field++)
		add((uint64_t *)&statistics->latest + field, ((const uint64_t *)from)[field]);
}
