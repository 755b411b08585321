// The small pieces of HTML that all of the page is made of. Every text may be the user's.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "report/cells.h"

enum { NAME_COLUMNS = 56 };

// `tag` may have attributes. With a text that is NULL, these write nothing.
void put_element(FILE *out, const char *tag, const char *text);
// Frees the text.
void put_element_once(FILE *out, const char *tag, char *text);

// The name that a function's dot has, cut to fit on a line or two. The caller frees it.
char *function_title(const char *name);
// An identifier or a path, which may wrap between its words.
void put_name(FILE *out, const char *name);

// One radio button of a switch.
void put_choice(FILE *out, const char *group, size_t value, bool is_chosen, const char *label);

// As JSON: an unknown number is null.
void put_number(FILE *out, double value);
// Writes ` data-NAME="VALUE"`, unless the value is unknown.
void put_data(FILE *out, const char *name, double value);

// A cell of a table. The script sorts by the value, and the reader sees the text.
void put_cell(FILE *out, struct cell cell);
// A share, as a percentage over a bar.
void put_share_cell(FILE *out, double share);
void put_bar(FILE *out, double share);

// The style sheet has a colour for each.
const char *bound_class(enum bound bound);
const char *cause_class(enum cause cause);
