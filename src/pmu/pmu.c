#include "pmu/pmu.h"

#include <glob.h>
#include <stdlib.h>

#include "util/util.h"

struct pmu {
	const char *reason;
};

struct pmu *pmu_probe(const struct pmu_options *options)
{
	(void)options;
	struct pmu *pmu = xcalloc(1, sizeof(*pmu));
	glob_t found;
	if (glob("/sys/bus/event_source/devices/{cpu*,armv*}", GLOB_BRACE, NULL, &found) == 0)
		pmu->reason = "rlprof has no event table for this CPU's PMU; use --backend instrument";
	else
		pmu->reason = "this machine has no PMU that Linux can use; use --backend instrument";
	globfree(&found);
	return pmu;
}

void pmu_free(struct pmu *pmu)
{
	free(pmu);
}

const char *pmu_unavailable(const struct pmu *pmu)
{
	return pmu->reason;
}

struct pmu_supply pmu_supply(const struct pmu *pmu)
{
	(void)pmu;
	return (struct pmu_supply){.dram = DRAM_FROM_NOWHERE};
}

int pmu_run(struct pmu *pmu, char *const argv[], struct launch_outcome *outcome,
	    struct measurement *measurement)
{
	(void)argv;
	(void)outcome;
	(void)measurement;
	print_error("%s", pmu->reason);
	return EXIT_RLPROF_ERROR;
}
