#include "model/runs_parts.h"

#include <stdlib.h>
#include <string.h>

#include "model/parts.h"
#include "model/runs.h"
#include "util/util.h"

static double ratio(double new, double old)
{
	return old > 0 && new >= 0 ? new / old : 1;
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_namesake(const struct part *a, const struct part *b)
{
	bool is_unnamed_loop = a->address >= 0 && a->line < 0;
	return is_same_text(a->name, b->name) && is_same_text(a->module, b->module) &&
	       (is_unnamed_loop ? a->address == b->address : !(a->address >= 0) || a->line == b->line);
}

// Runs list their parts in much the same order, so the search starts where the last one ended.
static const struct part *find_namesake(const struct parts *parts, const struct part *part, size_t *cursor)
{
	for (size_t step = 0; step < parts->count; step++) {
		size_t index = (*cursor + step) % parts->count;
		if (is_namesake(part, &parts->items[index])) {
			*cursor = index;
			return &parts->items[index];
		}
	}
	return NULL;
}

// Index 0 is the part's own, and the others are those of its loops.
static struct counts *counts_within(struct part *part, size_t index)
{
	return &(index ? &part->loops.items[index - 1] : part)->point.counts;
}

static void scale_time(struct part *part, double factor)
{
	for (size_t i = 0; i <= part->loops.count; i++) {
		struct counts *counts = counts_within(part, i);
		counts->seconds = estimate_scaled(counts->seconds, factor);
		counts->working_seconds *= factor;
	}
}

static void scale_traffic(struct part *part, enum level level, double factor)
{
	for (size_t i = 0; i <= part->loops.count; i++) {
		struct counts *counts = counts_within(part, i);
		counts->traffic[level].read *= factor;
		counts->traffic[level].written *= factor;
		if (level == LEVEL_DRAM) {
			double high = counts->dram_bytes.high;
			counts->dram_bytes = estimate_scaled(counts->dram_bytes, factor);
			counts->dram_bytes.high = factor > 0 ? counts->dram_bytes.high : high;
			counts->nontemporal_bytes *= factor;
		}
	}
}

static const struct parts *list_of(const struct measurement *run, enum part_kind kind)
{
	return kind == PART_FUNCTION ? &run->functions : &run->regions;
}

static void take_medians(struct parts *parts, enum part_kind kind, const struct measurement *runs,
			 size_t count)
{
	struct estimate *seconds = xcalloc(count, sizeof(*seconds)), *bytes = xcalloc(count, sizeof(*bytes));
	size_t *cursors = xcalloc(count, sizeof(*cursors));
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];
		size_t found = 0;
		for (size_t run = 0; run < count; run++) {
			const struct part *namesake =
				find_namesake(list_of(&runs[run], kind), part, &cursors[run]);
			if (namesake) {
				seconds[found] = namesake->point.counts.seconds;
				bytes[found++] = namesake->point.counts.dram_bytes;
			}
		}
		// A function that some runs did not list is too small for its median to matter.
		if (found < count)
			continue;
		struct estimate median_seconds = runs_median(seconds, count),
				median_bytes = runs_median(bytes, count);
		struct counts *counts = &part->point.counts;
		if (counts->seconds.value > 0) {
			scale_time(part, ratio(median_seconds.value, counts->seconds.value));
			counts->seconds = median_seconds;
		}
		if (counts->dram_bytes.value > 0 && median_bytes.value >= 0) {
			scale_traffic(part, LEVEL_DRAM, ratio(median_bytes.value, counts->dram_bytes.value));
			counts->dram_bytes = median_bytes;
		}
	}
	free(cursors);
	free(bytes);
	free(seconds);
}

static struct counts sum_of(const struct parts *parts)
{
	struct counts sum;
	counts_zero(&sum);
	for (size_t i = 0; i < parts->count; i++)
		counts_add(&sum, &parts->items[i].point.counts);
	return sum;
}

void parts_take_medians(struct measurement *chosen, const struct measurement *runs, size_t count)
{
	double seconds = sum_of(&chosen->functions).seconds.value;
	take_medians(&chosen->functions, PART_FUNCTION, runs, count);
	take_medians(&chosen->regions, PART_REGION, runs, count);
	double factor = ratio(seconds, sum_of(&chosen->functions).seconds.value);
	for (size_t i = 0; i < chosen->functions.count; i++)
		scale_time(&chosen->functions.items[i], factor);
}

// NOLINTNEXTLINE(misc-no-recursion): loops have no loops
static void take_work(struct parts *parts, const struct parts *source)
{
	size_t cursor = 0;
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];
		const struct part *namesake = find_namesake(source, part, &cursor);
		// The runs may have folded different functions into this one.
		if (!namesake || is_same_text(part->name, OTHER_FUNCTIONS))
			continue;
		struct counts own = part->point.counts;
		part->point.counts = namesake->point.counts;
		part->point.counts.seconds = own.seconds;
		part->point.counts.working_seconds = own.working_seconds;
		take_work(&part->loops, &namesake->loops);
	}
}

void parts_take_work(struct measurement *run, const struct measurement *source)
{
	take_work(&run->functions, &source->functions);
	take_work(&run->regions, &source->regions);
}

void functions_scale_time(struct measurement *run, double factor)
{
	for (size_t i = 0; i < run->functions.count; i++)
		scale_time(&run->functions.items[i], factor);
	for (size_t i = 0; i < run->thread_count; i++)
		run->threads[i].busy_seconds *= factor;
}

void regions_take_time(struct measurement *run, const struct measurement *timed, double factor)
{
	size_t cursor = 0;
	for (size_t i = 0; i < run->regions.count; i++) {
		struct part *region = &run->regions.items[i];
		const struct part *namesake = find_namesake(&timed->regions, region, &cursor);
		struct estimate *seconds = &region->point.counts.seconds;
		scale_time(region,
			   namesake ? ratio(namesake->point.counts.seconds.value, seconds->value) : factor);
		if (namesake)
			*seconds = namesake->point.counts.seconds;
	}
}

void functions_fit_traffic(struct measurement *run)
{
	struct counts sum = sum_of(&run->functions);
	for (enum level level = 0; level < LEVEL_COUNT; level++) {
		struct traffic total = run->total.traffic[level], parts = sum.traffic[level];
		double factor = ratio(total.read + total.written, parts.read + parts.written);
		for (size_t i = 0; i < run->functions.count; i++)
			scale_traffic(&run->functions.items[i], level, factor);
	}
}
