// Which variables a line of source gives memory to. It goes by the look of the line alone, and names none
// where that leaves doubt.
#pragma once

#include <stdbool.h>

enum { MOST_VARIABLES = 16 };

struct variable_names {
	char *items[MOST_VARIABLES]; // from left to right, as in "grid->rows[i]"
	int count;
	bool is_returned; // the line is a `return` statement
};

// `file` tells the language by its suffix.
struct variable_names variable_names_in(const char *line, const char *file);
void variable_names_release(struct variable_names *names);
