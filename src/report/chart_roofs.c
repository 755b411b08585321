// Chooses a chart's lines. One result gets the roofs that its verdict used, so that the picture and the words
// agree; machines and overlays get the machine's best.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/chart.h"
#include "util/util.h"
#include "words/units.h"

enum { MOST_DOTS_FOR_ALL_CEILINGS = 8 };

// Lines closer than this ratio would read as one.
static const double least_gap = 1.2, least_slope_gap = 1.07;
// Roofs that agree this well are those of one machine, measured twice.
static const double same_machine_ratio = 1.15;

struct roofline {
	const struct roofs *roofs;
	int threads;
	enum precision precision;
	double gb_per_s, gflops;
	const char *arithmetic; // what `gflops` is the roof for; NULL for the peak
	int series;
	const char *owner; // tells it from other rooflines, or NULL
	bool is_integer;
	enum element element; // in place of the precision, if so
};

static bool is_near(double a, double b, double ratio)
{
	return a < ratio * b && b < ratio * a;
}

static double peak_of(const struct roofline *roofline)
{
	if (roofline->is_integer)
		return roofs_peak_int_gops(roofline->roofs, roofline->threads, roofline->element);
	return roofs_peak_gflops(roofline->roofs, roofline->threads, roofline->precision);
}

static bool is_crowded(const struct chart *chart, const struct chart_line *line)
{
	for (size_t i = 0; i < chart->line_count; i++)
		if (chart->lines[i].slopes == line->slopes &&
		    is_near(chart->lines[i].rate, line->rate, line->slopes ? least_slope_gap : least_gap))
			return true;
	return false;
}

// Takes over the line's name.
static void add_line(struct chart *chart, struct chart_line line)
{
	if (chart_can_show(line.rate) && !(line.rank == LINE_CEILING && is_crowded(chart, &line)))
		CHART_APPEND(chart->lines, chart->line_count, line);
	else
		free(line.name);
}

static char *name_for(const struct roofline *roofline, const char *what)
{
	return roofline->owner ? xasprintf("%s: %s", roofline->owner, what) : xstrdup(what);
}

static void add_roofline(struct chart *chart, const struct roofline *roofline)
{
	char peak[sizeof("int16 peak")] = "peak";
	if (!roofline->roofs->on_paper)
		snprintf(peak, sizeof(peak), "%s peak",
			 roofline->is_integer ? roof_element_names[roofline->element]
					      : roof_precision_names[roofline->precision]);
	// Measured rates differ a little even where the code is the best there can be.
	bool below_peak = roofline->gflops < 0.97 * peak_of(roofline);
	const char *arithmetic = roofline->arithmetic ? roofline->arithmetic : peak;

	add_line(chart,
		 (struct chart_line){true, roofline->gb_per_s, roofline->gflops, LINE_ROOF, roofline->series,
				     name_for(roofline, level_titles[chart->level])});
	add_line(chart, (struct chart_line){false, roofline->gflops, roofline->gb_per_s, LINE_ROOF,
					    roofline->series, name_for(roofline, arithmetic)});
	bool is_fewer_threads = chart->subjects->count == 1 && chart->line_count > 2;
	if (below_peak && !is_fewer_threads)
		add_line(chart, (struct chart_line){false, peak_of(roofline), roofline->gb_per_s, LINE_PEAK,
						    roofline->series, name_for(roofline, peak)});
	struct ridge ridge = {roofline->gflops / roofline->gb_per_s, roofline->gflops, roofline->series};
	if (chart_can_show(roofline->gflops) && chart_can_show(roofline->gb_per_s) &&
	    chart_can_show(ridge.intensity))
		CHART_APPEND(chart->ridges, chart->ridge_count, ridge);
	if (!chart->threads)
		chart->threads = roofline->threads;
}

static void add_compute_ceiling(struct chart *chart, const struct roofline *roofline, enum width width,
				enum mix mix)
{
	double gflops = roofs_gflops(roofline->roofs, roofline->threads, roofline->precision, width, mix);
	const char *operation = mix == MIX_FMA ? "FMA" : roof_mix_names[mix];
	char *name = width == WIDTH_SCALAR ? xasprintf("scalar %s", operation)
					   : xasprintf("%d-bit %s", roof_width_bits[width], operation);
	add_line(chart,
		 (struct chart_line){false, gflops, roofline->gb_per_s, LINE_CEILING, NO_SERIES, name});
}

static void add_cache_ceilings(struct chart *chart, const struct roofline *roofline)
{
	double top = fmax(roofline->gflops, peak_of(roofline));
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		if (level != chart->level)
			add_line(chart,
				 (struct chart_line){
					 true, roofs_peak_gb_per_s(roofline->roofs, roofline->threads, level),
					 top, LINE_CEILING, NO_SERIES, xstrdup(level_titles[level])});
}

static void add_integer_ceilings(struct chart *chart, const struct roofline *roofline)
{
	for (enum width width = WIDTH_512; width >= WIDTH_128; width--) {
		double gops = roofs_int_gops(roofline->roofs, roofline->threads, roofline->element, width);
		char *name =
			xasprintf("%d-bit %s", roof_width_bits[width], roof_element_names[roofline->element]);
		add_line(chart,
			 (struct chart_line){false, gops, roofline->gb_per_s, LINE_CEILING, NO_SERIES, name});
	}
}

static void add_ceilings(struct chart *chart, const struct roofline *roofline)
{
	if (roofline->roofs->on_paper)
		return;
	add_cache_ceilings(chart, roofline);
	if (roofline->is_integer) {
		add_integer_ceilings(chart, roofline);
		return;
	}
	enum width widest = WIDTH_512;
	while (widest > WIDTH_SCALAR &&
	       isnan(roofs_gflops(roofline->roofs, roofline->threads, roofline->precision, widest, MIX_ADD)))
		widest--;
	// The first is what data sheets call the peak, and the second where compilers stop if there are 512
	// bits.
	add_compute_ceiling(chart, roofline, widest, MIX_FMA);
	if (widest == WIDTH_512)
		add_compute_ceiling(chart, roofline, WIDTH_256, MIX_FMA);
	add_compute_ceiling(chart, roofline, widest, MIX_ADD);
	add_compute_ceiling(chart, roofline, WIDTH_SCALAR, MIX_ADD);
	if (chart->dot_count <= MOST_DOTS_FOR_ALL_CEILINGS)
		add_compute_ceiling(chart, roofline, WIDTH_SCALAR, MIX_FMA);
}

static enum element main_element(const struct chart *chart)
{
	const struct point *first = chart->dot_count > 0 ? chart->dots[0].row.point : NULL;
	int element = first ? point_main_element(&first->counts) : -1;
	return element < 0 ? ELEMENT_INT8 : element;
}

static struct roofline best_roofline(const struct chart *chart, const struct roofs *roofs, int threads,
				     enum precision precision)
{
	struct roofline roofline = {roofs,
				    threads,
				    precision,
				    roofs_peak_gb_per_s(roofs, threads, chart->level),
				    .series = NO_SERIES,
				    .is_integer = chart->arithmetic == ARITHMETIC_INT,
				    .element = main_element(chart)};
	roofline.gflops = peak_of(&roofline);
	return roofline;
}

// The machine's best roofline, on as many threads as the subject's busiest major dot used.
static struct roofline best_roofline_of(const struct chart *chart, size_t index)
{
	const struct subject *subject = &chart->subjects->items[index];
	const struct roofs *roofs = &subject->machine.roofs;
	if (!subject->result)
		return best_roofline(chart, roofs, roofs_most_threads(roofs), PRECISION_FP64);
	int threads = subject->headline->roof_threads;
	for (size_t i = 0; i < chart->dot_count; i++) {
		const struct dot *dot = &chart->dots[i];
		if (dot->subject == index && dot->major && dot->row.point &&
		    dot->row.point->roof_threads > threads)
			threads = dot->row.point->roof_threads;
	}
	int precision = point_main_precision(&subject->headline->counts);
	bool has_roof = precision >= 0 && precision != PRECISION_FP80 &&
			!isnan(roofs_peak_gflops(roofs, threads, precision));
	return best_roofline(chart, roofs, threads, has_roof ? precision : PRECISION_FP64);
}

// A function may have a better mix than the whole program has, and must not seem to pass the roof for that.
static void raise_over_dots(const struct chart *chart, struct roofline *roofline)
{
	for (size_t i = 0; i < chart->dot_count; i++) {
		const struct dot *dot = &chart->dots[i];
		if (!dot->row.point)
			continue;
		const struct resource_use *resources = dot->row.point->resources;
		if (dot->major && dot->gflops > roofline->gflops)
			roofline->gflops =
				fmax(roofline->gflops, position_of(dot->row.point).arithmetic_roof);
		if (dot->major && dot->gflops > roofline->gb_per_s * dot->intensity)
			roofline->gb_per_s = fmax(roofline->gb_per_s, resources[chart->level].roof);
	}
}

static void add_roofs_of_result(struct chart *chart)
{
	const struct counts *counts = &chart->subjects->items[0].headline->counts;
	struct roofline roofline = best_roofline_of(chart, 0);
	double matching = roofline.is_integer
				  ? roofs_matching_int_gops(roofline.roofs, roofline.threads, counts)
				  : roofs_matching_gflops(roofline.roofs, roofline.threads, counts);
	roofline.gb_per_s = roofs_matching_gb_per_s(roofline.roofs, roofline.threads, chart->level, counts);
	if (chart->dot_count > 0 && !isnan(matching) && !roofline.roofs->on_paper) {
		roofline.gflops = matching;
		roofline.arithmetic = "roof for its arithmetic";
	}
	raise_over_dots(chart, &roofline);
	add_roofline(chart, &roofline);
	add_ceilings(chart, &roofline);
}

// A sweep is drawn under the roofs of its own kernels.
static void add_sweep(struct chart *chart, const struct sweep *sweep, struct roofline *roofline)
{
	struct curve curve = {sweep->points, 0, roofline->series};
	const struct sweep_point *end = sweep->points + sweep->count;
	while (curve.points < end && curve.points->threads != roofline->threads)
		curve.points++;
	for (const struct sweep_point *point = curve.points;
	     point < end && point->threads == roofline->threads; point++, curve.count++) {
		if (point->memory_bound) {
			roofline->gb_per_s = point->roof_gflops / point->intensity;
		} else {
			roofline->gflops = point->roof_gflops;
			roofline->arithmetic = "fp64 mul";
		}
	}
	if (curve.count > 0)
		CHART_APPEND(chart->curves, chart->curve_count, curve);
}

static void add_machine_on_threads(struct chart *chart, struct roofline *roofline, int series)
{
	char owner[sizeof("2147483647 threads") + 1];
	snprintf(owner, sizeof(owner), "%d thread%s", roofline->threads, roofline->threads == 1 ? "" : "s");
	roofline->series = series;
	roofline->owner = series == NO_SERIES ? NULL : owner;
	add_sweep(chart, &chart->subjects->items[0].machine.sweep, roofline);
	add_roofline(chart, roofline);
	roofline->owner = NULL;
}

static void add_roofs_of_machine(struct chart *chart)
{
	struct roofline all = best_roofline_of(chart, 0);
	const struct sweep *sweep = &chart->subjects->items[0].machine.sweep;
	bool also_one_thread = all.threads > 1 && !all.roofs->on_paper;
	int series = 0;
	add_machine_on_threads(chart, &all, also_one_thread ? series++ : NO_SERIES);
	for (size_t i = 0; i < sweep->count && series < 4; i++) {
		int threads = sweep->points[i].threads;
		if (threads > 1 && threads < all.threads &&
		    (i == 0 || threads != sweep->points[i - 1].threads)) {
			struct roofline some = best_roofline(chart, all.roofs, threads, PRECISION_FP64);
			add_machine_on_threads(chart, &some, series++);
		}
	}
	if (also_one_thread) {
		struct roofline one = best_roofline(chart, all.roofs, 1, PRECISION_FP64);
		add_machine_on_threads(chart, &one, series);
	}
	if (sweep->count == 0)
		add_ceilings(chart, &all);
}

static bool are_alike(const struct roofline *a, const struct roofline *b)
{
	const char *cpu = a->roofs->cpu, *other_cpu = b->roofs->cpu;
	return cpu && other_cpu && strcmp(cpu, other_cpu) == 0 && a->threads == b->threads &&
	       a->precision == b->precision && is_near(a->gflops, b->gflops, same_machine_ratio) &&
	       is_near(a->gb_per_s, b->gb_per_s, same_machine_ratio);
}

// Results from one machine share a roofline, the higher of theirs. Machines that were named never do.
static bool share_roofline(struct roofline *rooflines, size_t count, const struct roofline *next)
{
	for (struct roofline *earlier = rooflines; earlier < rooflines + count; earlier++) {
		if (are_alike(earlier, next)) {
			earlier->gflops = fmax(earlier->gflops, next->gflops);
			earlier->gb_per_s = fmax(earlier->gb_per_s, next->gb_per_s);
			return true;
		}
	}
	return false;
}

static bool has_own_ridge(const struct dot *dot)
{
	return dot->leads && dot->row.point && dot->row.point->ridge_side != BOUND_UNKNOWN &&
	       chart_can_show(position_of(dot->row.point).ridge_intensity);
}

// A result's text speaks of the ridge for its own arithmetic, which is left of the machine's.
static bool has_dot_across_ridge(const struct chart *chart)
{
	for (const struct dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++)
		for (size_t i = 0; has_own_ridge(dot) && i < chart->ridge_count; i++)
			if ((chart->one_machine || chart->ridges[i].series == dot->series) &&
			    (dot->intensity < chart->ridges[i].intensity) !=
				    (dot->row.point->ridge_side == BOUND_MEMORY))
				return true;
	return false;
}

static void use_own_ridges(struct chart *chart)
{
	chart->has_own_ridges = true;
	chart->ridge_count = 0;
	for (const struct dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++) {
		if (!has_own_ridge(dot))
			continue;
		struct position position = position_of(dot->row.point);
		struct ridge ridge = {position.ridge_intensity, position.arithmetic_roof, dot->series};
		CHART_APPEND(chart->ridges, chart->ridge_count, ridge);
		add_line(chart, (struct chart_line){false, ridge.gflops, ridge.gflops / ridge.intensity,
						    LINE_OWN_ROOF, dot->series,
						    xasprintf("%s: its roof", dot->name)});
	}
}

static void add_overlaid_roofs(struct chart *chart)
{
	struct roofline *rooflines = xcalloc(chart->subjects->count, sizeof(*rooflines));
	size_t count = 0;
	for (size_t i = 0; i < chart->subjects->count; i++) {
		const struct subject *subject = &chart->subjects->items[i];
		struct roofline roofline = best_roofline_of(chart, i);
		roofline.series = (int)i;
		roofline.owner = subject->name;
		if (!roofline.is_integer)
			add_sweep(chart, &subject->machine.sweep, &roofline);
		if (!subject->result || !share_roofline(rooflines, count, &roofline))
			rooflines[count++] = roofline;
	}
	if (count == 1) {
		rooflines[0].series = NO_SERIES;
		rooflines[0].owner = NULL;
	}
	for (size_t i = 0; i < count; i++)
		add_roofline(chart, &rooflines[i]);
	chart->one_machine = count == 1;
	if (chart->level == LEVEL_DRAM && has_dot_across_ridge(chart))
		use_own_ridges(chart);
	if (count == 1)
		add_ceilings(chart, &rooflines[0]);
	free(rooflines);
}

void chart_add_roofs(struct chart *chart)
{
	chart->one_machine = true;
	if (chart->subjects->count > 1)
		add_overlaid_roofs(chart);
	else if (chart->subjects->items[0].result)
		add_roofs_of_result(chart);
	else
		add_roofs_of_machine(chart);
}
