#include "instrument/estimate.h"

#include <math.h>

// New code misses every cache and predictor when it first runs, and its memory must be freed at exit. That
// adds this share to the time spent translating, as measured on the start-up of true(1) and Python.
#define TRANSLATING_AFTERMATH 0.15

// How wrong each correction to the time may be, as a share of the correction.
#define TRANSLATING_DOUBT 0.15
#define SIMULATING_DOUBT 0.1
#define INSERTED_DOUBT_LOW 1.0
#define INSERTED_DOUBT_HIGH 0.6
#define TRACED_DOUBT 0.15
// And the run as a whole: rlprof's presence moves code, data and the scheduler's decisions.
#define TIME_DOUBT 0.04

#define BYTES_DOUBT 0.03
#define STANDARD_ERRORS 2.0

void estimate_flops(struct counts *counts, const struct work *work)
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

static double native_share(const struct block_time *time, enum version version)
{
	return time->sampled[version] > 0 ? time->native[version] / time->sampled[version] : 1;
}

void estimate_time(struct counts *counts, const struct work *work, const struct run_facts *facts)
{
	const double *wall = facts->timeline->wall;
	double fast_share = native_share(&work->time, VERSION_FAST),
	       traced_share = native_share(&work->time, VERSION_TRACED);
	double inserted = wall[ACTIVITY_FAST] * (1 - fast_share),
	       traced = wall[ACTIVITY_TRACED] * traced_share;
	double busy = wall[ACTIVITY_FAST] - inserted + traced;
	double other = facts->wall_seconds - wall[ACTIVITY_FAST] - wall[ACTIVITY_TRACED] -
		       wall[ACTIVITY_SIMULATING] - wall[ACTIVITY_TRANSLATING];
	double uncorrected = busy + fmax(other, 0);
	double seconds =
		fmax(uncorrected - TRANSLATING_AFTERMATH * wall[ACTIVITY_TRANSLATING], uncorrected / 3);

	double doubt = TIME_DOUBT * busy + TRACED_DOUBT * traced +
		       TRANSLATING_DOUBT * wall[ACTIVITY_TRANSLATING] +
		       SIMULATING_DOUBT * wall[ACTIVITY_SIMULATING];
	counts->seconds =
		(struct estimate){seconds, fmax(seconds - doubt - INSERTED_DOUBT_LOW * inserted, seconds / 5),
				  seconds + doubt + INSERTED_DOUBT_HIGH * inserted};
	counts->working_seconds =
		(work->time.native[VERSION_FAST] + work->time.native[VERSION_TRACED]) * seconds / uncorrected;
}

static double both(const double lines[DIRECTION_COUNT])
{
	return lines[DIRECTION_READ] + lines[DIRECTION_WRITTEN];
}

// The data fits if the model hardly ever evicted, and either there is little of it or windows kept meeting
// lines that they had met before.
static bool data_fits(const struct block_lines *lines, const struct run_facts *facts)
{
	double first_seen = lines->seen_empty[DIRECTION_READ];
	return lines->seen_evicting < first_seen / 4 && (facts->footprint_bytes <= facts->last_cache_bytes ||
							 facts->recaptured_lines >= first_seen / 2);
}

// How much of the scaled-up misses into empty ways is real. If the data fits, each line is fetched once.
static double empty_share(const struct block_lines *lines, const struct run_facts *facts)
{
	double once = fmin(facts->footprint_bytes, facts->last_cache_bytes) / facts->line_bytes;
	double scaled = lines->empty[DIRECTION_READ];
	return data_fits(lines, facts) && scaled > 0
		       ? fmin(fmax(once, lines->seen_empty[DIRECTION_READ]) / scaled, 1)
		       : 1;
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

void estimate_traffic(struct counts *counts, const struct work *work, const struct run_facts *facts)
{
	const struct block_lines *lines = &work->lines;
	// Code that no window saw is taken to miss as often as the rest.
	double traced_bytes = work->loaded + work->stored - work->nontemporal - work->untraced_bytes;
	double line_bytes =
		facts->line_bytes * (traced_bytes > 0 ? 1 + work->untraced_bytes / traced_bytes : 1);
	double empty = empty_share(lines, facts), stale = data_fits(lines, facts) ? 0 : 1,
	       dram_lines[DIRECTION_COUNT];
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		dram_lines[direction] = lines->dram[direction] + empty * lines->empty[direction] +
					stale * lines->stale[direction];

	struct traffic dram = traffic_of(dram_lines, line_bytes);
	dram.written += work->nontemporal;
	struct traffic l3 = at_least(traffic_of(lines->l3, line_bytes), dram);
	counts->nontemporal_bytes = work->nontemporal;
	counts->traffic[LEVEL_DRAM] = dram;
	counts->traffic[LEVEL_L3] = facts->has_third_level ? l3 : (struct traffic){NAN, NAN};
	counts->traffic[LEVEL_L2] = at_least(traffic_of(lines->l2, line_bytes), l3);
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
