#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/advice.h"
#include "report/figure.h"
#include "report/job.h"
#include "report/notes.h"
#include "report/rows.h"
#include "util/text.h"
#include "util/util.h"

static const char *const resource_titles[RESOURCE_COUNT] = {"L1", "L2", "L3", "DRAM", "arithmetic"};
static const char *const roof_titles[RESOURCE_COUNT] = {
	"the L1 cache's bandwidth", "the L2 cache's bandwidth",    "the L3 cache's bandwidth",
	"DRAM bandwidth",           "the roof for its arithmetic",
};

static void print_title(FILE *out, const struct result *result)
{
	enum { LONGEST_COMMAND = 200 };
	char *command = text_command_line(result->command);
	int length = (int)strnlen(command, LONGEST_COMMAND);
	while ((command[length] & 0xc0) == 0x80) // not within a UTF-8 character
		length--;
	fprintf(out, "rlprof: %.*s%s", length, command, command[length] ? "..." : "");
	free(command);

	if (result->rank >= 0)
		fprintf(out, " (rank %d)", result->rank);
	if (result->signal > 0)
		fprintf(out, " (ended by signal %d: %s)", result->signal, strsignal(result->signal));
	else if (result->exit_status > 0)
		fprintf(out, " (exit status %d)", result->exit_status);
	fputc('\n', out);
}

static void print_time_outside_program(FILE *out, const struct result *result)
{
	double idle = fmax(result_idle_share(result), 0), system = fmax(result_system_share(result), 0);
	if (idle > 0.5)
		fprintf(out, "Mostly idle: it waited for %s of the time.\n", figure_percent(idle).text);
	else if (system > 0.5)
		fprintf(out, "Mostly in the kernel: page faults and system calls took %s of the time.\n",
			figure_percent(system).text);
	else if (idle + system > 0.5)
		fprintf(out, "Mostly outside its own code: %s of the time in the kernel, %s waiting.\n",
			figure_percent(system).text, figure_percent(idle).text);
}

static const char *why_unknown(const struct result *result)
{
	const struct point *point = &result->total;
	if (result->incomplete)
		return "part of the program was not counted";
	if (isnan(point->counts.flops.value))
		return "its flops were not counted";
	if (isnan(point->counts.dram_bytes.value))
		return "its DRAM traffic was not counted";
	if (isnan(point->gflops))
		return "the run was too short to time";
	if (isnan(point->resources[RESOURCE_FP].fraction))
		return "this machine has no roof for its kind of arithmetic";
	return "this machine has no DRAM roof";
}

static void print_verdict(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	if (point->bound == BOUND_UNKNOWN)
		fprintf(out, "Bound unknown: %s", why_unknown(result));
	else if (point->bound == BOUND_NEITHER)
		fputs("Neither memory-bound nor compute-bound: far below its roofs", out);
	else
		fprintf(out, "%s-bound: %s %s of %s", point->bound == BOUND_COMPUTE ? "Compute" : "Memory",
			result->incomplete ? "at least" : "at", figure_percent(point->fraction_of_roof).text,
			roof_titles[point->limiter]);
	if (result->incomplete && point->bound != BOUND_UNKNOWN)
		fputs(" (counts incomplete)", out);
	else if (point->borderline)
		fputs(" (uncertain)", out);
	fputs(".\n", out);
}

static void print_limit_elsewhere(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	char *cpu = text_printable(result->machine.cpu ? result->machine.cpu : "the other machine");
	fprintf(out, "Limit on %s:\n", cpu);
	free(cpu);
	if (point->bound == BOUND_UNKNOWN) {
		print_verdict(out, result);
		return;
	}
	fprintf(out, "%s GFlop/s and at least %s on %d thread%s, set by %s.\n",
		figure(point->roof_gflops).text,
		figure_seconds(point->fraction_of_roof * point->counts.seconds.value).text,
		point->roof_threads, point->roof_threads == 1 ? "" : "s", roof_titles[point->limiter]);
}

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

static void describe_speed(char **text, const struct result *result)
{
	const struct point *point = &result->total;
	if (!(point->gflops > 0)) {
		append(text, point->gflops == 0 ? "0 GFlop/s: no floating-point arithmetic" : "not counted");
		return;
	}
	append(text, "%s GFlop/s", figure(point->gflops).text);
	if (isnan(point->resources[RESOURCE_FP].roof))
		append(text, "; no roof is known for this arithmetic");
	else if (point->bound == BOUND_MEMORY || point->bound == BOUND_COMPUTE)
		append(text, "; its roof is %s", figure(point->roof_gflops).text);
	if (!isnan(point->peak_gflops))
		append(text, "; the peak is %s", figure(point->peak_gflops).text);
}

// A narrow one would only repeat the range of the bytes.
static void append_intensity_range(char **text, const struct point *point)
{
	static const double wide_ratio = 1.3;
	double low = point->counts.flops.low / point->counts.dram_bytes.high;
	double high = point->counts.flops.high / point->counts.dram_bytes.low;
	if (point->intensity_at_least || !(high > wide_ratio * low))
		return;
	if (isinf(high))
		append(text, " (at least %s)", figure(low).text);
	else
		append_range(text, figure(low), figure(high));
}

static void describe_intensity(char **text, const struct result *result)
{
	const struct point *point = &result->total;
	if (isnan(point->intensity))
		return;
	append(text, "%s%s Flop/Byte", point->intensity_at_least ? "at least " : "",
	       figure(point->intensity).text);
	append_intensity_range(text, point);
	if (point->ridge_side != BOUND_UNKNOWN && point->intensity > 0)
		append(text, ", %s of the ridge at %s", point->ridge_side == BOUND_MEMORY ? "left" : "right",
		       figure(point->ridge_intensity).text);
	if (point->core_intensity > 0)
		append(text, "; %s at the core", figure(point->core_intensity).text);
}

static void describe_dram(char **text, const struct result *result)
{
	struct estimate bytes = result->total.counts.dram_bytes;
	double gb_per_s = result->total.resources[RESOURCE_DRAM].rate;
	if (isnan(bytes.value)) {
		append(text, "not counted");
	} else if (bytes.value == 0) {
		append(text, "0 GB/s: no traffic seen (at most %s)", figure_with_unit(bytes.high, "B").text);
	} else {
		if (!isnan(gb_per_s))
			append(text, "%s GB/s; ", figure(gb_per_s).text);
		append_amount(text, bytes, "B");
		append(text, " in all");
	}
}

static void describe_flops(char **text, const struct result *result)
{
	static const char *const width_titles[WIDTH_COUNT] = {"scalar", "128-bit vectors", "256-bit vectors",
							      "512-bit vectors", "matrix tiles"};
	const struct counts *counts = &result->total.counts;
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

static void describe_time(char **text, const struct result *result)
{
	struct estimate seconds = result->total.counts.seconds;
	if (isnan(seconds.value))
		return;
	append(text, "%s", figure_seconds(seconds.value).text);
	append_range(text, figure_seconds(seconds.low), figure_seconds(seconds.high));
	if (fabs(result->total.threads - 1) < 0.05)
		append(text, " on 1 thread");
	else if (result->total.threads >= 0.05)
		append(text, " on %.1f threads", result->total.threads);
	if (result->runs > 1)
		append(text, ", median of %d runs", result->runs);
}

static void describe_roofs(char **text, const struct result *result)
{
	for (int resource = RESOURCE_FP; resource >= 0; resource--) {
		double fraction = result->total.resources[resource].fraction;
		if (fraction > 0)
			append(text, "%s%s %s", *text ? ", " : "", resource_titles[resource],
			       figure_percent(fraction).text);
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
	else if (result->dram_source == DRAM_FROM_SIMULATION)
		append(text, "; simulated caches %s,%s,%s", figure_cache_size((double)caches.l1).text,
		       figure_cache_size((double)caches.l2).text, figure_cache_size((double)caches.l3).text);
	if (result->isa)
		append(text, "; CPU shown as %s", result->isa);
}

static const struct {
	const char *label;
	void (*describe)(char **text, const struct result *result); // leaves NULL to omit the row
} rows[] = {
	{"Speed", describe_speed},      {"Intensity", describe_intensity}, {"DRAM", describe_dram},
	{"Roofs used", describe_roofs}, {"Work", describe_flops},          {"Time", describe_time},
	{"Job", describe_job},          {"Imbalance", describe_imbalance}, {"Source", describe_source},
};

void report_text(FILE *out, const struct result *result)
{
	print_title(out, result);
	if (result->other_machine) {
		print_limit_elsewhere(out, result);
	} else {
		print_time_outside_program(out, result);
		print_verdict(out, result);
	}
	fputc('\n', out);
	for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
		char *text = NULL;
		rows[i].describe(&text, result);
		if (text)
			print_row(out, rows[i].label, "%s", text);
		free(text);
	}
	print_notes(out, result);
	print_nodes(out, result);
	char *advice = result->other_machine ? NULL : advice_for(result);
	if (advice) {
		fputc('\n', out);
		print_row(out, "Try next", "%s", advice);
	}
	free(advice);
}
