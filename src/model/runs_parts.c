#include "model/runs_parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/part_identity.h"
#include "model/rescale.h"
#include "model/runs.h"
#include "model/stacks.h"
#include "util/util.h"

static double left_over(double total, double listed)
{
	return total < listed ? 0 : total - listed;
}

// The traffic of the functions that are not listed is the total's less that of those that are.
static void take_unlisted_traffic(struct parts *functions, const struct counts *total)
{
	struct counts listed, *other = NULL;
	counts_zero(&listed);
	for (size_t i = 0; i < functions->count; i++) {
		if (strcmp(functions->items[i].name, OTHER_FUNCTIONS) == 0)
			other = &functions->items[i].point.counts;
		else
			counts_add(&listed, &functions->items[i].point.counts);
	}
	if (!other)
		return;
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		other->traffic[level] = (struct traffic){
			left_over(total->traffic[level].read, listed.traffic[level].read),
			left_over(total->traffic[level].written, listed.traffic[level].written)};
	other->nontemporal_bytes = left_over(total->nontemporal_bytes, listed.nontemporal_bytes);
	double bytes = left_over(total->dram_bytes.value, listed.dram_bytes.value);
	other->dram_bytes = (struct estimate){bytes, fmin(bytes, other->dram_bytes.low),
					      fmax(bytes, other->dram_bytes.high)};
}

// `counterparts` has a list for each run, in which the part has the place `index`.
static void take_median(struct part *part, enum rescaled what, const struct part **const counterparts[],
			size_t runs, size_t index)
{
	struct estimate *samples = xcalloc(runs, sizeof(*samples));
	for (size_t run = 0; run < runs; run++) {
		const struct part *same = counterparts[run][index];
		samples[run] = same ? counts_estimate(&same->point.counts, what) : exactly(NAN);
	}
	// The median is unknown for a function that some runs did not list, which is too small to matter.
	struct estimate median = runs_median(samples, runs);
	if (!isnan(median.value) && counts_estimate(&part->point.counts, what).value > 0)
		part_rescale(part, what, median);
	free(samples);
}

static const struct parts *parts_of_kind(const struct measurement *run, enum part_kind kind)
{
	if (kind == PART_CALLER || kind == PART_LINE)
		return kind == PART_CALLER ? &run->callers : &run->lines;
	return kind == PART_FUNCTION ? &run->functions : &run->regions;
}

static void take_medians(struct parts *parts, enum part_kind kind, const struct measurement *runs,
			 size_t count)
{
	const struct part ***counterparts = xcalloc(count, sizeof(*counterparts));
	for (size_t run = 0; run < count; run++)
		counterparts[run] = parts_counterparts(parts, parts_of_kind(&runs[run], kind), kind);
	for (size_t i = 0; i < parts->count; i++) {
		take_median(&parts->items[i], RESCALE_TIME, counterparts, count, i);
		take_median(&parts->items[i], RESCALE_DRAM, counterparts, count, i);
	}
	for (size_t run = 0; run < count; run++)
		free(counterparts[run]);
	free(counterparts);
}

void parts_take_medians(struct measurement *chosen, const struct measurement *runs, size_t count)
{
	take_medians(&chosen->functions, PART_FUNCTION, runs, count);
	take_medians(&chosen->callers, PART_CALLER, runs, count);
	take_medians(&chosen->lines, PART_LINE, runs, count);
	take_medians(&chosen->regions, PART_REGION, runs, count);
	take_unlisted_traffic(&chosen->functions, &chosen->total);
}

// NOLINTNEXTLINE(misc-no-recursion): loops have no loops
static void take_work(struct parts *parts, const struct parts *source, enum part_kind kind)
{
	const struct part **counterparts = parts_counterparts(parts, source, kind);
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];
		// The runs may have folded different functions into OTHER_FUNCTIONS.
		if (!counterparts[i] || (kind == PART_FUNCTION && strcmp(part->name, OTHER_FUNCTIONS) == 0))
			continue;
		struct counts own = part->point.counts;
		part->point.counts = counterparts[i]->point.counts;
		part->point.counts.seconds = own.seconds;
		part->point.counts.working_seconds = own.working_seconds;
		part->point.counts.causes = own.causes;
		take_work(&part->loops, &counterparts[i]->loops, PART_LOOP);
	}
	free(counterparts);
}

void parts_take_work(struct measurement *run, const struct measurement *source)
{
	take_work(&run->functions, &source->functions, PART_FUNCTION);
	take_work(&run->callers, &source->callers, PART_CALLER);
	take_work(&run->lines, &source->lines, PART_LINE);
	take_work(&run->regions, &source->regions, PART_REGION);
	take_unlisted_traffic(&run->functions, &source->total);
}

static void correct_times(struct parts *parts, struct estimate whole, double seconds)
{
	for (struct part *part = parts->items; part < parts->items + parts->count; part++)
		part_rescale(part, RESCALE_TIME,
			     estimate_corrected(part->point.counts.seconds, whole, seconds));
}

void callers_take_time(struct measurement *run, struct estimate functions_before, double functions_after)
{
	correct_times(&run->callers, functions_before, functions_after);
	correct_times(&run->lines, functions_before, functions_after);
	stacks_scale(&run->stacks, WEIGHT_SECONDS, rescale_factor(functions_before.value, functions_after));
}

void regions_take_time(struct measurement *run, const struct measurement *timed)
{
	const struct part **counterparts = parts_counterparts(&run->regions, &timed->regions, PART_REGION);
	for (size_t i = 0; i < run->regions.count; i++) {
		struct part *region = &run->regions.items[i];
		struct estimate seconds =
			counterparts[i] ? counterparts[i]->point.counts.seconds
					: estimate_corrected(region->point.counts.seconds, run->total.seconds,
							     timed->total.seconds.value);
		part_rescale(region, RESCALE_TIME, seconds);
	}
	free(counterparts);
}
