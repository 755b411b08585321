// Chooses where the counts come from, and makes one run with that source.
#pragma once

#include "cli/run_options.h"
#include "instrument/instrument.h"
#include "pmu/pmu.h"

struct backend {
	struct pmu *pmu;       // NULL for instrumentation
	struct pmu *joint_pmu; // the counters that watch instrumented runs, or NULL
	struct instrument_options instrument;
	struct stretch stretch;
};

enum run_kind {
	RUN_COUNTED,
	RUN_TRACED,    // the best counts and a poor time; needs instrumentation
	RUN_UNTOUCHED, // times only
};

// Returns -1 after a message. The caller adds the host's caches if the options name none.
int backend_choose(struct backend *backend, const struct run_options *options);
void backend_release(struct backend *backend);

// Initialises and fills in the measurement. Returns as launch_run() does.
int backend_run(const struct backend *backend, enum run_kind kind, char *const command[],
		struct launch_outcome *outcome, struct measurement *measurement);
