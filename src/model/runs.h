// Makes one measurement out of several runs of a program. Runs are mixed only where they did the same work:
// one run's flops are never divided by the time of another that did more or less.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/counts.h"

// The median, with a range that holds the true median nine times in ten and is no narrower than a typical
// sample's own.
struct estimate runs_median(const struct estimate *samples, size_t count);

bool runs_did_same_work(const struct counts *a, const struct counts *b);
bool runs_all_did_same_work(const struct measurement *runs, size_t count);

// Returns the one of `runs` that now stands for all. If they did the same work it holds their medians;
// if not, it is the run of median speed as it was, and a note says so.
struct measurement *runs_combine(struct measurement *runs, size_t count);

// Gives the `sampled` run the counts of the `traced` one and the times of the `untouched` ones. If there is a
// sign that their work differed, only adds a note and returns false.
bool runs_make_exact(struct measurement *sampled, const struct measurement *traced,
		     const struct measurement *untouched);
