#include "pmu/region_readings.h"

#include <math.h>

double region_seconds(const struct agent_shared *shared, int id, uint64_t end_ns)
{
	return 1e-9 * (double)interval_sum_total(shared->table.regions[id].open_ns, end_ns);
}

static uint64_t scaled(interval_sum sum, uint64_t last_reading, double scale)
{
	return (uint64_t)round((double)interval_sum_total(sum, last_reading) * scale);
}

// Most regions do the same work in every call, and then scaling by calls is exact. Where the other calls
// took longer, scaling by time at least keeps the rate right.
static struct estimate scale_of(const struct agent_shared *shared, enum counter_kind kind, int id,
				uint64_t end_ns)
{
	static const double agreeing_ratio = 1.25;
	const struct kind_usage *usage = &shared->usage[id].kinds[kind];
	double measured_seconds = 1e-9 * (double)interval_sum_total(usage->measured_ns, end_ns);
	if (usage->measured_spans >= shared->usage[id].spans || !usage->measured_spans ||
	    measured_seconds <= 0)
		return exactly(1);
	double by_calls = (double)shared->usage[id].spans / (double)usage->measured_spans;
	double by_time = fmax(region_seconds(shared, id, end_ns) / measured_seconds, 1);
	double low = fmin(by_calls, by_time), high = fmax(by_calls, by_time);
	// Two standard errors for work that varies by as much as its mean.
	double error = 2 * sqrt((1 - 1 / by_calls) / (double)usage->measured_spans);
	return (struct estimate){by_time <= agreeing_ratio * by_calls ? by_calls : by_time,
				 fmax(low * (1 - error), 1), high * (1 + error)};
}

struct estimate region_readings_load(struct counters *counters, enum counter_kind kind,
				     const struct agent_shared *shared, int id, uint64_t end_ns)
{
	struct estimate scale = scale_of(shared, kind, id, end_ns);
	for (size_t i = 0, place = shared->kind_starts[kind];
	     i < counters->count && place < MAX_AGENT_COUNTERS; i++, place++) {
		const struct reading_sums *sums = &shared->sums[id][place];
		struct counter *counter = &counters->items[i];
		counter->recent =
			(struct reading){scaled(sums->count, counter->total.count, scale.value),
					 scaled(sums->enabled, counter->total.enabled, scale.value),
					 scaled(sums->running, counter->total.running, scale.value)};
	}
	return (struct estimate){1, scale.low / scale.value, scale.high / scale.value};
}
