#include "instrument/estimate.h"

#include <math.h>

// New code misses every cache and predictor when it first runs, and its memory must be freed at exit. That
// adds this share to the time spent translating, as measured on the start-up of Perl, Python, Node and gcc.
#define TRANSLATING_AFTERMATH 0.24

// What an inserted instruction costs, in issue slots; fitted to call-heavy programs.
#define INSERTED_SLOTS 1.1
// And where the core has to fetch and predict it afresh; fitted to the start-up of interpreters and
// compilers.
#define LUKEWARM_SLOTS 10
// The time that one timer sample stands for, at most.
#define SAMPLE_SECONDS 0.002

// How wrong each correction to the time may be, as a share of the correction.
#define TRANSLATING_DOUBT 0.2
#define SIMULATING_DOUBT 0.1
#define INSERTED_DOUBT 0.8
#define MAX_INSERTED_DOUBT 0.19 // of the whole
#define TRACED_DOUBT 0.15
// And the run as a whole: rlprof's presence moves code, data and the scheduler's decisions.
#define TIME_DOUBT 0.06

#define BYTES_DOUBT 0.015
#define STANDARD_ERRORS 2.0

static void estimate_flops(struct counts *counts, const struct work *work)
{
	double total = 0;
	for (int precision = 0; precision < PRECISION_COUNT; precision++) {
		counts->flops_by_precision[precision] = 0;
		for (int width = 0; width < WIDTH_COUNT; width++) {
			counts->flops_by_width[precision][width] = 0;
			for (int operation = 0; operation < OPERATION_COUNT; operation++) {
				double flops = fmax(work->flops[flop_kind(precision, width, operation)], 0);
				counts->flops_by_operation[precision][width][operation] = flops;
				counts->flops_by_width[precision][width] += flops;
				counts->flops_by_precision[precision] += flops;
				total += flops;
			}
		}
	}
	counts->flops = exactly(total);
}

// Inserted instructions take issue slots, and so cost a fixed time each; but never more than their share of
// all instructions. Timer samples cannot tell: they pile up after mispredicted branches and cache misses.
static double native_share(double seconds, double instructions, double inserted, double lukewarm,
			   const struct run_facts *facts)
{
	if (seconds <= 0 || inserted <= 0)
		return 1;
	double slots = INSERTED_SLOTS * (inserted - lukewarm) + LUKEWARM_SLOTS * lukewarm;
	double by_time = 1 - slots * facts->issue_slot_seconds / seconds;
	return fmax(by_time, fmax(instructions, 0) / (fmax(instructions, 0) + inserted));
}

// The thread-time that the runs of each version take without rlprof.
static void native_seconds(double seconds[VERSION_COUNT], const struct block_time *time,
			   const struct run_facts *facts)
{
	double fast = time->sampled[VERSION_FAST],
	       traced = time->sampled[VERSION_TRACED] - time->repriced_sampled;
	double fast_share = native_share(fast, time->instructions[VERSION_FAST], time->inserted[VERSION_FAST],
					 time->lukewarm_inserted, facts);
	if (time->crowded > 0)
		fast_share *= 1 - time->crowded / fast;
	double traced_share = native_share(traced, time->instructions[VERSION_TRACED],
					   time->inserted[VERSION_TRACED], 0, facts);
	seconds[VERSION_FAST] = fast * fast_share;
	seconds[VERSION_TRACED] = traced * traced_share + time->repriced * fast_share;
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 1;
}

static void estimate_total_time(struct counts *counts, const struct block_time *time, struct run_facts *facts)
{
	const double *wall = facts->timeline->wall;
	double native[VERSION_COUNT];
	native_seconds(native, time, facts);
	double fast = wall[ACTIVITY_FAST] * ratio(native[VERSION_FAST], time->sampled[VERSION_FAST]);
	double traced = wall[ACTIVITY_TRACED] * ratio(native[VERSION_TRACED], time->sampled[VERSION_TRACED]);
	double inserted = wall[ACTIVITY_FAST] - fast, translating = wall[ACTIVITY_TRANSLATING];
	double other = facts->wall_seconds - wall[ACTIVITY_FAST] - wall[ACTIVITY_TRACED] -
		       wall[ACTIVITY_SIMULATING] - translating;
	double uncorrected = fast + traced + fmax(other, 0);
	double seconds = fmax(uncorrected - TRANSLATING_AFTERMATH * translating, uncorrected / 4);

	double busy_doubt = hypot(hypot(TIME_DOUBT * (fast + traced), TRACED_DOUBT * traced),
				  fmin(INSERTED_DOUBT * inserted, MAX_INSERTED_DOUBT * fast));
	double doubt =
		busy_doubt + TRANSLATING_DOUBT * translating + SIMULATING_DOUBT * wall[ACTIVITY_SIMULATING];
	// Time spent waiting for a CPU may be the doing of other programs, or of rlprof itself.
	double waited = fmax(fast + traced - native[VERSION_FAST] - native[VERSION_TRACED], 0);
	counts->seconds =
		(struct estimate){seconds, fmax(seconds - doubt - waited, seconds / 5), seconds + doubt};
	facts->working_factor = ratio(seconds, uncorrected);
	facts->wall_factor = ratio(fast + traced, native[VERSION_FAST] + native[VERSION_TRACED]);
	facts->relative_doubt = ratio(counts->seconds.high - counts->seconds.low, 2 * seconds);
	counts->working_seconds = (native[VERSION_FAST] + native[VERSION_TRACED]) * facts->working_factor;
}

static void estimate_part_time(struct counts *counts, const struct block_time *time,
			       const struct run_facts *facts)
{
	double native[VERSION_COUNT];
	native_seconds(native, time, facts);
	counts->working_seconds = (native[VERSION_FAST] + native[VERSION_TRACED]) * facts->working_factor;
	double seconds = counts->working_seconds * facts->wall_factor;
	double noise = STANDARD_ERRORS * sqrt((counts->working_seconds + SAMPLE_SECONDS) * SAMPLE_SECONDS) *
		       facts->wall_factor;
	double doubt = hypot(noise, facts->relative_doubt * seconds);
	counts->seconds = (struct estimate){seconds, fmax(seconds - doubt, 0), seconds + doubt};
}

static double both(const double lines[DIRECTION_COUNT])
{
	return lines[DIRECTION_READ] + lines[DIRECTION_WRITTEN];
}

// The data fits if the model hardly ever evicted, and either there is little of it or windows kept meeting
// lines that they had met before. Then each line is fetched once.
static void judge_misses(const struct work *work, struct run_facts *facts)
{
	const struct block_lines *lines = &work->lines;
	double first_seen = fmax(lines->seen_empty[DIRECTION_READ], lines->seen_empty[DIRECTION_WRITTEN]);
	double scaled = fmax(lines->empty[DIRECTION_READ], lines->empty[DIRECTION_WRITTEN]);
	double once = fmin(facts->footprint_bytes, facts->last_cache_bytes) / facts->line_bytes;
	facts->data_fits = lines->seen_evicting < both(lines->seen_empty) / 4 &&
			   (facts->footprint_bytes <= facts->last_cache_bytes ||
			    facts->recaptured_lines >= first_seen / 2);
	facts->empty_share = facts->data_fits ? fmin(ratio(fmax(once, first_seen), scaled), 1) : 1;
	// Code that no window saw is taken to miss as often as the rest, up to twice its own bytes.
	double cached_bytes = work->loaded + work->stored - work->nontemporal;
	double missed_bytes =
		(both(lines->dram) + both(lines->empty) + both(lines->stale)) * facts->line_bytes;
	facts->untraced_factor =
		1 +
		work->untraced_bytes / fmax(fmax(cached_bytes - work->untraced_bytes, missed_bytes / 2), 1);
}

static struct traffic traffic_of(const double lines[DIRECTION_COUNT], double line_bytes)
{
	return (struct traffic){lines[DIRECTION_READ] * line_bytes, lines[DIRECTION_WRITTEN] * line_bytes};
}

// What DRAM serves passes every level above it.
static struct traffic at_least(struct traffic traffic, struct traffic below)
{
	return (struct traffic){fmax(traffic.read, below.read), fmax(traffic.written, below.written)};
}

static void estimate_traffic(struct counts *counts, const struct work *work, const struct run_facts *facts)
{
	const struct block_lines *lines = &work->lines;
	double line_bytes = facts->line_bytes * facts->untraced_factor;
	double near_line_bytes = facts->near_line_bytes * facts->untraced_factor;
	double stale = facts->data_fits ? 0 : 1, dram_lines[DIRECTION_COUNT];
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		dram_lines[direction] = lines->dram[direction] +
					facts->empty_share * lines->empty[direction] +
					stale * lines->stale[direction];

	struct traffic dram = traffic_of(dram_lines, line_bytes);
	dram.written += work->nontemporal;
	struct traffic l3 = at_least(traffic_of(lines->l3, near_line_bytes), dram);
	counts->nontemporal_bytes = fmax(work->nontemporal, dram.written - dram.read);
	counts->traffic[LEVEL_DRAM] = dram;
	counts->traffic[LEVEL_L3] = facts->has_third_level ? l3 : (struct traffic){NAN, NAN};
	counts->traffic[LEVEL_L2] = at_least(traffic_of(lines->l2, near_line_bytes), l3);
	counts->traffic[LEVEL_L1] = (struct traffic){work->loaded, work->stored};

	double value = dram.read + dram.written;
	double noise =
		STANDARD_ERRORS * sqrt(lines->dram_variance + both(dram_lines) + 1) * facts->line_bytes +
		BYTES_DOUBT * value;
	double least = (both(lines->dram) + both(lines->seen_empty)) * facts->line_bytes + work->nontemporal;
	// A store that misses moves its line twice.
	double most = value + 2 * work->untraced_bytes + (1 - stale) * both(lines->stale) * facts->line_bytes;
	counts->dram_bytes = (struct estimate){value, fmax(fmin(least, value) - noise, 0), most + noise};
}

void estimate_total(struct counts *counts, const struct work *work, struct run_facts *facts)
{
	judge_misses(work, facts);
	estimate_flops(counts, work);
	estimate_traffic(counts, work, facts);
	estimate_total_time(counts, &work->time, facts);
}

void estimate_part(struct counts *counts, const struct work *work, const struct run_facts *facts)
{
	estimate_flops(counts, work);
	estimate_traffic(counts, work, facts);
	estimate_part_time(counts, &work->time, facts);
}
