#include "gate/benchmark.h"

#include <math.h>
#include <stdlib.h>

#include "gate/metric.h"
#include "gate/scope.h"
#include "util/jsonio.h"
#include "util/util.h"

// A minor function would come and go between runs, and its sampled traffic would raise false alerts.
static const double least_share = 0.05;

static void add_entry(json_t *list, const struct metric *metric, const char *part, struct estimate count)
{
	char *name = part ? xasprintf("%s(%s)", metric->name, part) : xstrdup(metric->name);
	json_t *entry = json_pack("{so ss so}", "name", jsonio_string(name), "unit",
				  metric->unit == UNIT_FLOPS ? "flops" : "bytes", "value",
				  jsonio_number(count.value));
	if (count.low != count.high)
		json_object_set_new(entry, "range",
				    json_sprintf("\u00b1 %.0f", (count.high - count.low) / 2));
	json_array_append_new(list, entry);
	free(name);
}

static void add_parts(json_t *list, const struct metric *metric, const struct parts *parts,
		      double least_count)
{
	const struct part **sorted = parts_by_name(parts);
	for (size_t i = 0; sorted[i]; i++) {
		struct estimate count = metric_read(metric, &sorted[i]->point);
		if (count.value > least_count)
			add_entry(list, metric, sorted[i]->name, count);
	}
	free(sorted);
}

json_t *benchmark_json(const struct result *result)
{
	static const char *const names[] = {"flops", "dram_bytes"};
	json_t *list = json_array();
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		const struct metric *metric = metric_find(names[i]);
		struct estimate total = metric_read(metric, &result->total);
		if (!isnan(total.value))
			add_entry(list, metric, NULL, total);
		add_parts(list, metric, &result->regions, 0);
		add_parts(list, metric, &result->functions, least_share * total.value);
	}
	return list;
}
