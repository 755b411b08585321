// The timeline: each step is a group of shares of the table's rows.
#pragma once

#include "records/claims.h"
#include "records/code.h"

// For a measurement that has its total and its functions. The clock must have stopped. Reorders the table.
void steps_describe(struct measurement *measurement, const struct code *code, struct recording *recording,
		    const struct step_clock *clock, struct claims *claims);
