#include "replay/critical_path.h"

void critical_path_add(const struct excerpt *excerpt, const struct step_timing timings[], int first, int last)
{
	for (int index = last; index >= first;) {
		const struct step_timing *timing = &timings[index];
		struct site *site = excerpt->steps[index].site;
		site->critical_runs++;
		site->critical_cycles += timing->cycles;
		site->critical_miss_cycles += timing->miss_cycles;
		int cause = timing->waited_for != NO_STEP ? timing->waited_for : timing->entered_after;
		// A step may seem to wait for itself, which would never end the walk.
		index = cause < index ? cause : index - 1;
	}
}
