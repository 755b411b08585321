#include "report/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/thread_balance.h"
#include "report/advice.h"
#include "report/headline.h"
#include "report/job.h"
#include "report/joint.h"
#include "report/notes.h"
#include "report/timeline.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/figure.h"
#include "words/units.h"

static const char *const resource_titles[RESOURCE_COUNT] = {"L1",   "L2",         "L3",
							    "DRAM", "arithmetic", "integer arithmetic"};

static void append_range(char **text, struct figure low, struct figure high)
{
	if (strcmp(low.text, high.text) != 0)
		append(text, " (%s to %s)", low.text, high.text);
}

static void append_amount(char **text, struct estimate amount, const char *unit)
{
	append(text, "%s", figure_with_unit(amount.value, unit).text);
	append_range(text, figure_with_unit(amount.low, unit), figure_with_unit(amount.high, unit));
}

// Another machine's clock says nothing of this run's cycles.
static double instructions_per_cycle(const struct result *result)
{
	bool is_other_cpu =
		result->cpu && result->machine.cpu && strcmp(result->cpu, result->machine.cpu) != 0;
	return result->other_machine || is_other_cpu
		       ? NAN
		       : position_instructions_per_cycle(&result->total, &result->machine);
}

static void describe_instruction_speed(char **text, const struct result *result)
{
	double per_cycle = instructions_per_cycle(result), rate = position_of(&result->total).rate;
	if (isfinite(rate))
		append(text, "%s GInstr/s", figure(rate).text);
	else
		append(text, "too short to time");
	if (isfinite(rate) && isfinite(per_cycle))
		append(text, ", about %s instructions a cycle", figure(per_cycle).text);
}

// Data sheets give the peak of fused multiply-adds alone.
static void append_reason_for_peak(char **text, const struct result *result)
{
	static const double notable_ratio = 1.1;
	const struct point *point = &result->total;
	int precision = point_main_precision(&point->counts);
	if (precision < 0)
		precision = PRECISION_FP64;
	double of_fma = 0, with_adds = 0;
	for (enum width width = 0; width < WIDTH_COUNT; width++) {
		of_fma = fmax(of_fma,
			      roofs_gflops(&result->machine, point->roof_threads, precision, width, MIX_FMA));
		with_adds = fmax(with_adds, roofs_gflops(&result->machine, point->roof_threads, precision,
							 width, MIX_FMA_ADD));
	}
	bool adders_set_peak =
		point->peak_gflops < notable_ratio * with_adds && point->peak_gflops > notable_ratio * of_fma;
	if (arithmetic_of(&point->counts) == ARITHMETIC_FP && of_fma > 0 && adders_set_peak)
		append(text, " (FMAs give %s, and separate adders the rest)", figure(of_fma).text);
}

void describe_peak(char **text, const struct result *result)
{
	const struct point *point = &result->total;
	struct position position = position_of(point);
	if (point->bound == BOUND_NEITHER || !isfinite(position.peak_rate))
		return;
	append(text, "%s %s", figure(position.peak_rate).text, units_of_point(point).rate);
	append_reason_for_peak(text, result);
}

static void describe_speed(char **text, const struct result *result)
{
	const struct point *point = &result->total;
	struct position position = position_of(point);
	if (arithmetic_of(&point->counts) == ARITHMETIC_NONE) {
		describe_instruction_speed(text, result);
		return;
	}
	if (!(position.rate > 0)) {
		append(text, position.rate == 0 ? "0 GFlop/s: no floating-point arithmetic" : "not counted");
		return;
	}
	append(text, "%s %s", figure(position.rate).text, units_of_point(point).rate);
	if (isnan(position.arithmetic_roof))
		append(text, "; no roof is known for this arithmetic");
	else if (point->bound == BOUND_MEMORY || point->bound == BOUND_COMPUTE)
		append(text, "; its roof is %s", figure(position.roof_rate).text);
	if (!isnan(position.peak_rate))
		append(text, "; the peak is %s", figure(position.peak_rate).text);
	append_reason_for_peak(text, result);
}

// A narrow range of intensities would only repeat the range of the bytes.
static void append_intensity_range(char **text, const struct point *point)
{
	static const double wide_ratio = 1.3;
	struct position position = position_of(point);
	double low = position.amount.low / point->counts.dram_bytes.high;
	double high = position.amount.high / point->counts.dram_bytes.low;
	if (position.at_least || !(high > wide_ratio * low))
		return;
	if (isinf(high))
		append(text, " (at least %s)", figure(low).text);
	else
		append_range(text, figure(low), figure(high));
}

static const char *side_of_ridge(const struct point *point)
{
	if (point->ridge_side == BOUND_MEMORY)
		return "left";
	double with_writes = point->counts.flops.value / point->counts.dram_bytes.high;
	return point->intensity_at_most && with_writes < point->ridge_intensity ? "on either side" : "right";
}

static void describe_intensity(char **text, const struct result *result)
{
	const struct point *point = &result->total;
	struct position position = position_of(point);
	if (isnan(position.intensity))
		return;
	append(text, "%s%s %s", figure_limit_words(position.at_least, position.at_most),
	       figure(position.intensity).text, units_of_point(point).intensity);
	append_intensity_range(text, point);
	if (point->ridge_side != BOUND_UNKNOWN && position.intensity > 0)
		append(text, ", %s of the ridge at %s", side_of_ridge(point),
		       figure(position.ridge_intensity).text);
	if (position.core_intensity > 0 && isfinite(position.core_intensity))
		append(text, "; %s counting all loads and stores", figure(position.core_intensity).text);
}

static void describe_dram(char **text, const struct result *result)
{
	struct estimate bytes = result->total.counts.dram_bytes;
	double gb_per_s = result->total.resources[RESOURCE_DRAM].rate;
	if (isnan(bytes.value)) {
		append(text, "not counted");
	} else if (bytes.value == 0) {
		append(text, "0 GB/s: no traffic seen (at most %s)", figure_bytes(bytes.high).text);
	} else {
		if (!isnan(gb_per_s))
			append(text, "%s GB/s; ", figure(gb_per_s).text);
		append_amount(text, bytes, "B");
		append(text, " in all");
	}
}

static const char *const width_titles[WIDTH_COUNT] = {"scalar", "128-bit vectors", "256-bit vectors",
						      "512-bit vectors", "matrix tiles"};

static void describe_flops(char **text, const struct counts *counts)
{
	double flops = counts->flops.value;
	if (!(flops > 0))
		return;
	append_amount(text, counts->flops, "Flop");
	int precision = point_main_precision(counts), width = point_main_width(counts);
	if (precision >= 0)
		append(text, "; %s %s", figure_percent(counts->flops_by_precision[precision] / flops).text,
		       roof_precision_names[precision]);
	if (precision >= 0 && width >= 0)
		append(text, ", %s %s", figure_percent(point_flops_of_width(counts, width) / flops).text,
		       width_titles[width]);
	else if (width >=
		 0) // counters that see only flops per instruction cannot tell one vector from another
		append(text, "; %s scalar",
		       figure_percent(point_flops_of_width(counts, WIDTH_SCALAR) / flops).text);
}

static void describe_int_ops(char **text, const struct counts *counts)
{
	append(text, "%s on integers", figure_with_unit(counts->int_ops, "Op").text);
	int element = point_main_element(counts);
	if (element >= 0)
		append(text, "; %s %s, mostly in %s",
		       figure_percent(counts_int_ops_of_element(counts, element) / counts->int_ops).text,
		       roof_element_names[element], width_titles[point_main_int_width(counts)]);
}

static void describe_work(char **text, const struct result *result)
{
	const struct counts *counts = &result->total.counts;
	enum arithmetic_kind kind = arithmetic_of(counts);
	if (kind == ARITHMETIC_FP)
		describe_flops(text, counts);
	else if (kind == ARITHMETIC_INT)
		describe_int_ops(text, counts);
	else
		append(text, "%s; next to no floating-point or vector arithmetic",
		       figure_with_unit(counts->instructions, "Instr").text);
}

static void append_threads(char **text, double threads)
{
	static const double tolerance = 0.05;
	if (threads >= 1 - tolerance && fabs(threads - round(threads)) <= tolerance * threads)
		append(text, " on %.0f thread%s", threads, round(threads) == 1 ? "" : "s");
	else if (threads > 1)
		append(text, " with %.1f cores busy on average", threads);
	else if (threads >= 0)
		append(text, ", %s busy", figure_percent(threads).text);
}

void describe_run(char **text, const struct result *result)
{
	// The speeds of a program that only sleeps are those of its start-up, spread thin.
	static const double least_threads = 0.05, least_gb_per_s = 0.1;
	const struct point *point = &result->total;
	if (!(point->counts.seconds.value > 0)) {
		append(text, "too short to time");
		return;
	}
	append(text, "%s", figure_seconds(point->counts.seconds.value).text);
	append_threads(text, point->threads);
	if (result->runs > 1)
		append(text, ", median of %d runs", result->runs);
	if (point->threads < least_threads)
		return;
	double rate = position_of(point).rate, gb_per_s = point->resources[RESOURCE_DRAM].rate;
	if (isfinite(rate))
		append(text, ", at %s %s", figure(rate).text, units_of_point(point).rate);
	if (gb_per_s >= least_gb_per_s)
		append(text, "%s %s GB/s of DRAM", isfinite(rate) ? " and" : ", at", figure(gb_per_s).text);
}

static void describe_time(char **text, const struct result *result)
{
	struct estimate seconds = result->total.counts.seconds;
	if (isnan(seconds.value))
		return;
	append(text, "%s", figure_seconds(seconds.value).text);
	append_range(text, figure_seconds(seconds.low), figure_seconds(seconds.high));
	append_threads(text, result->total.threads);
	if (result->runs > 1)
		append(text, ", median of %d runs", result->runs);
	double modelled = causes_modelled_seconds(&result->total.counts);
	if (isfinite(modelled))
		append(text, "; the model expects %s", figure_seconds(modelled).text);
}

static void describe_threads(char **text, const struct result *result)
{
	static const double even_ratio = 1.05;
	struct thread_balance balance = thread_balance_of(result);
	if (balance.workers < 2 || isnan(balance.imbalance) || result->total.counts.seconds.value < 0.02)
		return;
	append(text, "%d busy for %s to %s", balance.workers, figure_seconds(balance.least_seconds).text,
	       figure_seconds(balance.most_seconds).text);
	if (balance.most_flops > 0 && arithmetic_of(&result->total.counts) == ARITHMETIC_FP)
		append(text, ", with %s to %s", figure_with_unit(balance.least_flops, "Flop").text,
		       figure_with_unit(balance.most_flops, "Flop").text);
	if (balance.imbalance >= even_ratio)
		append(text, "; the busiest at %sx the mean", figure(balance.imbalance).text);
}

static void describe_missing_functions(char **text, const struct result *result)
{
	if (result->flop_source == FLOPS_FROM_PMU && result->functions.count == 0)
		append(text, "none was sampled; --backend instrument counts them, on x86-64");
}

static void describe_roofs(char **text, const struct result *result)
{
	enum arithmetic_kind kind = arithmetic_of(&result->total.counts);
	for (int resource = RESOURCE_COUNT - 1; resource >= 0; resource--) {
		double fraction = result->total.resources[resource].fraction;
		bool is_its_own = resource == RESOURCE_INT ? kind == ARITHMETIC_INT
							   : resource != RESOURCE_FP || kind == ARITHMETIC_FP;
		if (fraction > 0 && (is_its_own || resource == result->total.limiter))
			append(text, "%s%s %s", *text ? ", " : "", resource_titles[resource],
			       figure_percent(fraction).text);
	}
}

static void describe_causes(char **text, const struct result *result)
{
	enum { MOST_CAUSES = 4 };
	const struct counts *counts = &result->total.counts;
	struct cause_list causes = causes_listed(counts);
	for (int i = 0; i < causes.count && i < MOST_CAUSES; i++) {
		enum cause cause = causes.items[i];
		append(text, "%s%s %s", i > 0 ? ", " : "",
		       cause_title(cause, counts->causes.evidence[cause]).text,
		       figure_percent(causes_share_saved(counts, cause)).text);
	}
}

static void describe_source(char **text, const struct result *result)
{
	struct cache_sizes caches = result->simulated_caches;
	if (result->flop_source == FLOPS_FROM_PMU)
		append(text, "hardware counters");
	else if (result->flop_source == FLOPS_FROM_INSTRUMENT)
		append(text, "instrumentation; %s",
		       result->exact && !result->isa ? "untouched time" : "estimated time");
	else
		return;
	if (result->dram_source == DRAM_FROM_UNCORE)
		append(text, "; DRAM bytes from the memory controllers");
	else if (result->dram_source == DRAM_FROM_CORE_EVENTS)
		append(text, "; DRAM bytes estimated from cache misses");
	else if (result->dram_source == DRAM_FROM_CORE_EVENTS_AND_SIMULATION)
		append(text, "; DRAM reads from cache misses, and writes simulated");
	if (caches.l1)
		append(text, "; simulated caches %s,%s,%s", figure_cache_size((double)caches.l1).text,
		       figure_cache_size((double)caches.l2).text, figure_cache_size((double)caches.l3).text);
	if (result->isa)
		append(text, "; CPU shown as %s", result->isa);
}

static const struct {
	const char *label;
	void (*describe)(char **text, const struct result *result); // leaves NULL to omit the item
} figures[] = {
	{"Speed", describe_speed},         {"Intensity", describe_intensity},
	{"DRAM", describe_dram},           {"Roofs used", describe_roofs},
	{"Causes", describe_causes},       {"Work", describe_work},
	{"Time", describe_time},           {"Phases", describe_phases},
	{"Threads", describe_threads},     {"Job", describe_job},
	{"Imbalance", describe_imbalance}, {"Counters", describe_joint_run},
	{"Source", describe_source},       {"Functions", describe_missing_functions},
};

void summary_add(struct summary *summary, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	summary->items = xgrow(summary->items, summary->count, sizeof(*summary->items));
	summary->items[summary->count++] = (struct summary_item){label, .text = text_printable(text)};
	free(text);
}

struct summary summary_of(const struct result *result)
{
	struct summary summary = {.title = title_of(result, false), .headline = headline_of(result)};
	struct result view = result_focus(result);
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		char *text = NULL;
		figures[i].describe(&text, &view);
		if (text)
			summary_add(&summary, figures[i].label, "%s", text);
		free(text);
	}
	add_notes(&summary, &view);
	summary.first_tip = summary.count;
	if (!result->other_machine)
		add_advice(&summary, &view);
	return summary;
}

void summary_release(struct summary *summary)
{
	for (size_t i = 0; i < summary->count; i++)
		free(summary->items[i].text);
	free(summary->items);
	free(summary->headline);
	free(summary->title);
}
