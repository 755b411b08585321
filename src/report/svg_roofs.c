// Roofs, ceilings, ridges, and the two sides of the ridge.
#include <math.h>
#include <stdlib.h>

#include "report/labels.h"
#include "report/svg_drawing.h"
#include "util/util.h"
#include "words/append.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/units.h"

enum { LONGEST_LINE_NAME = 36, LABEL_ROOM = 18 };

// Among several machines or ridges, a pixel may be on either side.
static bool is_parted(const struct chart *chart)
{
	return chart->one_machine && !chart->has_own_ridges && chart->ridge_count > 0;
}

void draw_sides(struct drawing *drawing)
{
	if (!is_parted(drawing->chart))
		return;
	const struct ridge *ridge = &drawing->chart->ridges[0];
	double left = drawing->chart->intensity.low;
	struct pixel knee = drawing_pixel(drawing, ridge->intensity, ridge->gflops);
	struct pixel foot = drawing_pixel(drawing, ridge->intensity, 0);
	struct pixel memory[] = {knee, foot, drawing_pixel(drawing, 0, 0),
				 drawing_pixel(drawing, left, ridge->gflops * left / ridge->intensity)};
	struct pixel compute[] = {knee, foot, drawing_pixel(drawing, INFINITY, 0),
				  drawing_pixel(drawing, INFINITY, ridge->gflops)};
	canvas_polygon(&drawing->canvas, memory, ARRAY_LENGTH(memory), drawing->palette->memory_side);
	canvas_polygon(&drawing->canvas, compute, ARRAY_LENGTH(compute), drawing->palette->compute_side);
}

static bool find_ends(const struct drawing *drawing, const struct chart_line *line, struct pixel ends[2])
{
	struct value_range extent = chart_line_extent(drawing->chart, line);
	ends[0] = drawing_pixel(drawing, extent.low, chart_line_gflops(line, extent.low));
	ends[1] = drawing_pixel(drawing, extent.high, chart_line_gflops(line, extent.high));
	return extent.low < extent.high;
}

static struct stroke stroke_of(const struct drawing *drawing, const struct chart_line *line)
{
	const char *colour = drawing_series_colour(drawing, line->series);
	if (line->rank == LINE_CEILING)
		return (struct stroke){drawing->palette->faint, 1, "5 4", CLUTTER_LINE};
	return (struct stroke){colour, line->rank == LINE_ROOF ? 2.5 : 1, NULL, CLUTTER_ROOF};
}

static void draw_line(struct drawing *drawing, const struct chart_line *line)
{
	struct pixel ends[2];
	if (!find_ends(drawing, line, ends))
		return;
	if (line->rank == LINE_CEILING)
		canvas_reserve_line(&drawing->canvas, ends[0], ends[1], stroke_of(drawing, line).clutter);
	else
		canvas_line(&drawing->canvas, ends[0], ends[1], stroke_of(drawing, line));
	// The slope carries on from the roof up to the peak, which follows its roofs in the list.
	if (line->rank == LINE_PEAK && line[-1].rank == LINE_ROOF && !isnan(line->meets))
		canvas_line(&drawing->canvas,
			    drawing_pixel(drawing, line[-1].rate / line->meets, line[-1].rate), ends[0],
			    stroke_of(drawing, line));
}

// Carries the top line on to the left, so that the caches' slopes do not end in the air.
static void draw_cache_top(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	const struct chart_line *fastest = NULL;
	for (const struct chart_line *line = chart->lines; line < chart->lines + chart->line_count; line++)
		if (line->slopes && line->rank == LINE_CEILING && (!fastest || line->rate > fastest->rate))
			fastest = line;
	if (fastest && chart->lines[0].slopes && fastest->rate > chart->lines[0].rate &&
	    chart_can_show(fastest->meets))
		canvas_line_in_gaps(
			&drawing->canvas,
			drawing_pixel(drawing, fastest->meets / fastest->rate, fastest->meets),
			drawing_pixel(drawing, fastest->meets / chart->lines[0].rate, fastest->meets),
			stroke_of(drawing, fastest));
}

void draw_ceilings(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	struct pixel ends[2];
	draw_cache_top(drawing);
	for (const struct chart_line *line = chart->lines; line < chart->lines + chart->line_count; line++)
		if (line->rank == LINE_CEILING && find_ends(drawing, line, ends))
			canvas_line_in_gaps(&drawing->canvas, ends[0], ends[1], stroke_of(drawing, line));
}

static void draw_curve(struct drawing *drawing, const struct curve *curve)
{
	const char *colour = drawing_series_colour(drawing, curve->series);
	for (size_t i = 0; i < curve->count; i++) {
		const struct sweep_point *point = &curve->points[i];
		struct pixel pixel = drawing_pixel(drawing, point->intensity, point->gflops);
		if (i + 1 < curve->count)
			canvas_line(&drawing->canvas, pixel,
				    drawing_pixel(drawing, point[1].intensity, point[1].gflops),
				    (struct stroke){colour, 1.2, NULL, CLUTTER_DOT});
		canvas_marker(
			&drawing->canvas, pixel,
			(struct marker){SHAPE_CIRCLE, 4, colour, drawing->palette->paper, 1, CLUTTER_DOT});
	}
}

// Where the plot is split into two sides, only the ridge that splits it is marked.
static const struct ridge *end_of_marked_ridges(const struct chart *chart)
{
	return chart->ridges + (is_parted(chart) ? 1 : chart->ridge_count);
}

void draw_ridges(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	for (const struct ridge *ridge = chart->ridges; ridge < end_of_marked_ridges(chart); ridge++)
		canvas_line_in_gaps(&drawing->canvas, drawing_pixel(drawing, ridge->intensity, 0),
				    drawing_pixel(drawing, ridge->intensity, ridge->gflops),
				    (struct stroke){drawing_series_colour(drawing, ridge->series), 1, "1 4",
						    CLUTTER_LINE});
}

void draw_roofs(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	for (int rank = LINE_CEILING; rank >= LINE_ROOF; rank--)
		for (size_t i = 0; i < chart->line_count; i++)
			if ((int)chart->lines[i].rank == rank)
				draw_line(drawing, &chart->lines[i]);
	for (const struct ridge *ridge = chart->ridges; ridge < end_of_marked_ridges(chart); ridge++)
		canvas_reserve_line(&drawing->canvas, drawing_pixel(drawing, ridge->intensity, 0),
				    drawing_pixel(drawing, ridge->intensity, ridge->gflops), CLUTTER_LINE);
	for (size_t i = 0; i < chart->curve_count; i++)
		draw_curve(drawing, &chart->curves[i]);
}

static bool is_cache_slope(const struct chart_line *line)
{
	return line->slopes && line->rank == LINE_CEILING;
}

// Whether the next line is a cache's, too close under this one for a label between them.
static bool shares_label(const struct drawing *drawing, size_t index)
{
	const struct chart_line *line = &drawing->chart->lines[index];
	struct pixel ends[2], next[2];
	if (index + 1 == drawing->chart->line_count || !is_cache_slope(line) || !is_cache_slope(line + 1) ||
	    line[1].rate > line->rate || !find_ends(drawing, line, ends) ||
	    !find_ends(drawing, line + 1, next))
		return false;
	double angle = pixel_angle(ends[1], next[1]) - pixel_angle(ends[0], ends[1]);
	return fabs(pixel_distance(ends[1], next[1]) * sin(angle)) < LABEL_ROOM;
}

// A page's plot is small, so a label there gives way to the dots and roofs. The main roof then tries a
// shorter one.
static void place_label(struct drawing *drawing, const struct chart_line *line, const struct pixel ends[2],
			struct label label)
{
	enum line_end wanted = line->slopes ? LINE_START : LINE_END;
	struct label brief = label;
	brief.text = "roof";
	if (drawing->home == SVG_IN_FILE)
		label_line(&drawing->canvas, ends[0], ends[1], wanted, &label);
	else if (!label_line_if_clear(&drawing->canvas, ends[0], ends[1], wanted, &label) &&
		 line->rank == LINE_ROOF)
		label_line_if_clear(&drawing->canvas, ends[0], ends[1], wanted, &brief);
}

void label_roofs(struct drawing *drawing, enum line_rank rank)
{
	for (size_t i = 0; i < drawing->chart->line_count; i++) {
		const struct chart_line *line = &drawing->chart->lines[i];
		struct pixel ends[2];
		if (line->rank != rank || !find_ends(drawing, line, ends))
			continue;
		char *name = shorten(line->name, LONGEST_LINE_NAME, CUT_MIDDLE);
		char *rate = xstrdup(figure(line->rate).text);
		for (; shares_label(drawing, i); i++) {
			const struct chart_line *next = &drawing->chart->lines[i + 1];
			append(&rate, ", %s %s", next->name, figure(next->rate).text);
		}
		// The lowest of the lines is the longest.
		find_ends(drawing, &drawing->chart->lines[i], ends);
		append(&rate, " %s", line->slopes ? "GB/s" : units_of(drawing->chart->arithmetic).rate);
		struct label label = {name, rate, drawing_series_colour(drawing, line->series), .size = 14,
				      .bold = rank == LINE_ROOF};
		if (rank == LINE_CEILING)
			label = (struct label){name, rate, drawing->palette->muted, .size = 12};
		place_label(drawing, line, ends, label);
		free(rate);
		free(name);
	}
}

static void label_sides(struct drawing *drawing, const struct ridge *ridge)
{
	struct pixel foot = drawing_pixel(drawing, ridge->intensity, 0);
	struct box frame = drawing->canvas.frame;
	foot.y -= 3;
	label_line(&drawing->canvas, (struct pixel){frame.left, foot.y}, foot, LINE_END,
		   &(struct label){"memory-bound", .colour = drawing->palette->memory, .size = 14});
	label_line(&drawing->canvas, foot, (struct pixel){frame.right, foot.y}, LINE_START,
		   &(struct label){"compute-bound", .colour = drawing->palette->compute, .size = 14});
}

void label_ridges(struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	if (is_parted(chart))
		label_sides(drawing, &chart->ridges[0]);
	for (const struct ridge *ridge = chart->ridges; ridge < end_of_marked_ridges(chart); ridge++) {
		const char *colour = ridge->series == NO_SERIES
					     ? drawing->palette->muted
					     : drawing_series_colour(drawing, ridge->series);
		struct figure intensity = figure(ridge->intensity);
		label_line(&drawing->canvas, drawing_pixel(drawing, ridge->intensity, 0),
			   drawing_pixel(drawing, ridge->intensity, ridge->gflops), LINE_START,
			   &(struct label){"ridge", intensity.text, colour, .size = 12});
	}
}
