// Stacks as flame-graph tools read them: a line for each, with its functions between semicolons and then its
// weight.
#pragma once

#include <stdio.h>

#include "model/stacks.h"

// Time is in microseconds.
void report_folded(FILE *out, const struct stacks *stacks, enum weight weight);
