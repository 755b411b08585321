// The run over time: its phases, and a bar for each step's speed and traffic. timeline.js adds up the steps
// of a stretch from the figures that each carries.
#include <math.h>
#include <stdlib.h>

#include "page/section.h"
#include "report/escape.h"
#include "report/timeline.h"
#include "words/cause_text.h"
#include "words/units.h"

// The drawing is stretched to fit. It has two tracks, one above the other.
enum { WIDTH = 1000, TRACK_HEIGHT = 46, TRACK_PITCH = 54 };
enum { SLIDER_POSITIONS = 100 };

struct track_scale {
	enum arithmetic_kind arithmetic;
	double seconds, top_rate, top_gb_per_s;
};

static double seconds_of(const struct part *step)
{
	return fmax(step->point.counts.seconds.value, 0);
}

static struct track_scale scale_of(const struct result *result)
{
	struct track_scale scale = {.arithmetic = arithmetic_of(&result->total.counts)};
	for (size_t i = 0; i < result->timeline.count; i++) {
		const struct part *step = &result->timeline.items[i];
		scale.seconds += seconds_of(step);
		scale.top_rate = fmax(scale.top_rate, position_on(&step->point, scale.arithmetic).rate);
		scale.top_gb_per_s = fmax(scale.top_gb_per_s, step->point.resources[RESOURCE_DRAM].rate);
	}
	return scale;
}

static void put_phase(const struct section *section, const struct phase *phase, double seconds)
{
	FILE *out = section->out;
	fprintf(out, "<button class=\"%s\" style=\"flex-grow:%.1f\"", bound_class(phase->bound),
		WIDTH * (phase->to - phase->from) / seconds);
	put_data(out, "from", phase->from);
	put_data(out, "to", phase->to);
	fputc('>', out);
	if (phase->function)
		put_element_once(out, "b", function_title(phase->function));
	fprintf(out, " <span>%s</span></button>", phase_verdict(phase));
}

static void put_list(FILE *out, const char *name, const double *values, size_t count)
{
	fprintf(out, " data-%s=\"[", name);
	for (size_t i = 0; i < count; i++) {
		fputs(i > 0 ? "," : "", out);
		put_number(out, values[i]);
	}
	fputs("]\"", out);
}

static void put_step_figures(FILE *out, const struct point *point, struct track_scale scale)
{
	const struct counts *counts = &point->counts;
	double bytes[LEVEL_COUNT], saved[CAUSE_COUNT] = {0};
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		bytes[level] = counts_bytes(counts, level);
	struct cause_list causes = causes_listed(counts);
	for (int i = 0; i < causes.count; i++)
		saved[causes.items[i]] = causes_seconds_saved(counts, causes.items[i]);
	put_data(out, "seconds", fmax(counts->seconds.value, 0));
	put_data(out, "amount", position_on(point, scale.arithmetic).amount.value);
	put_list(out, "bytes", bytes, LEVEL_COUNT);
	put_list(out, "saved", saved, CAUSE_COUNT);
}

static void put_step(const struct section *section, const struct part *step, double start,
		     struct track_scale scale)
{
	FILE *out = section->out;
	const struct point *point = &step->point;
	fprintf(out, "<path class=\"step %s\" data-function=\"%s\"", bound_class(point->bound),
		id_of_function(section, step->name).text);
	put_step_figures(out, point, scale);
	const double heights[] = {position_on(point, scale.arithmetic).rate / scale.top_rate,
				  point->resources[RESOURCE_DRAM].rate / scale.top_gb_per_s};
	fputs(" d=\"", out);
	// A step that does none of either still shows its colour.
	for (int track = 0; track < 2; track++)
		fprintf(out, "M%.2f %dh%.2fv-%.1fH%.2fz", WIDTH * start / scale.seconds,
			TRACK_HEIGHT + track * TRACK_PITCH, WIDTH * seconds_of(step) / scale.seconds,
			fmax(TRACK_HEIGHT * heights[track], 1.5), WIDTH * start / scale.seconds);
	fputs("\"/>\n", out);
}

static void put_tracks(const struct section *section, struct track_scale scale)
{
	FILE *out = section->out;
	const struct parts *steps = &section->result->timeline;
	fprintf(out,
		"<p class=\"scales\"><span>%s<small>0 to %s</small></span>"
		"<span>DRAM GB/s<small>0 to %s</small></span></p>\n",
		units_of(scale.arithmetic).rate, figure(scale.top_rate).text,
		figure(scale.top_gb_per_s).text);
	fprintf(out,
		"<svg class=\"tracks\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" "
		"aria-label=\"Speed and DRAM traffic over time\">\n"
		"<rect class=\"stretch\" height=\"100%%\"/>\n",
		WIDTH, TRACK_HEIGHT + TRACK_PITCH);
	double start = 0;
	for (size_t i = 0; i < steps->count; start += seconds_of(&steps->items[i++]))
		put_step(section, &steps->items[i], start, scale);
	fputs("</svg>\n", out);
}

static void put_sliders(FILE *out, double seconds)
{
	fputs("<div class=\"sliders\">", out);
	for (int end = 0; end < 2; end++)
		fprintf(out,
			"<input type=\"range\" autocomplete=\"off\" max=\"%d\" value=\"%d\" "
			"aria-label=\"%s of the stretch\">",
			SLIDER_POSITIONS, end * SLIDER_POSITIONS, end ? "End" : "Start");
	fprintf(out,
		"</div><p class=\"axis\"><span>0 s</span><span class=\"hint\">Drag to choose a "
		"stretch.</span>"
		"<span>%s</span></p>\n",
		figure_seconds(seconds).text);
}

// The script fills this in, and keeps the causes that the stretch has.
static void put_stretch_readout(FILE *out, struct track_scale scale)
{
	fprintf(out,
		"<div class=\"readout stretch\" hidden><h3><span></span> "
		"<button class=\"link\">Show all</button></h3><p class=\"figures\">"
		"<span><strong></strong> s</span><span><strong></strong> %s</span>"
		"<span><strong></strong> GB/s of DRAM</span></p><ul class=\"causes\">",
		units_of(scale.arithmetic).rate);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		fprintf(out,
			"<li class=\"%s\" data-cause=\"%d\"><b>%s</b><i class=\"bar\"></i><span></span></li>",
			cause_class(cause), cause, cause_title(cause, NULL).text);
	fputs("</ul></div>\n", out);
}

void put_timeline(const struct section *section)
{
	FILE *out = section->out;
	struct track_scale scale = scale_of(section->result);
	if (section->result->timeline.count < 2 || !(scale.seconds > 0))
		return;
	fprintf(out, "<div class=\"timeline\" data-arithmetic=\"%d\"><div class=\"phases\">",
		scale.arithmetic);
	struct phases phases = phases_to_show(section->result);
	for (size_t i = 0; i < phases.count; i++)
		put_phase(section, &phases.items[i], scale.seconds);
	fputs("</div>\n", out);
	put_tracks(section, scale);
	put_sliders(out, scale.seconds);
	fputs("</div>\n", out);
	put_stretch_readout(out, scale);
}
