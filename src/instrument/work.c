#include "instrument/work.h"

#include <math.h>

// A rate is taken from a part of a block's runs only if the part is at least this large.
#define FAIR_SHARE 0.2
// A block that runs less often is met by too few samples to scale them up.
#define MANY_RUNS 50000
// One that runs less often is seldom still in the instruction cache and the branch predictor.
#define LUKEWARM_RUNS 100000
// A block of which windows saw less than both of these counts as untraced.
#define GLIMPSE_BYTES 131072
#define GLIMPSE_SHARE 0.001
// One group of windows says nothing about the others.
#define ONE_GROUP_DOUBT 0.25

// A loop that moves fewer bytes a second, at fewer instructions a second, is waiting for scattered misses.
#define WAITING_BYTE_RATE 6e9
#define WAITING_INSTRUCTION_RATE 2.5e9
// Its count, and a share of the way in and out.
#define INSERTED_PER_ROUND 1.5

static void add_tally(struct work *work, const struct tally *tally, double runs)
{
	for (int term = 0; term < FLOP_TERMS && tally->flops[term]; term++)
		work->flops[tally->flop_kinds[term] % FLOP_KINDS] += tally->flops[term] * runs;
	work->loaded += tally->loaded * runs;
	work->stored += tally->stored * runs;
	work->nontemporal += tally->nontemporal * runs;
}

static bool waits_for_misses(const struct block_record *block, double run_seconds)
{
	bool is_loop = block->exit == BLOCK_BRANCHES && block->target_distance == -(int)block->length;
	return is_loop && block->tally.loaded + block->tally.stored < WAITING_BYTE_RATE * run_seconds &&
	       block->instructions < WAITING_INSTRUCTION_RATE * run_seconds;
}

// A core overlaps the misses of as many instructions as it can hold, so inserted ones crowd some out. The
// traced version shows by how much: a chain of dependent misses, for one, loses nothing.
static double crowded_share(const struct block_record *block, double traced_slowdown, double traced_inserted)
{
	double measured = fmax(traced_slowdown - 1, 0) * INSERTED_PER_ROUND / fmax(traced_inserted, 1);
	return fmin(measured, INSERTED_PER_ROUND / (block->instructions + INSERTED_PER_ROUND));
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
	if (fast < LUKEWARM_RUNS)
		time->lukewarm_inserted += runs->inserted[VERSION_FAST];
	// Tracing also disturbs the caches and the prefetchers, so the fast runs are the better guide.
	if (fast >= MANY_RUNS && traced >= 0 && fast >= FAIR_SHARE * (fast + traced)) {
		time->repriced += fast_seconds * traced / fast;
		time->repriced_sampled += traced_seconds;
		if (traced >= MANY_RUNS && waits_for_misses(block, fast_seconds / fast))
			time->crowded += fast_seconds *
					 crowded_share(block, traced_seconds / traced / (fast_seconds / fast),
						       runs->inserted[VERSION_TRACED] / traced);
	} else {
		time->instructions[VERSION_TRACED] += traced * block->instructions;
		time->inserted[VERSION_TRACED] += runs->inserted[VERSION_TRACED];
	}
}

// The variance of a block's DRAM lines, relative to their square: from how much the groups of windows
// disagree.
static double relative_variance(const struct block_statistics *statistics)
{
	double entries = (double)statistics->weighted.entries, lines = 0, squares = 0;
	int groups = 0;
	for (int i = 0; i < REPLICATES; i++) {
		lines += (double)statistics->replicates[i].dram_lines;
		groups += statistics->replicates[i].entries > 0;
	}
	for (int i = 0; i < REPLICATES; i++)
		squares += pow((double)statistics->replicates[i].dram_lines -
				       lines / entries * (double)statistics->replicates[i].entries,
			       2);
	return groups > 1 && lines > 0 ? squares * groups / (groups - 1) / (lines * lines)
				       : pow(ONE_GROUP_DOUBT, 2);
}

// `scale` is all runs over traced runs. The weights only decide how much each window has to say.
static void add_lines(struct block_lines *sums, const struct block_statistics *statistics, double scale)
{
	__auto_type weighted = &statistics->weighted;
	double factor = scale * (double)statistics->seen_entries / (double)weighted->entries, all = 0;
	double near_factor = weighted->near_entries
				     ? factor * (double)weighted->entries / (double)weighted->near_entries
				     : 0;
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		double sure = factor * (double)weighted->dram[EVIDENCE_EVICTING][direction];
		double empty = factor * (double)weighted->dram[EVIDENCE_EMPTY][direction];
		double stale = factor * (double)weighted->dram[EVIDENCE_STALE][direction];
		sums->l2[direction] += near_factor * (double)weighted->l2[direction];
		sums->l3[direction] += near_factor * (double)weighted->l3[direction];
		sums->dram[direction] += sure;
		sums->empty[direction] += empty;
		sums->stale[direction] += stale;
		sums->seen_empty[direction] += (double)statistics->seen_empty[direction];
		all += sure + empty + stale;
	}
	sums->seen_evicting += (double)statistics->seen_evicting;
	double untraced = all * fmax(1 - 1 / scale, 0);
	sums->dram_variance += fmax(relative_variance(statistics) * untraced * untraced, untraced * scale);
}

// The few bytes of a call at start-up meet one simulated line or none, and say nothing about later gigabytes.
static bool is_glimpse(const struct block_record *block, double traced, double all)
{
	return traced * (block->tally.loaded + block->tally.stored) < GLIMPSE_BYTES &&
	       traced < GLIMPSE_SHARE * all;
}

void work_add_block(struct work *work, const struct block_record *block, const struct block_runs *runs,
		    const struct block_statistics *statistics)
{
	// Runs are negative where they take back the rest of an interrupted block.
	double traced = (double)runs->by_version[VERSION_TRACED],
	       all = (double)runs->by_version[VERSION_FAST] + traced;
	add_tally(work, &block->tally, all);
	add_time(&work->time, block, runs, statistics);
	if (all <= 0)
		return;
	// A signal or a window's end can cut a `rep` short after all of it has been simulated. Its elements
	// are a block with no instructions.
	if (statistics && block->entries && !block->instructions)
		traced = (double)statistics->seen_entries / block->entries;
	if (traced <= 0 || (statistics && statistics->weighted.entries && is_glimpse(block, traced, all)))
		work->untraced_bytes +=
			all * (block->tally.loaded + block->tally.stored - block->tally.nontemporal);
	else if (statistics && statistics->weighted.entries)
		add_lines(&work->lines, statistics, all / traced);
}
