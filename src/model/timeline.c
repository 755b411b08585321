#include "model/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/joint.h"
#include "model/rescale.h"
#include "util/util.h"

static double seconds_of(const struct part *step)
{
	return fmax(step->point.counts.seconds.value, 0);
}

// Scales the steps' DRAM bytes, and rounds them so that saving does not change them. Each rounding error is
// carried into the next step, which keeps the sum.
static void fit_dram(struct parts *timeline, double factor)
{
	double exact = 0, rounded = 0;
	for (struct part *step = timeline->items; step < timeline->items + timeline->count; step++) {
		struct estimate bytes = estimate_scaled(step->point.counts.dram_bytes, factor);
		if (isnan(bytes.value))
			continue;
		exact += bytes.value;
		bytes.value = round(exact) - rounded;
		rounded += bytes.value;
		bytes = (struct estimate){bytes.value, fmin(bytes.low, bytes.value),
					  fmax(bytes.high, bytes.value)};
		counts_rescale(&step->point.counts, RESCALE_DRAM, bytes);
		step->point.counts = counts_in_whole_bytes(step->point.counts);
	}
}

void timeline_fit(struct parts *timeline, const struct counts *total)
{
	struct counts sum = parts_sum(timeline);
	double factor = rescale_factor(sum.seconds.value, total->seconds.value), exact = 0;
	for (struct part *step = timeline->items; step < timeline->items + timeline->count; step++) {
		struct counts *counts = &step->point.counts;
		// In whole microseconds, the steps' starts are the same after the result is saved and read.
		struct estimate seconds = estimate_scaled(counts->seconds, factor);
		exact += seconds.value;
		double value = (round(1e6 * exact) - round(1e6 * (exact - seconds.value))) / 1e6;
		counts_rescale(counts, RESCALE_TIME,
			       (struct estimate){value, fmin(seconds.low, value), fmax(seconds.high, value)});
		memset(counts->causes.evidence, 0, sizeof(counts->causes.evidence));
		counts->causes.disassembly = NULL;
		if (isnan(total->dram_bytes.value))
			counts_forget_dram(counts);
	}
	fit_dram(timeline, rescale_factor(sum.dram_bytes.value, total->dram_bytes.value));
}

void timeline_pair(struct parts *timeline)
{
	struct parts paired = {0};
	for (size_t i = 0; i < timeline->count; i += 2) {
		struct part pair = timeline->items[i];
		if (i + 1 < timeline->count) {
			const struct part *second = &timeline->items[i + 1];
			if (second->name && (!pair.name || second->point.counts.working_seconds >
								   pair.point.counts.working_seconds))
				pair.name = second->name;
			counts_add(&pair.point.counts, &second->point.counts);
		}
		parts_add(&paired, pair.name)->point.counts = pair.point.counts;
	}
	parts_release(timeline);
	*timeline = paired;
}

// The share of each step that lies between the two times, for the caller to free.
static double *shares_within(const struct parts *timeline, double from, double to)
{
	double *shares = xcalloc(timeline->count, sizeof(*shares)), start = 0;
	for (size_t i = 0; i < timeline->count; i++) {
		double end = start + seconds_of(&timeline->items[i]);
		if (start >= from && start < to && end <= to)
			shares[i] = 1;
		else if (end > start)
			shares[i] = fmax(fmin(end, to) - fmax(start, from), 0) / (end - start);
		start = end;
	}
	return shares;
}

static void find_main_function(struct time_span *span, const struct parts *timeline, const double *shares)
{
	const struct part *steps = timeline->items;
	for (size_t i = 0; i < timeline->count; i++) {
		double seconds = 0;
		for (size_t j = i; shares[i] > 0 && steps[i].name && j < timeline->count; j++)
			if (shares[j] > 0 && steps[j].name && strcmp(steps[i].name, steps[j].name) == 0)
				seconds += shares[j] * seconds_of(&steps[j]);
		if (seconds > span->function_share * span->counts.seconds.value) {
			span->function = steps[i].name;
			span->function_share = seconds / span->counts.seconds.value;
		}
	}
}

struct time_span timeline_span(const struct parts *timeline, double from, double to)
{
	struct time_span span = {.from = from, .to = to};
	double *shares = shares_within(timeline, from, to);
	counts_zero(&span.counts);
	for (size_t i = 0; i < timeline->count; i++) {
		if (shares[i] == 0)
			continue;
		struct counts part = counts_share(&timeline->items[i].point.counts, shares[i]);
		counts_add(&span.counts, &part);
	}
	find_main_function(&span, timeline, shares);
	free(shares);
	return span;
}

// Steps have no evidence for their causes. If one function dominates the span, its evidence is used.
static void borrow_evidence(struct time_span *span, const struct parts *functions)
{
	static const double least_share = 0.9;
	for (size_t i = 0; span->function_share >= least_share && i < functions->count; i++)
		if (strcmp(functions->items[i].name, span->function) == 0) {
			const struct causes *own = &functions->items[i].point.counts.causes;
			memcpy(span->counts.causes.evidence, own->evidence, sizeof(own->evidence));
			memcpy(span->counts.causes.share_elsewhere, own->share_elsewhere,
			       sizeof(own->share_elsewhere));
			return;
		}
}

static struct parts cut_steps(const struct parts *timeline, double from, double to)
{
	struct parts cut = {0};
	double *shares = shares_within(timeline, from, to);
	for (size_t i = 0; i < timeline->count; i++)
		if (shares[i] > 0)
			parts_add(&cut, timeline->items[i].name)->point.counts =
				counts_share(&timeline->items[i].point.counts, shares[i]);
	free(shares);
	return cut;
}

void result_cut(struct result *result, double from, double to)
{
	struct time_span span = timeline_span(&result->timeline, from, to);
	borrow_evidence(&span, &result->functions);
	struct parts steps = cut_steps(&result->timeline, from, to);
	result_drop_parts(result);
	job_release(&result->job);
	joint_drop(result);
	result->timeline = steps;
	result->total.counts = counts_in_whole_bytes(span.counts);
	timeline_fit(&result->timeline, &result->total.counts);
	result->user_seconds = result->system_seconds = result->page_faults = NAN;
	result->idle_seconds = causes_seconds_saved(&span.counts, CAUSE_WAITING);
	notes_add(&result->notes,
		  (struct note){.code = NOTE_SPAN, .numbers = {from, from + span.counts.seconds.value}});
	struct roofs roofs = roofs_copy(&result->machine);
	result_place(result, &roofs);
	roofs_release(&roofs);
}
