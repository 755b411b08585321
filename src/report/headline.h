// The first lines of a report: the command, and the verdict. The caller frees each result.
#pragma once

#include "model/result.h"

// Each reads well after "at 71% of".
extern const char *const roof_titles[RESOURCE_COUNT];

// The command, and how it ended.
char *title_of(const struct result *result, bool has_all_arguments);
// Appends about two lines of them, and says how many more there are.
void append_arguments(char **text, char *const arguments[]);
// The verdict, as whole lines.
char *headline_of(const struct result *result);
char *headline_in_one_line(const struct result *result);
// Whether it divides the time among bounds, since no one verdict fits.
bool headline_gives_phases(const struct result *result);
