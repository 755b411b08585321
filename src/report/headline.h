// The first lines of a report: the command, and the verdict. The caller frees each result.
#pragma once

#include "model/result.h"

char *title_of(const struct result *result);
// Whole lines.
char *headline_of(const struct result *result);
