// What the files that draw a chart as SVG share.
#pragma once

#include "report/canvas.h"
#include "report/svg.h"

enum { SERIES_COLOURS = 8 };

struct palette {
	const char *paper, *ink, *muted, *faint, *grid;
	const char *memory, *compute, *neither, *memory_side, *compute_side;
	const char *series[SERIES_COLOURS];
};

struct drawing {
	struct canvas canvas;
	const struct chart *chart;
	const struct palette *palette;
	enum svg_home home;
	bool has_ranges; // one was long enough to be drawn
};

// Values beyond an axis land on the frame.
struct pixel drawing_pixel(const struct drawing *drawing, double intensity, double gflops);
const char *drawing_series_colour(const struct drawing *drawing, int series);

// svg_roofs.c
void draw_sides(struct drawing *drawing);
void draw_roofs(struct drawing *drawing);
void label_roofs(struct drawing *drawing, enum line_rank rank);
void label_ridges(struct drawing *drawing);
// These run through the middle of the plot, so they are drawn after all labels, and break off at them.
void draw_ceilings(struct drawing *drawing);
void draw_ridges(struct drawing *drawing);

// svg_dots.c
void draw_dots(struct drawing *drawing);
void label_dots(struct drawing *drawing);
// A bar shows a range, and a stem rises from a dot to its own roof.
bool dot_shows_own_roof(const struct drawing *drawing, const struct dot *dot);
void draw_bar(struct canvas *canvas, struct pixel from, struct pixel to, const char *colour);
void draw_stem(struct canvas *canvas, struct pixel from, struct pixel to, const char *colour);
// For a program that has no dot: says why, and draws its traffic as a line beside the roof.
void draw_missing_dot(struct drawing *drawing);

// svg_key.c: the key and the small print, from `top` down. Returns where they end.
double draw_key(struct drawing *drawing, double top);
