// Divides a run of unknown length into a bounded number of steps. Whenever there are too many, each two
// become one, and later ones are made twice as long.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_STEPS = 100 };

// Starts as all zeros, with one step that is open. Times are in seconds from the start.
struct step_clock {
	double starts[MOST_STEPS + 1];
	size_t open;       // the step that has not ended
	int doublings;     // of the length of a step
	double least_next; // the open step does not end before this
};

bool step_clock_is_due(const struct step_clock *clock, double now);
// Ends the open step, which took `cost` seconds to read. Returns whether the steps were paired, so that the
// one that was number 2n is now number n.
bool step_clock_advance(struct step_clock *clock, double now, double cost);
// At the run's end: a last step that is too short to judge becomes part of the one before.
void step_clock_stop(struct step_clock *clock, double end);

size_t step_at(const struct step_clock *clock, double time);
// After step_clock_stop().
double step_seconds(const struct step_clock *clock, size_t step);
