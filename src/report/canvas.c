#include "report/canvas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/escape.h"
#include "util/text.h"
#include "util/util.h"
#include "words/columns.h"

enum { CELL = 2, LABEL_MARGIN = 3 }; // pixels

// A rectangle around a line.
struct strip {
	struct pixel start;
	double angle, length, width;
};

struct pixel pixel_toward(struct pixel from, double angle, double distance)
{
	return (struct pixel){from.x + distance * cos(angle), from.y + distance * sin(angle)};
}

double pixel_angle(struct pixel from, struct pixel to)
{
	return atan2(to.y - from.y, to.x - from.x);
}

double pixel_distance(struct pixel from, struct pixel to)
{
	return hypot(to.x - from.x, to.y - from.y);
}

static size_t cells_up_to(double pixels)
{
	return (size_t)(pixels / CELL) + 1;
}

struct canvas canvas_open(FILE *out, struct box frame)
{
	return (struct canvas){out, frame,
			       .clutter = xcalloc(cells_up_to(frame.right), cells_up_to(frame.bottom))};
}

void canvas_close(struct canvas *canvas)
{
	free(canvas->clutter);
}

// NULL outside the frame.
static unsigned char *cell_at(const struct canvas *canvas, double x, double y)
{
	struct box frame = canvas->frame;
	if (!(x >= frame.left && x <= frame.right && y >= frame.top && y <= frame.bottom))
		return NULL;
	return &canvas->clutter[(size_t)(y / CELL) * cells_up_to(frame.right) + (size_t)(x / CELL)];
}

// Returns what the strip covered, and raises its cells to `clutter`.
static double cover(const struct canvas *canvas, struct strip strip, enum clutter clutter)
{
	double cost = 0, cosine = cos(strip.angle), sine = sin(strip.angle);
	int steps_along = (int)ceil(strip.length / CELL), steps_across = (int)ceil(strip.width / CELL / 2);
	for (int along = 0; along <= steps_along; along++) {
		for (int across = -steps_across; across <= steps_across; across++) {
			unsigned char *cell =
				cell_at(canvas, strip.start.x + CELL * (along * cosine - across * sine),
					strip.start.y + CELL * (along * sine + across * cosine));
			cost += !cell || *cell == CLUTTER_TEXT ? INFINITY : *cell;
			if (cell && *cell < clutter)
				*cell = clutter;
		}
	}
	return cost;
}

static struct strip strip_between(struct pixel from, struct pixel to)
{
	return (struct strip){from, pixel_angle(from, to), pixel_distance(from, to), 0};
}

static struct strip strip_of_label(struct placement placement, double anchor, const struct label *label)
{
	double width = label_width(label);
	return (struct strip){pixel_toward(placement.start, placement.angle, -anchor * width - LABEL_MARGIN),
			      placement.angle, width + 2 * LABEL_MARGIN, 0.9 * label->size};
}

double canvas_cost_of_label(const struct canvas *canvas, struct placement placement,
			    const struct label *label)
{
	return cover(canvas, strip_of_label(placement, 0, label), CLUTTER_NONE);
}

double canvas_cost_of_line(const struct canvas *canvas, struct pixel from, struct pixel to)
{
	return cover(canvas, strip_between(from, to), CLUTTER_NONE);
}

void canvas_line(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke)
{
	fprintf(canvas->out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%g\"", from.x,
		from.y, to.x, to.y, stroke.colour, stroke.width);
	if (stroke.dashes)
		fprintf(canvas->out, " stroke-dasharray=\"%s\"", stroke.dashes);
	fputs("/>\n", canvas->out);
	cover(canvas, strip_between(from, to), stroke.clutter);
}

void canvas_reserve_line(struct canvas *canvas, struct pixel from, struct pixel to, enum clutter clutter)
{
	cover(canvas, strip_between(from, to), clutter);
}

static bool is_gap(const struct canvas *canvas, struct pixel pixel)
{
	const unsigned char *cell = cell_at(canvas, pixel.x, pixel.y);
	return !cell || *cell < CLUTTER_ROOF;
}

void canvas_line_in_gaps(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke)
{
	double angle = pixel_angle(from, to);
	int length = (int)pixel_distance(from, to);
	for (int start = 0, end = 0; start < length; start = ++end) {
		while (end < length && is_gap(canvas, pixel_toward(from, angle, end)))
			end++;
		if (end > start + CELL)
			canvas_line(canvas, pixel_toward(from, angle, start), pixel_toward(from, angle, end),
				    stroke);
	}
}

void canvas_polygon(struct canvas *canvas, const struct pixel *corners, int count, const char *fill)
{
	fputs("<path d=\"", canvas->out);
	for (int i = 0; i < count; i++)
		fprintf(canvas->out, "%c%.1f %.1f", i == 0 ? 'M' : 'L', corners[i].x, corners[i].y);
	fprintf(canvas->out, "Z\" fill=\"%s\"/>\n", fill);
}

void canvas_arrow(struct canvas *canvas, struct pixel from, struct pixel to, struct stroke stroke)
{
	double back = pixel_angle(to, from), head = 4 + 3 * stroke.width;
	canvas_line(canvas, from, pixel_toward(to, back, head / 2), stroke);
	struct pixel corners[] = {to, pixel_toward(to, back - 0.4, head), pixel_toward(to, back + 0.4, head)};
	canvas_polygon(canvas, corners, ARRAY_LENGTH(corners), stroke.colour);
}

void canvas_marker(struct canvas *canvas, struct pixel centre, struct marker marker)
{
	double side = marker.radius * sqrt(M_PI), reach = marker.radius;
	if (marker.shape == SHAPE_CIRCLE) {
		fprintf(canvas->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"", centre.x, centre.y, reach);
	} else if (marker.shape == SHAPE_SQUARE) {
		fprintf(canvas->out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"",
			centre.x - side / 2, centre.y - side / 2, side, side);
	} else {
		reach = side / M_SQRT2;
		fprintf(canvas->out, "<path d=\"M%.1f %.1fl%.1f %.1f %.1f %.1f %.1f %.1fZ\"", centre.x,
			centre.y - reach, reach, reach, -reach, reach, -reach, -reach);
	}
	fprintf(canvas->out, " fill=\"%s\" fill-opacity=\"%g\" stroke=\"%s\" stroke-width=\"%g\"/>\n",
		marker.fill, marker.opacity, marker.outline, marker.radius < 4 ? 0.6 : 1.5);
	cover(canvas, (struct strip){{centre.x - reach, centre.y}, 0, 2 * reach, 2 * reach}, marker.clutter);
}

// In ems of DejaVu Sans, which many Linux systems put in the place of Helvetica and is a seventh wider.
// Beyond two bytes of UTF-8, characters are as a rule square.
static double width_of_byte(unsigned char byte)
{
	static const struct {
		const char *bytes;
		double ems;
	} widths[] = {{"'IJijl", 0.29},   {" ,./:;\\|", 0.33},       {"!()-[]frt", 0.4},
		      {"*?FL_csz", 0.55}, {"#&+<=>DGHMNOQw~", 0.82}, {"%@Wm", 0.98}};
	if (byte >= 0x80)
		return byte >= 0xe0 ? 1 : byte >= 0xc0 ? 0.7 : 0;
	for (size_t i = 0; i < ARRAY_LENGTH(widths); i++)
		if (strchr(widths[i].bytes, byte))
			return widths[i].ems;
	return byte >= 'A' && byte <= 'Z' ? 0.68 : 0.63;
}

static double width_of_text(const char *text)
{
	char *shown = text_printable(text);
	double ems = 0;
	for (const char *at = shown; *at; at++)
		ems += width_of_byte(*at);
	free(shown);
	return ems;
}

double label_width(const struct label *label)
{
	double ems = width_of_text(label->text) * (label->bold ? 1.14 : 1);
	return label->size * (label->detail ? ems + width_of_text(" ") + width_of_text(label->detail) : ems);
}

void canvas_label(struct canvas *canvas, struct placement placement, double anchor, const struct label *label)
{
	// Not every program that imports SVG knows dominant-baseline.
	struct pixel base = pixel_toward(placement.start, placement.angle + M_PI_2, 0.35 * label->size);
	FILE *out = canvas->out;
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%g\" fill=\"%s\"", base.x, base.y, label->size,
		label->colour);
	if (anchor > 0)
		fprintf(out, " text-anchor=\"%s\"", anchor < 1 ? "middle" : "end");
	if (placement.angle != 0)
		fprintf(out, " transform=\"rotate(%.1f %.1f %.1f)\"", placement.angle * 180 / M_PI, base.x,
			base.y);
	fputs(label->bold ? " font-weight=\"bold\">" : ">", out);
	put_xml(out, label->text);
	if (label->detail) {
		fprintf(out, " <tspan font-weight=\"normal\" fill=\"%s\">",
			label->detail_colour ? label->detail_colour : label->colour);
		put_xml(out, label->detail);
		fputs("</tspan>", out);
	}
	fputs("</text>\n", out);
	cover(canvas, strip_of_label(placement, anchor, label), CLUTTER_TEXT);
}

// Even the narrowest characters fill the room with this many.
static int most_columns(struct label label, double room)
{
	return (int)(room / label.size / 0.3);
}

// Cuts off the longest run of words that fits, and returns the rest, or NULL if there is none.
static char *break_line(char *text, struct label label, double room)
{
	label.text = text;
	for (int columns = most_columns(label, room);; columns--) {
		char *end = text + first_line_length(text, columns), after = *end;
		*end = '\0';
		if (label_width(&label) <= room || !strchr(text, ' '))
			return after ? end + 1 : NULL;
		*end = after;
	}
}

static void draw_fitted(struct canvas *canvas, double y, struct label label, double room)
{
	const char *whole = label.text;
	char *text = NULL;
	for (int columns = most_columns(label, room); columns > 3 && label_width(&label) > room; columns--) {
		free(text);
		label.text = text = shorten(whole, columns, CUT_END);
	}
	canvas_label(canvas, (struct placement){{canvas->frame.left, y}, 0}, 0, &label);
	free(text);
}

double canvas_paragraph(struct canvas *canvas, double top, int most_lines, struct label label)
{
	double room = canvas->frame.right - canvas->frame.left, height = 1.4 * label.size;
	char *text = xstrdup(label.text);
	for (char *rest = text; rest; top += height) {
		label.text = rest;
		rest = --most_lines > 0 ? break_line(rest, label, room) : NULL;
		draw_fitted(canvas, top + height / 2, label, room);
	}
	free(text);
	return top;
}
