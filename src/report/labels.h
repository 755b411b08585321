// Puts labels where they hide the least. One that would touch other text wherever it went is left out.
#pragma once

#include "report/canvas.h"

// Beside the line, and as near to its `wanted` end as may be. The line runs left to right, or upwards.
enum line_end { LINE_START, LINE_END };
void label_line(struct canvas *canvas, struct pixel from, struct pixel to, enum line_end wanted,
		const struct label *label);
// The same, unless it would lie along a roof or over a dot. Returns whether it was drawn.
bool label_line_if_clear(struct canvas *canvas, struct pixel from, struct pixel to, enum line_end wanted,
			 const struct label *label);

struct disc {
	struct pixel centre;
	double radius;
};

// The markers that get labels.
struct discs {
	struct disc *items;
	size_t count;
};

// Next to one of the markers, or further off with a line to it. Returns whether there was room.
bool label_marker(struct canvas *canvas, const struct discs *markers, size_t index,
		  const struct label *label);
