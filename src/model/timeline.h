// The run over time. A timeline is a list of parts, its *steps*, which follow one another on the axis of the
// total's `seconds`. A step's name is that of the function with most of its time, or NULL.
#pragma once

#include "model/result.h"

// Scales the steps' times and DRAM bytes so that they add up to those of `total`, and drops their evidence.
void timeline_fit(struct parts *timeline, const struct counts *total);
// Halves the number of steps, by merging each pair.
void timeline_pair(struct parts *timeline);

// The work from one time to another. A step that either cuts through is taken to be even.
struct time_span {
	double from, to;
	struct counts counts;
	const char *function; // that of most of its steps' time, or NULL; it belongs to the timeline
	double function_share;
};

struct time_span timeline_span(const struct parts *timeline, double from, double to);

// Leaves only a span of the result, with its part of the timeline. Functions and the like are known only for
// the whole run, and are dropped.
void result_cut(struct result *result, double from, double to);

json_t *timeline_to_json(const struct parts *timeline);
// Returns NULL, or the key whose value is wrong. The caller releases `timeline` either way.
const char *timeline_from_json(const json_t *json, struct parts *timeline);
