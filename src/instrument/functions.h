// Turns the ledger into the functions and loops of a measurement, with their names, files and lines.
#pragma once

#include "instrument/estimate.h"
#include "instrument/ledger.h"

// The measurement has its total. Functions of no weight are folded into one, unless a pattern in `kept`
// matches them; that list ends with NULL, and may be NULL.
void functions_describe(struct measurement *measurement, struct ledger *ledger, const struct run_facts *facts,
			const char *const kept[]);
