// One HTML file that needs no network. All of its words and figures are written here, in C. The scripts
// beside these files link them, and add up a stretch of the timeline.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "report/subject.h"

// Each subject has an overview, above the plot that they share, and tables beside it.
void page_write(FILE *out, const struct subjects *subjects, bool omits_source);
