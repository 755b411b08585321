// Draws SVG, and remembers what covers each pixel so that labels can keep clear of it.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// In pixels, from the top left.
struct pixel {
	double x, y;
};

struct box {
	double left, top, right, bottom;
};

// What it costs a label to cover a pixel or so of a thing.
enum clutter {
	CLUTTER_NONE = 0,
	CLUTTER_FAINT = 1,
	CLUTTER_LINE = 6,
	CLUTTER_DOT = 20,
	CLUTTER_ROOF = 50,
	CLUTTER_TEXT = 250
};

struct stroke {
	const char *colour;
	double width;
	const char *dashes; // or NULL
	enum clutter clutter;
};

enum marker_shape { SHAPE_CIRCLE, SHAPE_SQUARE, SHAPE_DIAMOND };

struct marker {
	enum marker_shape shape;
	double radius; // of the circle of the same area
	const char *fill, *outline;
	double opacity;
	enum clutter clutter;
};

// A text, and after it a detail in a second colour. Both may be the user's.
struct label {
	const char *text, *detail;
	const char *colour, *detail_colour;
	double size;
	bool bold;
};

// Where a label goes: the middle of its start, and its direction in radians, clockwise.
struct placement {
	struct pixel start;
	double angle;
};

struct canvas {
	FILE *out;
	struct box frame; // in which labels are placed
	unsigned char *clutter;
};

struct canvas canvas_open(FILE *out, struct box frame);
void canvas_close(struct canvas *canvas);

void canvas_line(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke);
// For a line that is drawn after the labels, and breaks off at them and at markers.
void canvas_reserve_line(struct canvas *canvas, struct pixel from, struct pixel to, enum clutter clutter);
void canvas_line_in_gaps(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke);
void canvas_arrow(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke);
void canvas_polygon(struct canvas *canvas, const struct pixel *corners, int count, const char *fill);
void canvas_marker(struct canvas *canvas, struct pixel centre, struct marker marker);
// `anchor` is the share of the label that lies before the placement's start: 0, 0.5 or 1.
void canvas_label(struct canvas *canvas, struct placement placement, double anchor,
		  const struct label *label);

// Wraps a label that has no detail to the frame's width, and cuts what is too long. Returns where it ends.
double canvas_paragraph(struct canvas *canvas, double top, int most_lines, struct label label);

// An estimate, for Helvetica and its like.
double label_width(const struct label *label);

// INFINITY where the label or line would touch text or leave the frame.
double canvas_cost_of_label(const struct canvas *canvas, struct placement placement,
			    const struct label *label);
double canvas_cost_of_line(const struct canvas *canvas, struct pixel from, struct pixel to);

struct pixel pixel_toward(struct pixel from, double angle, double distance);
double pixel_angle(struct pixel from, struct pixel to);
double pixel_distance(struct pixel from, struct pixel to);
