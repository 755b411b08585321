#include "instrument/work.h"

#include <math.h>

// A rate is taken from a part of a block's runs only if the part is at least this large.
#define FAIR_SHARE 0.2
// A block that runs less often is met by too few samples to scale them up.
#define MANY_RUNS 50000

static void add_tally(struct work *work, const struct tally *tally, double runs)
{
	for (int term = 0; term < FLOP_TERMS && tally->flops[term]; term++)
		work->flops[tally->flop_kinds[term] % FLOP_KINDS] += tally->flops[term] * runs;
	work->loaded += tally->loaded * runs;
	work->stored += tally->stored * runs;
	work->nontemporal += tally->nontemporal * runs;
}

static void add_time(struct block_time *time, const struct block_record *block, const struct block_runs *runs,
		     const struct block_statistics *statistics)
{
	double fast = (double)runs->by_version[VERSION_FAST],
	       traced = (double)runs->by_version[VERSION_TRACED];
	double fast_seconds = statistics ? 1e-9 * (double)statistics->sampled_ns[VERSION_FAST] : 0;
	double traced_seconds = statistics ? 1e-9 * (double)statistics->sampled_ns[VERSION_TRACED] : 0;
	time->sampled[VERSION_FAST] += fast_seconds;
	time->sampled[VERSION_TRACED] += traced_seconds;
	time->instructions[VERSION_FAST] += fast * block->instructions;
	time->inserted[VERSION_FAST] += runs->inserted[VERSION_FAST];
	// Tracing also disturbs the caches and the prefetchers, so the fast runs are the better guide.
	if (fast >= MANY_RUNS && traced >= 0 && fast >= FAIR_SHARE * (fast + traced)) {
		time->repriced += fast_seconds * traced / fast;
		time->repriced_sampled += traced_seconds;
	} else {
		time->instructions[VERSION_TRACED] += traced * block->instructions;
		time->inserted[VERSION_TRACED] += runs->inserted[VERSION_TRACED];
	}
}

// The variance of a block's DRAM lines over its untraced entries: from how much the groups of windows
// disagree, and no less than counting noise.
static double dram_variance(const struct block_statistics *statistics, double untraced_entries)
{
	double entries = 0, lines = 0, squares = 0;
	int groups = 0;
	for (int i = 0; i < REPLICATES; i++) {
		entries += (double)statistics->replicates[i].entries;
		lines += (double)statistics->replicates[i].dram_lines;
		groups += statistics->replicates[i].entries > 0;
	}
	if (!entries)
		return 0;
	for (int i = 0; i < REPLICATES; i++)
		squares += pow((double)statistics->replicates[i].dram_lines -
				       lines / entries * (double)statistics->replicates[i].entries,
			       2);
	// One group says nothing about the others, which may be a third off.
	double spread = groups > 1 ? squares * groups / (groups - 1) : pow(lines / 3, 2);
	return fmax(spread, lines) * pow(untraced_entries / entries, 2);
}

static void add_lines(struct block_lines *sums, const struct block_statistics *statistics, double entries,
		      double seen_entries)
{
	const struct line_counts *seen = &statistics->lines;
	double scale = entries / seen_entries, warm_entries = (double)statistics->warm_entries;
	bool has_warm_rate = warm_entries >= FAIR_SHARE * seen_entries && entries > seen_entries;
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		double warm = (double)seen->dram[EVIDENCE_WARM][direction];
		double evicting = (double)seen->dram[EVIDENCE_EVICTING][direction];
		double empty = (double)seen->dram[EVIDENCE_EMPTY][direction];
		sums->l2[direction] += scale * (double)seen->l2[direction];
		sums->l3[direction] += scale * (double)seen->l3[direction];
		sums->seen_evicting += warm + evicting;
		if (has_warm_rate) {
			sums->dram[direction] += warm * entries / warm_entries;
			continue;
		}
		sums->dram[direction] += scale * (warm + evicting);
		sums->empty[direction] += scale * empty;
		sums->stale[direction] += scale * (double)seen->dram[EVIDENCE_STALE][direction];
		sums->seen_empty[direction] += empty;
	}
	sums->dram_variance += dram_variance(statistics, fmax(entries - seen_entries, 0));
}

// A signal or a window's end can cut a `rep` short after all of it has been simulated.
static double traced_entries(const struct block_record *block, double traced_runs,
			     const struct block_statistics *statistics)
{
	double simulated = 0;
	for (int i = 0; statistics && i < REPLICATES; i++)
		simulated += (double)statistics->replicates[i].entries;
	return fmax(traced_runs * block->entries, simulated);
}

void work_add_block(struct work *work, const struct block_record *block, const struct block_runs *runs,
		    const struct block_statistics *statistics)
{
	// Runs are negative where they take back the rest of an interrupted block.
	double traced = (double)runs->by_version[VERSION_TRACED],
	       all = (double)runs->by_version[VERSION_FAST] + traced;
	add_tally(work, &block->tally, all);
	add_time(&work->time, block, runs, statistics);
	double seen = traced_entries(block, traced, statistics);
	if (all <= 0)
		return;
	if (statistics && seen > 0)
		add_lines(&work->lines, statistics, all * block->entries, seen);
	else if (traced <= 0)
		work->untraced_bytes +=
			all * (block->tally.loaded + block->tally.stored - block->tally.nontemporal);
}
