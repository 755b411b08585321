// Dots, with their ranges, their own roofs, their labels and the arrows between them.
#include <math.h>
#include <stdlib.h>

#include "report/escape.h"
#include "report/labels.h"
#include "report/svg_drawing.h"
#include "util/util.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/units.h"

enum { LONGEST_DOT_NAME = 34, CRAMPED_DOT_NAME = 20, MOST_LABELS = 40 };

static double radius_of(const struct drawing *drawing, const struct dot *dot)
{
	const struct chart *chart = drawing->chart;
	if (isnan(dot->size) || chart->dot_count == 1 || chart_dot_frames_others(chart, dot))
		return 7.5;
	return fmax(13 * sqrt(dot->size), dot->major ? 4 : 2.2);
}

// A page's plot is smaller, and tells of any dot that is pointed at. So fewer get labels and ranges.
static bool is_annotated(const struct drawing *drawing, const struct dot *dot)
{
	static const double least_shares[] = {
		[SVG_IN_FILE] = 0, [SVG_IN_PAGE] = 0.03, [SVG_IN_NARROW_PAGE] = 0.1};
	return dot->major &&
	       (dot->leads || !dot->row.point || !(dot->row.share < least_shares[drawing->home]));
}

static struct pixel centre_of(const struct drawing *drawing, const struct dot *dot)
{
	return drawing_pixel(drawing, dot->intensity, dot->gflops);
}

static const char *colour_of(const struct drawing *drawing, const struct dot *dot)
{
	const struct palette *palette = drawing->palette;
	if (dot->series != NO_SERIES || !dot->row.point || chart_dot_frames_others(drawing->chart, dot))
		return drawing_series_colour(drawing, dot->series);
	enum bound bound = dot->row.point->bound;
	return bound == BOUND_MEMORY    ? palette->memory
	       : bound == BOUND_COMPUTE ? palette->compute
					: palette->neither;
}

static struct marker marker_of(const struct drawing *drawing, const struct dot *dot)
{
	static const enum marker_shape shapes[] = {[ROW_TOTAL] = SHAPE_DIAMOND,
						   [ROW_FUNCTION] = SHAPE_CIRCLE,
						   [ROW_REGION] = SHAPE_SQUARE,
						   [ROW_LINE] = SHAPE_CIRCLE};
	struct marker marker = {shapes[dot->row.kind],   radius_of(drawing, dot),
				colour_of(drawing, dot), drawing->palette->paper,
				dot->major ? 1 : 0.45,   dot->major ? CLUTTER_ROOF : CLUTTER_FAINT};
	if (dot->is_limit || chart_dot_frames_others(drawing->chart, dot)) {
		marker.outline = marker.fill;
		marker.opacity = 0.15;
	}
	return marker;
}

// A bar that leaves the frame has no cap there.
static void draw_cap(struct canvas *canvas, struct pixel end, double across, struct stroke stroke)
{
	struct box frame = canvas->frame;
	bool at_edge =
		end.x <= frame.left || end.x >= frame.right || end.y <= frame.top || end.y == frame.bottom;
	if (!at_edge)
		canvas_line(canvas, pixel_toward(end, across, -3), pixel_toward(end, across, 3), stroke);
}

void draw_bar(struct canvas *canvas, struct pixel from, struct pixel to, const char *colour)
{
	struct stroke stroke = {colour, 1, NULL, CLUTTER_DOT};
	double across = pixel_angle(from, to) + M_PI_2;
	canvas_line(canvas, from, to, stroke);
	draw_cap(canvas, from, across, stroke);
	draw_cap(canvas, to, across, stroke);
}

static void draw_range(struct drawing *drawing, const struct dot *dot, struct pixel low, struct pixel high)
{
	bool hidden_by_dot = pixel_distance(low, high) < 2 * radius_of(drawing, dot) + 4;
	if (hidden_by_dot)
		return;
	draw_bar(&drawing->canvas, low, high, colour_of(drawing, dot));
	drawing->has_ranges = true;
}

static void draw_ranges(struct drawing *drawing, const struct dot *dot)
{
	struct value_range x = dot->intensity_range, y = dot->gflops_range;
	if (x.low < x.high)
		draw_range(drawing, dot, drawing_pixel(drawing, x.low, dot->gflops),
			   drawing_pixel(drawing, x.high, dot->gflops));
	if (y.low < y.high)
		draw_range(drawing, dot, drawing_pixel(drawing, dot->intensity, y.low),
			   drawing_pixel(drawing, dot->intensity, y.high));
}

// Without the arrow, a dot that had no DRAM traffic could seem to lie at the DRAM roof.
static void draw_arrow_to_right(struct drawing *drawing, const struct dot *dot)
{
	struct pixel centre = centre_of(drawing, dot);
	canvas_arrow(&drawing->canvas, centre,
		     pixel_toward(centre, 0, radius_of(drawing, dot) + (dot->major ? 16 : 11)),
		     (struct stroke){colour_of(drawing, dot), dot->major ? 1.2 : 0.5, NULL,
				     dot->major ? CLUTTER_DOT : CLUTTER_FAINT});
}

// A dot's own roof is drawn if it is well above the dot, and well under the plot's roof. On a page, the
// script draws the roof of any dot instead.
bool dot_shows_own_roof(const struct drawing *drawing, const struct dot *dot)
{
	static const double apart = 1.3;
	const struct chart *chart = drawing->chart;
	if (drawing->home != SVG_IN_FILE || !dot->major || chart->subjects->count > 1 ||
	    chart->ridge_count == 0 || chart_dot_frames_others(chart, dot))
		return false;
	double drawn = chart->ridges[0].gflops * fmin(1, dot->intensity / chart->ridges[0].intensity);
	return dot->roof_gflops > apart * dot->gflops && apart * dot->roof_gflops < drawn;
}

void draw_stem(struct canvas *canvas, struct pixel from, struct pixel to, const char *colour)
{
	canvas_line(canvas, from, to, (struct stroke){colour, 1, "2 3", CLUTTER_LINE});
	canvas_line(canvas, pixel_toward(to, 0, -5), pixel_toward(to, 0, 5),
		    (struct stroke){colour, 2, NULL, CLUTTER_DOT});
}

static void put_tooltip(FILE *out, const struct dot *dot)
{
	struct units units =
		units_of(dot->row.point ? arithmetic_of(&dot->row.point->counts) : ARITHMETIC_FP);
	fputs("<title>", out);
	put_xml(out, dot->name);
	fprintf(out, ": %s %s at %s%s %s</title>\n", figure(dot->gflops).text, units.rate,
		figure_limit_words(dot->at_least, dot->at_most), figure(dot->intensity).text,
		units.intensity);
}

static void draw_dot(struct drawing *drawing, const struct dot *dot)
{
	FILE *out = drawing->canvas.out;
	struct pixel centre = centre_of(drawing, dot);
	if (drawing->home != SVG_IN_FILE && dot->row.point) {
		fprintf(out, "<g class=\"dot\" data-part=\"%s\" data-disc=\"[%.1f,%.1f,%.1f]\">",
			row_id(dot->subject, dot->row).text, centre.x, centre.y, radius_of(drawing, dot));
	} else {
		fputs("<g class=\"dot\">\n", out);
		put_tooltip(out, dot);
	}
	canvas_marker(&drawing->canvas, centre, marker_of(drawing, dot));
	fputs("</g>\n", out);
}

static void draw_arrow(struct drawing *drawing, const struct dot *before, const struct dot *after)
{
	struct pixel from = centre_of(drawing, before), to = centre_of(drawing, after);
	double angle = pixel_angle(from, to);
	double start = 1.25 * radius_of(drawing, before) + 2;
	double end = pixel_distance(from, to) - 1.25 * radius_of(drawing, after) - 2;
	bool is_whole = before->row.kind == ROW_TOTAL;
	if (end < start + 8)
		return;
	fputs("<g class=\"arrow\">\n", drawing->canvas.out);
	canvas_arrow(&drawing->canvas, pixel_toward(from, angle, start), pixel_toward(from, angle, end),
		     (struct stroke){is_whole ? drawing->palette->ink : drawing->palette->muted,
				     is_whole ? 2 : 1.1, NULL, CLUTTER_DOT});
	fputs("</g>\n", drawing->canvas.out);
}

static int larger_first(const void *a, const void *b, void *drawing)
{
	double first = radius_of(drawing, *(const struct dot *const *)a);
	double second = radius_of(drawing, *(const struct dot *const *)b);
	return (first < second) - (first > second);
}

// Small dots lie on large ones, so that none is lost.
static void draw_markers(struct drawing *drawing, bool major)
{
	const struct chart *chart = drawing->chart;
	const struct dot **order = xcalloc(chart->dot_count + 1, sizeof(const struct dot *));
	size_t count = 0;
	for (size_t i = 0; i < chart->dot_count; i++)
		if (chart->dots[i].major == major)
			order[count++] = &chart->dots[i];
	qsort_r(order, count, sizeof(const struct dot *), larger_first, drawing);
	for (size_t i = 0; i < count; i++)
		draw_dot(drawing, order[i]);
	free(order);
}

void draw_dots(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	draw_markers(drawing, false);
	for (const struct dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++) {
		if (dot_shows_own_roof(drawing, dot))
			draw_stem(&drawing->canvas, centre_of(drawing, dot),
				  drawing_pixel(drawing, dot->intensity, dot->roof_gflops),
				  colour_of(drawing, dot));
		if (is_annotated(drawing, dot))
			draw_ranges(drawing, dot);
		if (dot->at_least)
			draw_arrow_to_right(drawing, dot);
	}
	for (size_t i = 0; i < chart->arrow_count; i++)
		draw_arrow(drawing, &chart->dots[chart->arrows[i].from], &chart->dots[chart->arrows[i].to]);
	draw_markers(drawing, true);
}

static void label_dot(struct drawing *drawing, const struct dot *dot, const struct discs *markers,
		      size_t index)
{
	const struct chart *chart = drawing->chart;
	bool is_part = dot->row.kind != ROW_TOTAL;
	if ((is_part && dot->superseded) || !is_annotated(drawing, dot))
		return;
	char *name = shorten(dot->name, LONGEST_DOT_NAME, CUT_MIDDLE);
	// With its speed, this label is so long that it lands far from its dot, and reads as a roof's.
	bool is_bare = drawing->home == SVG_IN_NARROW_PAGE && chart_dot_frames_others(chart, dot);
	char *detail = is_bare ? NULL : chart_dot_detail(chart, dot);
	struct label label = {name,
			      detail,
			      drawing_series_colour(drawing, dot->series),
			      drawing->palette->muted,
			      drawing->home == SVG_IN_FILE ? 14 : 13,
			      .bold = dot->leads};
	if (!label_marker(&drawing->canvas, markers, index, &label)) {
		free(name);
		label.text = name = shorten(dot->name, CRAMPED_DOT_NAME, CUT_MIDDLE);
		label_marker(&drawing->canvas, markers, index, &label);
	}
	free(detail);
	free(name);
}

void label_dots(struct drawing *drawing)
{
	const struct dot *dots[MOST_LABELS];
	struct disc discs[MOST_LABELS];
	struct discs markers = {discs, 0};
	for (size_t i = 0; i < drawing->chart->dot_count && markers.count < MOST_LABELS; i++) {
		const struct dot *dot = &drawing->chart->dots[i];
		if (!dot->major)
			continue;
		dots[markers.count] = dot;
		markers.items[markers.count++] =
			(struct disc){centre_of(drawing, dot), 1.15 * radius_of(drawing, dot)};
	}
	for (size_t i = 0; i < markers.count; i++)
		label_dot(drawing, dots[i], &markers, i);
}

static void draw_traffic(struct drawing *drawing, double gb_per_s)
{
	struct chart_line line = {
		.slopes = true, .rate = gb_per_s, .meets = drawing->chart->ridges[0].gflops};
	struct value_range extent = chart_line_extent(drawing->chart, &line);
	if (!chart_can_show(gb_per_s) || !(extent.high > 10 * extent.low))
		return;
	struct pixel from = drawing_pixel(drawing, extent.low, gb_per_s * extent.low);
	struct pixel to = drawing_pixel(drawing, extent.high, gb_per_s * extent.high);
	canvas_line(&drawing->canvas, from, to,
		    (struct stroke){drawing->palette->memory, 2, "8 6", CLUTTER_DOT});
	char *rate = xasprintf("%s GB/s", figure(gb_per_s).text);
	label_line(&drawing->canvas, from, to, LINE_END,
		   &(struct label){"its traffic", rate, drawing->palette->memory, .size = 14, .bold = true});
	free(rate);
}

void draw_missing_dot(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	if (chart->dot_count > 0 || chart->unplaced_count == 0 || chart->subjects->count > 1)
		return;
	const struct dot *whole = &chart->unplaced[0];
	if (chart->ridge_count > 0 && !whole->is_limit)
		draw_traffic(drawing, whole->row.point->resources[chart->level].rate);
	struct box frame = drawing->canvas.frame;
	struct placement placement = {{frame.right - 24, frame.bottom - 60}, 0};
	canvas_label(&drawing->canvas, placement, 1,
		     &(struct label){"Not on the roofline:", chart_why_unplaced(whole), drawing->palette->ink,
				     .size = 16, .bold = true});
}
