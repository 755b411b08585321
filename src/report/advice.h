// What to try next, drawn from a result's numbers and ranked by the time that it could save.
#pragma once

#include "report/summary.h"

// `result` is as result_focus() gives it.
void add_advice(struct summary *summary, const struct result *result);
