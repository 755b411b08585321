#include "records/step_clock.h"

#include <math.h>

// Backends are polled at this interval, so a step ends at the first poll that comes near its length.
static const double first_step_seconds = 0.05;
// Reading a large program's counts may take this share of one core.
static const double reading_share = 0.02;

static double step_length(const struct step_clock *clock)
{
	return ldexp(first_step_seconds, clock->doublings);
}

bool step_clock_is_due(const struct step_clock *clock, double now)
{
	return now >= clock->least_next &&
	       now - clock->starts[clock->open] >= step_length(clock) - first_step_seconds / 2;
}

bool step_clock_advance(struct step_clock *clock, double now, double cost)
{
	clock->starts[++clock->open] = now;
	clock->least_next = now + cost / reading_share;
	if (clock->open < MOST_STEPS)
		return false;
	clock->open /= 2;
	for (size_t step = 1; step <= clock->open; step++)
		clock->starts[step] = clock->starts[2 * step];
	clock->doublings++;
	return true;
}

void step_clock_stop(struct step_clock *clock, double end)
{
	while (clock->open > 0 && end - clock->starts[clock->open] < step_length(clock) / 2)
		clock->open--;
	clock->starts[clock->open + 1] = fmax(end, clock->starts[clock->open]);
}

size_t step_at(const struct step_clock *clock, double time)
{
	size_t step = clock->open;
	while (step > 0 && clock->starts[step] > time)
		step--;
	return step;
}

double step_seconds(const struct step_clock *clock, size_t step)
{
	return clock->starts[step + 1] - clock->starts[step];
}
