// The figure as a whole: headings, axes, and the order in which all else is drawn.
#include <math.h>
#include <stdlib.h>

#include "report/escape.h"
#include "report/svg_drawing.h"
#include "util/util.h"
#include "words/units.h"

enum { LEFT = 72, MARGIN = 14, AXIS_HEIGHT = 58 };

// A page's plot is drawn at about the size at which it is seen, so that its text stays legible.
static const struct {
	int width, right_margin, frame_height;
} sizes[] = {[SVG_IN_FILE] = {840, 20, 430},
	     [SVG_IN_PAGE] = {600, 18, 380},
	     [SVG_IN_NARROW_PAGE] = {430, 18, 232}};

// The colours are Okabe and Ito's for bounds and Paul Tol's for series, both safe for the colour-blind.
static const struct palette print_palette = {
	"#ffffff",
	"#1b1f24",
	"#57606a",
	"#9aa3ad",
	"#e3e7eb",
	"#0072b2",
	"#d55e00",
	"#8c959f",
	"#e9f3fa",
	"#fdf1e7",
	{"#332288", "#22917f", "#cc6677", "#8a8a1f", "#aa4499", "#3d9bcb", "#882255", "#117733"}};

// page/style/base.css defines these, for light and dark.
static const struct palette page_palette = {"var(--paper)",
					    "var(--ink)",
					    "var(--muted)",
					    "var(--faint)",
					    "var(--grid)",
					    "var(--memory)",
					    "var(--compute)",
					    "var(--neither)",
					    "var(--memory-side)",
					    "var(--compute-side)",
					    {"var(--series0)", "var(--series1)", "var(--series2)",
					     "var(--series3)", "var(--series4)", "var(--series5)",
					     "var(--series6)", "var(--series7)"}};

struct box svg_frame(enum svg_home home)
{
	return (struct box){LEFT, MARGIN, sizes[home].width - sizes[home].right_margin,
			    MARGIN + sizes[home].frame_height};
}

static double position_within(struct value_range axis, double value)
{
	return fmin(fmax(axis_position(axis, value), 0), 1);
}

struct pixel drawing_pixel(const struct drawing *drawing, double intensity, double gflops)
{
	struct box frame = drawing->canvas.frame;
	return (struct pixel){frame.left + (frame.right - frame.left) *
						   position_within(drawing->chart->intensity, intensity),
			      frame.bottom - (frame.bottom - frame.top) *
						     position_within(drawing->chart->gflops, gflops)};
}

const char *drawing_series_colour(const struct drawing *drawing, int series)
{
	return series == NO_SERIES ? drawing->palette->ink
				   : drawing->palette->series[series % SERIES_COLOURS];
}

static void draw_text(struct drawing *drawing, struct pixel pixel, double anchor, struct label label)
{
	canvas_label(&drawing->canvas, (struct placement){pixel, 0}, anchor, &label);
}

static void draw_tick(struct drawing *drawing, bool upright, double value, bool is_decade, bool numbered)
{
	const struct palette *palette = drawing->palette;
	struct pixel foot = upright ? drawing_pixel(drawing, 0, value) : drawing_pixel(drawing, value, 0);
	struct pixel far =
		upright ? drawing_pixel(drawing, INFINITY, value) : drawing_pixel(drawing, value, INFINITY);
	double outwards = upright ? M_PI : M_PI_2;
	canvas_line(&drawing->canvas, foot, pixel_toward(foot, outwards, is_decade ? 6 : 3),
		    (struct stroke){palette->muted, is_decade ? 1 : 0.7, NULL, CLUTTER_NONE});
	if (is_decade)
		canvas_line(&drawing->canvas, foot, far,
			    (struct stroke){palette->grid, 1, NULL, CLUTTER_NONE});
	if (!numbered)
		return;
	char number[32];
	snprintf(number, sizeof(number), "%g", value);
	draw_text(drawing, pixel_toward(foot, outwards, upright ? 10 : 17), upright ? 1 : 0.5,
		  (struct label){number, .colour = palette->ink, .size = 14});
}

static void draw_ticks(struct drawing *drawing, bool upright, struct value_range axis)
{
	int first = (int)floor(log10(axis.low)), last = (int)floor(log10(axis.high));
	bool is_short = axis.high < 200 * axis.low;
	int stride = (last - first) / 10 + 1;
	for (int decade = first; decade <= last; decade++) {
		for (int digit = 1; digit <= (stride > 1 ? 1 : 9); digit++) {
			double value = digit * pow(10, decade);
			bool numbered =
				digit == 1 ? decade % stride == 0 : is_short && (digit == 2 || digit == 5);
			if (value >= axis.low && value <= axis.high)
				draw_tick(drawing, upright, value, digit == 1, numbered);
		}
	}
}

static void draw_axes(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	const struct palette *palette = drawing->palette;
	struct box frame = drawing->canvas.frame;
	draw_ticks(drawing, false, chart->intensity);
	draw_ticks(drawing, true, chart->gflops);
	struct pixel origin = {frame.left, frame.bottom};
	struct stroke axis = {palette->muted, 1, NULL, CLUTTER_NONE};
	canvas_line(&drawing->canvas, origin, (struct pixel){frame.right, frame.bottom}, axis);
	canvas_line(&drawing->canvas, origin, (struct pixel){frame.left, frame.top}, axis);

	char *unit = xasprintf("(%s of %s traffic)", units_of(chart->arithmetic).intensity,
			       level_titles[chart->level]);
	draw_text(drawing, (struct pixel){(frame.left + frame.right) / 2, frame.bottom + 40}, 0.5,
		  (struct label){"Arithmetic intensity", unit, palette->ink, palette->muted, .size = 15});
	free(unit);
	canvas_label(&drawing->canvas,
		     (struct placement){{MARGIN + 3, (frame.top + frame.bottom) / 2}, -M_PI_2}, 0.5,
		     &(struct label){"Performance",
				     chart->arithmetic == ARITHMETIC_INT ? "(integer GOp/s)" : "(GFlop/s)",
				     palette->ink, palette->muted, .size = 15});
}

// Returns where they end.
static double draw_headings(FILE *out, const struct subjects *subjects, const char *title)
{
	struct canvas canvas =
		canvas_open(out, (struct box){.left = LEFT, .right = svg_frame(SVG_IN_FILE).right});
	double y = canvas_paragraph(
		&canvas, MARGIN / 2.0, 1,
		(struct label){title, .colour = print_palette.ink, .size = 19, .bold = true});
	const char *verdict = subjects->count == 1 ? subjects->items[0].verdict : NULL;
	if (verdict)
		y = canvas_paragraph(&canvas, y, 3,
				     (struct label){verdict, .colour = print_palette.muted, .size = 15});
	canvas_close(&canvas);
	return round(y);
}

// What matters more is drawn later, and labelled sooner.
static void draw_chart(struct drawing *drawing)
{
	draw_sides(drawing);
	draw_axes(drawing);
	draw_roofs(drawing);
	draw_dots(drawing);
	label_roofs(drawing, LINE_ROOF);
	label_roofs(drawing, LINE_PEAK);
	label_roofs(drawing, LINE_OWN_ROOF);
	draw_missing_dot(drawing);
	label_ridges(drawing);
	if (drawing->home == SVG_IN_FILE)
		label_roofs(drawing, LINE_CEILING);
	label_dots(drawing);
	if (drawing->home == SVG_IN_PAGE)
		label_roofs(drawing, LINE_CEILING);
	draw_ceilings(drawing);
	draw_ridges(drawing);
}

void report_svg(FILE *out, const struct chart *chart, enum svg_home home)
{
	// The height is known only once the key is laid out.
	char *body, *title = subjects_title(chart->subjects);
	size_t size;
	FILE *stream = xopen_memstream(&body, &size);
	struct box frame = svg_frame(home);
	double headings = home == SVG_IN_FILE ? draw_headings(stream, chart->subjects, title) : 0;
	frame.top += headings;
	frame.bottom += headings;
	struct drawing drawing = {canvas_open(stream, frame), chart,
				  home == SVG_IN_FILE ? &print_palette : &page_palette, .home = home};
	draw_chart(&drawing);
	double height = frame.bottom + AXIS_HEIGHT;
	if (home != SVG_IN_NARROW_PAGE)
		height = draw_key(&drawing, height) + MARGIN / 2.0;
	int width = sizes[home].width;
	canvas_close(&drawing.canvas);
	fclose(stream);

	if (home == SVG_IN_FILE)
		fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\"",
		      out);
	else
		fputs("<svg", out);
	fprintf(out,
		" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" fill=\"none\" "
		"stroke-linecap=\"round\" "
		"font-family=\"Helvetica, Arial, sans-serif\" role=\"%s\" aria-label=\"Roofline: ",
		width, height, width, height, home == SVG_IN_FILE ? "img" : "group");
	put_xml(out, title);
	fprintf(out, "\">\n<rect width=\"%d\" height=\"%.0f\" fill=\"%s\"/>\n%s</svg>\n", width, height,
		drawing.palette->paper, body);
	free(body);
	free(title);
}
