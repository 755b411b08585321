// The rows of the text report that say how far its numbers can be trusted.
#pragma once

#include "report/summary.h"

void add_notes(struct summary *summary, const struct result *result);
