// The notes that say how far a report's numbers can be trusted.
#pragma once

#include "report/summary.h"

void add_notes(struct summary *summary, const struct result *result);
