#include "model/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/arithmetic.h"
#include "model/array_list.h"
#include "model/rescale.h"
#include "model/runs_parts.h"
#include "util/util.h"

// How far two runs of the same work may be apart: a share of the larger, plus an amount for start-up code.
struct tolerance {
	double share, amount;
};
static const struct tolerance flop_tolerance = {0.005, 1e3};
static const struct tolerance int_op_tolerance = {0.005, 1e5};
static const struct tolerance core_byte_tolerance = {0.02, 1e6};
static const struct tolerance dram_byte_tolerance = {0.15, 1e7};
static const struct tolerance time_tolerance = {0.5, 0.02};

// With fewer flops than this to a core byte, the flops say little about how much work was done.
static const double least_telling_intensity = 1e-3;

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

static double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// How many samples can be dropped from each end of the sorted list while the true median still lies beyond
// that end with a chance of at most 5%. The number of samples below the median is binomial, with p = 1/2.
static size_t droppable_samples(size_t count)
{
	double n = (double)count, chance = 0;
	for (size_t below = 0;; below++) {
		double k = (double)below;
		chance += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * M_LN2);
		if (chance > 0.05)
			return below ? below - 1 : 0;
	}
}

struct estimate runs_median(const struct estimate *samples, size_t count)
{
	// The extremes of fewer than five samples enclose the true median too seldom. The range is then
	// median +- k * (max - min), where these values of k give Student's 90% interval.
	static const double spreads_for_few[] = {0, 0, 3.2, 1.0, 0.6};

	double *values = xcalloc(3 * count, sizeof(double)), *lows = values + count, *highs = lows + count;
	bool known = true;
	for (size_t i = 0; i < count; i++) {
		values[i] = samples[i].value;
		lows[i] = samples[i].low;
		highs[i] = samples[i].high;
		known &= !isnan(values[i]);
	}
	struct estimate median = exactly(NAN);
	if (known) {
		median.value = sort_for_median(values, count);
		size_t dropped = droppable_samples(count);
		double low = values[dropped], high = values[count - 1 - dropped];
		double margin =
			count < ARRAY_LENGTH(spreads_for_few) ? spreads_for_few[count] * (high - low) : 0;
		median.low =
			fmin(fmin(low, fmax(median.value - margin, low / 2)), sort_for_median(lows, count));
		median.high = fmax(fmax(high, median.value + margin), sort_for_median(highs, count));
	}
	free(values);
	return median;
}

// Unknown values are not apart.
static bool apart(struct estimate a, struct estimate b, struct tolerance tolerance)
{
	double gap = fmax(a.low - b.high, b.low - a.high);
	return gap > tolerance.share * fmax(a.low, b.low) + tolerance.amount;
}

// Integer operations measure the work only where they are its main arithmetic.
static struct estimate operations_of(const struct counts *counts)
{
	return arithmetic_of(counts) == ARITHMETIC_INT ? exactly(counts->int_ops) : counts->flops;
}

bool runs_did_same_work(const struct counts *a, const struct counts *b)
{
	if (apart(a->flops, b->flops, flop_tolerance))
		return false;
	bool has_integer_work = arithmetic_of(a) == ARITHMETIC_INT || arithmetic_of(b) == ARITHMETIC_INT;
	if (has_integer_work && apart(exactly(a->int_ops), exactly(b->int_ops), int_op_tolerance))
		return false;
	if (!apart(exactly(counts_bytes(a, LEVEL_L1)), exactly(counts_bytes(b, LEVEL_L1)),
		   core_byte_tolerance))
		return true;
	// Threads that spin at a barrier load more the longer they wait, but add no flops and no DRAM
	// traffic.
	return operations_of(a).value >
		       least_telling_intensity * fmin(counts_bytes(a, LEVEL_L1), counts_bytes(b, LEVEL_L1)) &&
	       !apart(a->dram_bytes, b->dram_bytes, dram_byte_tolerance);
}

static struct estimate seconds_of(const struct counts *counts)
{
	return counts->seconds;
}

static struct estimate flops_of(const struct counts *counts)
{
	return counts->flops;
}

static struct estimate dram_bytes_of(const struct counts *counts)
{
	return counts->dram_bytes;
}

static struct estimate speed_of(const struct counts *counts)
{
	double work = operations_of(counts).value > 0 ? operations_of(counts).value
						      : counts_bytes(counts, LEVEL_L1);
	return exactly(work / counts->seconds.value);
}

// Also finds the run that is nearest to the median.
static struct estimate median_by(struct estimate (*metric)(const struct counts *), struct measurement *runs,
				 size_t count, struct measurement **nearest)
{
	struct estimate *samples = xcalloc(count, sizeof(*samples));
	for (size_t i = 0; i < count; i++)
		samples[i] = metric(&runs[i].total);
	struct estimate median = runs_median(samples, count);
	size_t best = 0;
	for (size_t i = 1; i < count; i++)
		if (fabs(samples[i].value - median.value) < fabs(samples[best].value - median.value))
			best = i;
	free(samples);
	*nearest = &runs[best];
	return median;
}

// Gives the run a better-known time. `functions` is the sum of its functions as they were measured.
static void set_seconds(struct measurement *run, struct estimate seconds, const struct counts *functions)
{
	double wall_factor = rescale_factor(run->total.seconds.value, seconds.value);
	run->total.seconds = seconds;
	run->idle_seconds *= wall_factor;
	callers_take_time(run, parts_sum(&run->functions).seconds, functions->seconds.value * wall_factor);
	parts_fit_time(&run->functions, functions->seconds.value * wall_factor);
	// Thread-time scales as the functions' did, and not as wall time: a second of serial start-up is less
	// thread-time than a second of a parallel kernel.
	double work_factor = functions->working_seconds > 0
				     ? rescale_factor(functions->working_seconds,
						      parts_sum(&run->functions).working_seconds)
				     : wall_factor;
	run->total.working_seconds *= work_factor;
	run->user_seconds *= work_factor;
	run->system_seconds *= work_factor;
	for (size_t i = 0; i < run->thread_count; i++)
		run->threads[i].busy_seconds *= work_factor;
}

// The split into reads and writes is that of `source`.
static void set_dram(struct counts *counts, struct estimate bytes, const struct counts *source)
{
	counts->dram_bytes = source->dram_bytes;
	counts->traffic[LEVEL_DRAM] = source->traffic[LEVEL_DRAM];
	counts->nontemporal_bytes = source->nontemporal_bytes;
	counts_rescale(counts, RESCALE_DRAM, bytes);
}

static void take_median_of_counters(struct measurement *chosen, const struct measurement *runs, size_t count)
{
	struct estimate *samples = xcalloc(count, sizeof(*samples));
	for (size_t i = 0; i < count; i++)
		samples[i] = runs[i].joint.measured.dram_bytes;
	counts_rescale(&chosen->joint.measured, RESCALE_DRAM, runs_median(samples, count));
	free(samples);
}

static bool has_note_like(const struct note *notes, size_t count, const struct note *note)
{
	char *wanted = note_kind(note);
	bool found = false;
	for (size_t i = 0; i < count && !found; i++) {
		char *kind = note_kind(&notes[i]);
		found = strcmp(kind, wanted) == 0;
		free(kind);
	}
	free(wanted);
	return found;
}

static void add_new_notes(struct notes *notes, const struct notes *others)
{
	size_t own_count = notes->count;
	for (size_t i = 0; i < others->count; i++)
		if (!has_note_like(notes->items, own_count, &others->items[i]))
			notes_add(notes, others->items[i]);
}

// A run that takes figures from an incomplete run becomes incomplete too, and gets its notes.
static void inherit_gap(struct measurement *run, const struct measurement *other)
{
	if (other->incomplete && !run->incomplete) {
		run->incomplete = true;
		add_new_notes(&run->notes, &other->notes);
	}
}

bool runs_all_did_same_work(const struct measurement *runs, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (!runs_did_same_work(&runs[0].total, &runs[i].total))
			return false;
	return true;
}

struct measurement *runs_combine(struct measurement *runs, size_t count)
{
	struct measurement *chosen, *of_median_bytes, *unused;
	if (!runs_all_did_same_work(runs, count)) {
		median_by(speed_of, runs, count, &chosen);
		notes_add(&chosen->notes,
			  (struct note){.code = NOTE_RUNS_DIFFER, .numbers = {(double)count}});
		return chosen;
	}
	struct estimate seconds = median_by(seconds_of, runs, count, &chosen);
	struct estimate bytes = median_by(dram_bytes_of, runs, count, &of_median_bytes);
	struct estimate flops = median_by(flops_of, runs, count, &unused);
	arrays_scale(&chosen->arrays, rescale_factor(chosen->total.dram_bytes.value, bytes.value));
	set_dram(&chosen->total, bytes, &of_median_bytes->total);
	take_median_of_counters(chosen, runs, count);
	struct counts functions = parts_sum(&chosen->functions);
	parts_take_medians(chosen, runs, count);
	set_seconds(chosen, seconds, &functions);
	// Only the range widens. The count stays, since the functions add up to it.
	chosen->total.flops.low = fmin(flops.low, chosen->total.flops.low);
	chosen->total.flops.high = fmax(flops.high, chosen->total.flops.high);
	for (size_t i = 0; i < count; i++)
		inherit_gap(chosen, &runs[i]);
	return chosen;
}

bool runs_make_exact(struct measurement *sampled, const struct measurement *traced,
		     const struct measurement *untouched)
{
	struct estimate seconds = untouched->total.seconds;
	if (!runs_did_same_work(&sampled->total, &traced->total)) {
		notes_add_code(&sampled->notes, NOTE_EXACT_WORK_DIFFERS);
		return false;
	}
	if (apart(exactly(seconds.value), sampled->total.seconds, time_tolerance)) {
		notes_add(&sampled->notes,
			  (struct note){.code = NOTE_EXACT_TIME_DIFFERS, .numbers = {seconds.value}});
		return false;
	}
	regions_take_time(sampled, untouched);
	struct counts functions = parts_sum(&sampled->functions);
	set_seconds(sampled, seconds, &functions);
	double working_seconds = sampled->total.working_seconds;
	struct causes causes = sampled->total.causes;
	sampled->total = traced->total;
	sampled->total.causes = causes;
	sampled->total.seconds = seconds;
	sampled->total.working_seconds = working_seconds;
	sampled->user_seconds = untouched->user_seconds;
	sampled->system_seconds = untouched->system_seconds;
	sampled->page_faults = untouched->page_faults;
	// The counters of the untouched runs saw none of the translator's traffic.
	sampled->joint = untouched->joint;
	parts_take_work(sampled, traced);
	arrays_release(&sampled->arrays);
	arrays_add_all(&sampled->arrays, &traced->arrays);
	inherit_gap(sampled, traced);
	return true;
}
