#include "records/costs.h"

#include <math.h>

#include "model/rescale.h"

// Reports show no smaller cause, so it needs no evidence.
static const double least_evident_seconds = 1e-3;

void kernel_sums_add(struct kernel_sums *sum, const struct kernel_sums *addend)
{
	sum->call_seconds += addend->call_seconds;
	sum->fault_seconds += addend->fault_seconds;
	sum->calls += addend->calls;
	sum->faults += addend->faults;
}

void cost_sums_add(struct cost_sums *sums, const struct loop_cost *cost, double instructions, double bytes)
{
	if (!cost)
		return;
	double work = fmax(instructions + (cost->counts_bytes ? bytes : 0), 0),
	       modelled = work * cost->seconds;
	sums->modelled += modelled;
	sums->replayed += cost->is_replayed ? modelled : 0;
	sums->perfect_memory += work * cost->perfect_memory;
	sums->perfect_core += work * cost->perfect_core;
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++) {
		double saved = work * cost->saved[cause];
		sums->saved[cause] += saved;
		if (cost->evidence[cause] && saved > sums->most_saved[cause]) {
			sums->most_saved[cause] = saved;
			sums->evidence[cause] = cost->evidence[cause];
		}
	}
	if (cost->disassembly && modelled > sums->most_modelled) {
		sums->most_modelled = modelled;
		sums->disassembly = cost->disassembly;
	}
}

static void explain_kernel(struct counts *counts, enum cause cause, double seconds, double events)
{
	counts->causes.saved[cause] = capped_share(seconds, counts->working_seconds);
	if (seconds < least_evident_seconds)
		return;
	struct evidence *evidence = evidence_new();
	evidence->facts[FACT_COUNT] = round(events);
	counts->causes.evidence[cause] = evidence;
}

void costs_explain(struct counts *counts, const struct cost_sums *sums, double waiting_seconds)
{
	struct causes *causes = &counts->causes;
	const struct kernel_sums *kernel = &sums->kernel;
	double working = counts->working_seconds, sampled = kernel->call_seconds + kernel->fault_seconds;
	double in_kernel = fmin(sampled, working), factor = capped_share(in_kernel, sampled);
	explain_kernel(counts, CAUSE_PAGE_FAULTS, factor * kernel->fault_seconds, kernel->faults);
	explain_kernel(counts, CAUSE_SYSTEM_CALLS, factor * kernel->call_seconds, kernel->calls);
	causes->saved[CAUSE_WAITING] = capped_share(waiting_seconds, counts->seconds.value);
	if (sums->modelled <= 0)
		return;
	causes->modelled_work = sums->modelled + in_kernel;
	causes->replayed_work = sums->replayed + in_kernel;

	// A short part has few samples, and its savings must still fit in its time.
	double fit = capped_share(working - in_kernel, fmax(sums->perfect_memory, sums->perfect_core));
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++) {
		causes->saved[cause] = capped_share(fit * sums->saved[cause], working);
		causes->evidence[cause] = sums->evidence[cause];
	}
	causes->perfect_memory = capped_share(fit * sums->perfect_memory, working);
	causes->perfect_core = capped_share(fit * sums->perfect_core, working);
	causes->disassembly = sums->disassembly;
}
