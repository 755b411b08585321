// A small roofline in characters.
#pragma once

#include <stdio.h>

#include "report/chart.h"

struct terminal {
	int columns;
	bool colour, utf8;
};

// What the terminal at `fd` can show. Anything else gets 80 columns and no colour.
struct terminal terminal_at(int fd);

// Draws nothing for a program that has no dot, or on a terminal that is too narrow.
void report_terminal_plot(FILE *out, const struct chart *chart, struct terminal terminal);
