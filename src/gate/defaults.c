#include "gate/defaults.h"

#include <math.h>
#include <stdlib.h>

#include "gate/cost.h"
#include "gate/likeness.h"
#include "gate/verdict.h"
#include "util/util.h"

// Half of the slowdown that must fail. The two milliseconds are for start-up, which varies from run to run.
static const char cost_gate[] = "cost <= baseline + 5% + 2 ms";

// Start-up code alone varies by more than a few percent of counts as small as these.
static const double few_flops = 1e6, few_bytes = 64e6;
// With less than this share of its loads and stores going to DRAM, a program runs from its caches.
static const double cached_share = 0.001;

// Takes over `text`.
static void add_gate(struct gates *gates, char *text)
{
	free(gates_add(gates, text));
	free(text);
}

// A margin narrower than the baseline's own range would stop unchanged programs.
static void add_relative_gate(struct gates *gates, const char *metric, struct estimate count,
			      double least_percent)
{
	double percent = fmax(least_percent, ceil(100 * least_margin(count.high / count.value - 1)));
	add_gate(gates, xasprintf("%s <= baseline + %.0f%%", metric, percent));
}

void defaults_add_counts(struct gates *gates, const struct point *baseline)
{
	struct estimate flops = metric_read(metric_find("flops"), baseline);
	if (flops.value < few_flops)
		free(gates_add(gates, "flops <= baseline + 1 MFlop"));
	else
		add_relative_gate(gates, "flops", flops, 2);

	struct estimate bytes = metric_read(metric_find("dram_bytes"), baseline);
	double core_bytes = metric_read(metric_find("core_bytes"), baseline).value;
	if (bytes.value >= fmax(few_bytes, cached_share * core_bytes)) {
		add_relative_gate(gates, "dram_bytes", bytes, 5);
	} else if (!isnan(bytes.value)) {
		// What matters then is that the traffic stays slight.
		double margin = fmax(few_bytes, 2 * bytes.high);
		add_gate(gates, xasprintf("dram_bytes <= baseline + %.0f MB", margin / 1e6));
	}
}

static const char polling[] = "the cost of MPI ranks includes their polling for messages";

char *defaults_add(struct gates *gates, const struct result *baseline, const struct result *run)
{
	char *obstacle = cost_includes_polling(run) ? xstrdup(polling) : costs_unlike(baseline, run);
	if (!obstacle) {
		free(gates_add(gates, cost_gate));
		return NULL;
	}
	defaults_add_counts(gates, &baseline->total);
	const char *remedy =
		cost_includes_polling(run) || run->flop_source == FLOPS_FROM_PMU ? ""
		: cost_absence(baseline)
			? " To hold the cost, record the baseline from a run with --update-baseline."
			: " To hold the cost, run the program with this --baseline.";
	char *note = xasprintf("Only flops and DRAM bytes are held, so other slowdowns pass: %s.%s", obstacle,
			       remedy);
	free(obstacle);
	return note;
}

char *defaults_reject_cost(const struct result *result)
{
	if (cost_includes_polling(result))
		return xstrdup(polling);
	if (cost_absence(result))
		return xasprintf("the run has no cost, since %s", cost_absence(result));
	struct gate gate;
	free(gate_parse(cost_gate, &gate));
	char *looseness = gate_looseness(&gate, result);
	gate_release(&gate);
	return looseness;
}
