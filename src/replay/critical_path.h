// The chain of instructions that decided an excerpt's time, as it is.
#pragma once

#include "replay/excerpt.h"

enum { NO_STEP = -1 };

struct step_timing {
	float done;
	float cycles;      // from when all that it waited for was there
	float miss_cycles; // the part of those in which it waited for a line
	int waited_for;    // the step whose result came last, if that was after this one entered the window
	int entered_after; // the step that held up the entry of this one or of an earlier one
};

// Walks back from step `last` to step `first`, and adds to the sites on the way.
void critical_path_add(const struct excerpt *excerpt, const struct step_timing timings[], int first,
		       int last);
