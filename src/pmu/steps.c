#include "pmu/steps.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

void counter_steps_read(struct counter_steps *steps, const struct counters *counters, size_t step)
{
	if (!steps->readings)
		steps->readings = xcalloc((MOST_STEPS + 1) * counters->count, sizeof(*steps->readings));
	struct reading *readings = steps->readings + step * counters->count;
	for (size_t i = 0; i < counters->count; i++)
		if (perf_read(counters->items[i].fd, &readings[i]) < 0 && step > 0)
			readings[i] = (readings - counters->count)[i];
}

void counter_steps_pair(struct counter_steps *steps, const struct counters *counters)
{
	for (size_t step = 1; step <= MOST_STEPS / 2; step++)
		memcpy(steps->readings + step * counters->count, steps->readings + 2 * step * counters->count,
		       counters->count * sizeof(*steps->readings));
}

void counter_steps_load(const struct counter_steps *steps, struct counters *counters, size_t step)
{
	const struct reading *before = steps->readings + step * counters->count,
			     *after = before + counters->count;
	for (size_t i = 0; i < counters->count; i++)
		counters->items[i].recent = reading_between(before[i], after[i]);
}

void counter_steps_release(struct counter_steps *steps)
{
	free(steps->readings);
}
