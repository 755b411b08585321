// Below the axes: a key to what is drawn, what could not be drawn, and where the numbers come from.
#include <math.h>
#include <stdlib.h>

#include "report/svg_drawing.h"
#include "util/util.h"
#include "words/append.h"
#include "words/columns.h"
#include "words/figure.h"

enum {
	ROW_HEIGHT = 19,
	SYMBOL_WIDTH = 18,
	ENTRY_GAP = 16,
	TEXT_SIZE = 12,
	MOST_ENTRIES = 16,
	FEW_ENTRIES = 2,
	LONGEST_NAME = 40
};

struct key {
	struct drawing *drawing;
	struct pixel next; // the middle of the next entry's left edge
};

// Writes the text, and returns where its symbol goes.
static struct pixel add_entry(struct key *key, const char *text)
{
	struct box frame = key->drawing->canvas.frame;
	struct label label = {text, .colour = key->drawing->palette->muted, .size = TEXT_SIZE};
	double width = SYMBOL_WIDTH + label_width(&label);
	if (key->next.x + width > frame.right)
		key->next = (struct pixel){frame.left, key->next.y + ROW_HEIGHT};
	struct pixel start = key->next;
	canvas_label(&key->drawing->canvas, (struct placement){{start.x + SYMBOL_WIDTH, start.y}, 0}, 0,
		     &label);
	key->next.x += width + ENTRY_GAP;
	return (struct pixel){start.x + 6, start.y};
}

static void add_marker(struct key *key, const char *text, enum marker_shape shape, const char *colour,
		       bool hollow)
{
	canvas_marker(&key->drawing->canvas, add_entry(key, text),
		      (struct marker){shape, 4.5, colour, colour, hollow ? 0.15 : 1, CLUTTER_NONE});
}

// Which kinds of thing the chart has.
struct contents {
	bool bounds[BOUND_COUNT], unknown_bounds, regions, stems, at_least, limits;
};

static struct contents contents_of(const struct drawing *drawing)
{
	const struct chart *chart = drawing->chart;
	struct contents has = {0};
	for (const struct dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++) {
		if (!dot->row.point)
			continue;
		enum bound bound = dot->row.point->bound;
		if (dot->series == NO_SERIES && dot->row.kind != ROW_TOTAL && chart->dot_count > 1)
			*(bound == BOUND_UNKNOWN ? &has.unknown_bounds : &has.bounds[bound]) = true;
		has.regions |= dot->row.kind == ROW_REGION;
		has.stems |= dot_shows_own_roof(drawing, dot);
		has.at_least |= dot->at_least;
		has.limits |= dot->is_limit;
	}
	return has;
}

static void add_subjects(struct key *key)
{
	const struct subjects *subjects = key->drawing->chart->subjects;
	for (size_t i = 0; subjects->count > 1 && i < subjects->count && i < MOST_ENTRIES; i++) {
		const struct subject *subject = &subjects->items[i];
		char *text = shorten(subject->name, LONGEST_NAME, CUT_MIDDLE);
		if (subject->result && !subject->result->other_machine &&
		    subject->headline->counts.seconds.value > 0)
			append(&text, ", %s", figure_seconds(subject->headline->counts.seconds.value).text);
		add_marker(key, text, SHAPE_CIRCLE, drawing_series_colour(key->drawing, (int)i), false);
		free(text);
	}
}

static void add_markers(struct key *key, struct contents has)
{
	const char *bound_names[BOUND_COUNT] = {"memory-bound", "compute-bound", "neither"};
	// "Neither" and "unknown" have one colour.
	if (has.unknown_bounds)
		bound_names[BOUND_NEITHER] = has.bounds[BOUND_NEITHER] ? "neither or unknown" : "unknown";
	has.bounds[BOUND_NEITHER] |= has.unknown_bounds;
	const struct palette *palette = key->drawing->palette;
	const char *const bound_colours[BOUND_COUNT] = {palette->memory, palette->compute, palette->neither};
	for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
		if (has.bounds[bound])
			add_marker(key, bound_names[bound], SHAPE_CIRCLE, bound_colours[bound], false);
	if (has.regions)
		add_marker(key, "region", SHAPE_SQUARE, palette->muted, false);
	if (has.limits)
		add_marker(key, "a limit, not a measurement", SHAPE_CIRCLE, palette->muted, true);
	if (key->drawing->chart->curve_count > 0)
		add_marker(key, "measured: A = B * C * ... * C on doubles in DRAM", SHAPE_CIRCLE,
			   palette->muted, false);
}

static void add_signs(struct key *key, struct contents has)
{
	const struct chart *chart = key->drawing->chart;
	struct canvas *canvas = &key->drawing->canvas;
	const char *colour = key->drawing->palette->muted;
	if (chart->subjects->items[0].result && chart->dot_count > 1) {
		struct pixel pixel = add_entry(key, "area: time");
		canvas_marker(canvas, pixel,
			      (struct marker){SHAPE_CIRCLE, 6, colour, colour, 0, CLUTTER_NONE});
		canvas_marker(canvas, pixel_toward(pixel, M_PI_2, 3),
			      (struct marker){SHAPE_CIRCLE, 2.5, colour, colour, 1, CLUTTER_NONE});
	}
	if (key->drawing->has_ranges) {
		struct pixel pixel = add_entry(key, "range");
		draw_bar(canvas, pixel_toward(pixel, 0, -6), pixel_toward(pixel, 0, 6), colour);
	}
	if (has.stems) {
		struct pixel pixel = add_entry(key, "its own roof");
		draw_stem(canvas, pixel_toward(pixel, M_PI_2, 6), pixel_toward(pixel, M_PI_2, -5), colour);
	}
	if (has.at_least) {
		struct pixel pixel = add_entry(key, "or further right");
		canvas_arrow(canvas, pixel_toward(pixel, 0, -6), pixel_toward(pixel, 0, 7),
			     (struct stroke){colour, 1.2, NULL, CLUTTER_NONE});
	}
}

static char *describe_unplaced(const struct chart *chart, size_t most)
{
	char *text = NULL;
	bool said_in_frame = chart->dot_count == 0 && chart->subjects->count == 1;
	for (size_t i = 0; i < chart->unplaced_count && i < most && !said_in_frame; i++) {
		const struct dot *dot = &chart->unplaced[i];
		char *name = shorten(dot->name, LONGEST_NAME, CUT_MIDDLE);
		append(&text, "%s%s (", text ? ", " : "Not shown: ", name);
		if (dot->row.kind != ROW_TOTAL)
			append(&text, "%s%s, ", figure_percent(dot->row.share).text,
			       i == 0 ? " of the time" : "");
		append(&text, "%s)", chart_why_unplaced(dot));
		free(name);
	}
	if (text && chart->unplaced_count > most)
		append(&text, " and %zu more", chart->unplaced_count - most);
	return text;
}

static const char *source_of(const struct result *result)
{
	if (result->flop_source == FLOPS_FROM_PMU)
		return "hardware counters";
	if (result->flop_source == FLOPS_FROM_INSTRUMENT && result->joint.dram_source != DRAM_FROM_NOWHERE)
		return "instrumentation and hardware counters";
	return result->flop_source == FLOPS_FROM_INSTRUMENT ? "instrumentation with simulated caches" : NULL;
}

static char *describe_origin(const struct chart *chart)
{
	const struct subject *first = &chart->subjects->items[0];
	char *text = NULL;
	if (first->result && chart->one_machine) {
		const char *cpu = first->machine.roofs.cpu;
		append(&text, "%s, %d thread%s. ", cpu ? cpu : "An unnamed machine", chart->threads,
		       chart->threads == 1 ? "" : "s");
	}
	if (first->result && source_of(first->result) && chart->subjects->count == 1)
		append(&text, "Counted by %s. ", source_of(first->result));
	return text;
}

double draw_key(struct drawing *drawing, double top)
{
	double left = drawing->canvas.frame.left;
	struct key key = {drawing, {left, top + ROW_HEIGHT / 2.0}};
	struct contents has = contents_of(drawing);
	add_subjects(&key);
	add_markers(&key, has);
	add_signs(&key, has);
	double y = key.next.x > left ? key.next.y + ROW_HEIGHT / 2.0 : top;
	// A page's tables tell the rest.
	bool is_brief = drawing->home != SVG_IN_FILE;
	char *paragraphs[] = {describe_unplaced(drawing->chart, is_brief ? FEW_ENTRIES : MOST_ENTRIES),
			      is_brief ? NULL : describe_origin(drawing->chart)};
	for (size_t i = 0; i < ARRAY_LENGTH(paragraphs); i++) {
		if (paragraphs[i])
			y = canvas_paragraph(&drawing->canvas, y, is_brief ? 3 : 2,
					     (struct label){paragraphs[i], .colour = drawing->palette->muted,
							    .size = TEXT_SIZE});
		free(paragraphs[i]);
	}
	return ceil(y);
}
