#include "cli/gated_run.h"

#include <stdlib.h>

#include "cli/cache_option.h"
#include "gate/likeness.h"
#include "instrument/instrument.h"
#include "util/util.h"

static bool names_a_part(const struct gates *gates)
{
	for (size_t i = 0; i < gates->count; i++)
		if (gates->items[i].part)
			return true;
	return false;
}

static bool asks_for_instrument(const struct run_options *options)
{
	return options->backend == BACKEND_INSTRUMENT || options->caches.l1 || options->isa;
}

static void follow_baseline(struct run_options *options, const struct result *baseline)
{
	if (baseline->flop_source == FLOPS_FROM_PMU && !asks_for_instrument(options))
		options->backend = BACKEND_PMU;
	if (baseline->flop_source != FLOPS_FROM_INSTRUMENT || options->backend == BACKEND_PMU)
		return;
	options->backend = BACKEND_INSTRUMENT;
	if (!options->isa)
		options->isa = baseline->isa;
	// A baseline that simulated several last caches used the host's own layout, which --cache cannot
	// describe.
	bool used_several = baseline->last_caches > 1 && run_is_threaded(baseline);
	if (!options->caches.l1 && !used_several && cache_sizes_valid(baseline->simulated_caches))
		options->caches = baseline->simulated_caches;
}

void gated_run_fill_options(struct run_options *options)
{
	const struct gating *gating = &options->gating;
	if (gating->has_baseline)
		follow_baseline(options, &gating->baseline.result);
	// Only instrumentation gives costs and exact functions, and only simulated traffic is unaffected by
	// other programs.
	if (options->backend == BACKEND_AUTO &&
	    (gating->update || names_a_part(&gating->gates) || gates_name_cost(&gating->gates)) &&
	    !instrument_unavailable())
		options->backend = BACKEND_INSTRUMENT;
}

int gated_run_check(const struct gating *gating, const struct result *planned)
{
	for (size_t i = 0; !gating->update && i < gating->gates.count; i++) {
		const struct gate *gate = &gating->gates.items[i];
		char *refusal = gate_refusal(gate, &gating->baseline.result, planned);
		if (refusal) {
			print_error("gate '%s' cannot use '%s': %s", gate->text, gating->baseline_path,
				    refusal);
			free(refusal);
			return -1;
		}
	}
	return 0;
}
