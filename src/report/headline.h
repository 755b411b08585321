// The first lines of a report: the command, and the verdict. The caller frees each result.
#pragma once

#include "model/result.h"

// A line that is for the rows under the headline, and that a plot leaves out.
#define HEADLINE_AVERAGES_REMARK "The figures below are averages over these phases."

// To follow "at 71% of".
extern const char *const roof_titles[RESOURCE_COUNT];

// The command, and how it ended.
char *title_of(const struct result *result, bool has_all_arguments);
// Appends about two lines of them, and says how many more there are.
void append_arguments(char **text, char *const arguments[]);
// Whole lines.
char *headline_of(const struct result *result);
