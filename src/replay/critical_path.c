#include "replay/critical_path.h"

void critical_path_add(const struct excerpt *excerpt, const struct step_timing timings[], int first, int last)
{
	const struct step *chain =
		excerpt->steps + excerpt->step_count; // names a run of results that feed each other
	for (int index = last; index >= first;) {
		const struct step_timing *timing = &timings[index];
		struct site *site = excerpt->steps[index].site;
		site->critical_runs++;
		site->critical_cycles += timing->cycles;
		site->critical_miss_cycles += timing->miss_cycles;
		site->recurrent_runs += site->last_chain == chain;
		site->last_chain = chain;
		if (timing->waited_for == NO_STEP)
			chain = &excerpt->steps[index];
		int cause = timing->waited_for != NO_STEP ? timing->waited_for : timing->entered_after;
		// The queues start with step 0 in them, which must not send the walk round in circles.
		index = cause < index ? cause : index - 1;
	}
}
