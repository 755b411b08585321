#include "report/headline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "model/hot_spots.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

const char *const roof_titles[RESOURCE_COUNT] = {
	"the L1 cache's bandwidth", "the L2 cache's bandwidth",    "the L3 cache's bandwidth",
	"DRAM bandwidth",           "the roof for its arithmetic", "the roof for its integer arithmetic",
};

void append_arguments(char **text, char *const arguments[])
{
	// A shell's wildcard can make thousands.
	enum { ENOUGH_COLUMNS = 140 };
	size_t shown = 0, count = 0;
	for (; arguments[count]; count++) {
		if (text_columns(*text) > ENOUGH_COLUMNS)
			continue;
		char *quoted = text_command_line((char *[]){arguments[shown++], NULL}),
		     *word = whole_name(quoted);
		append(text, " %s", word);
		free(word);
		free(quoted);
	}
	if (shown < count)
		append(text, " and %zu more argument%s", count - shown, count - shown == 1 ? "" : "s");
}

char *title_of(const struct result *result, bool has_all_arguments)
{
	char *title =
		text_command_line(has_all_arguments ? result->command : (char *[]){result->command[0], NULL});
	if (!has_all_arguments)
		append_arguments(&title, result->command + 1);
	if (result->rank >= 0)
		append(&title, " (rank %d)", result->rank);
	if (result->signal > 0)
		append(&title, " (ended by signal %d: %s)", result->signal, strsignal(result->signal));
	else if (result->exit_status > 0)
		append(&title, " (exit status %d)", result->exit_status);
	return title;
}

static void print_time_outside_program(FILE *out, const struct result *result)
{
	const struct counts *counts = &result->total.counts;
	double idle = fmax(result_idle_share(result), 0), system = fmax(result_system_share(result), 0);
	// The causes also know how long threads waited for a CPU, which is not the kernel's time.
	double placed = causes_measured_share(counts) - causes_share_saved(counts, CAUSE_WAITING);
	if (system > 0 && placed > 0)
		system = placed;
	const struct note *quota = notes_find(&result->notes, NOTE_CPU_QUOTA);
	if (idle > 0.5 && quota)
		fprintf(out, "Mostly idle: it waited for %s of the time, under a CPU quota of %s.\n",
			figure_percent(idle).text, figure_cpus(quota->numbers[0]).text);
	else if (idle > 0.5)
		fprintf(out, "Mostly idle: it waited for %s of the time.\n", figure_percent(idle).text);
	else if (system > 0.5)
		fprintf(out, "Mostly in the kernel: page faults and system calls took %s of the time.\n",
			figure_percent(system).text);
	else if (idle + system > 0.5)
		fprintf(out, "Mostly outside its own code: %s of the time in the kernel, %s waiting.\n",
			figure_percent(system).text, figure_percent(idle).text);
}

// Says why the bound cannot be judged, or returns NULL if nothing is missing.
static const char *what_is_missing(const struct result *result)
{
	const struct point *point = &result->total;
	if (result->incomplete)
		return "part of the program was not counted";
	if (isnan(point->counts.flops.value))
		return "its flops were not counted";
	if (isnan(point->counts.dram_bytes.value))
		return "its DRAM traffic was not counted";
	if (isnan(point->gflops))
		return "it was too short to time";
	if (arithmetic_of(&point->counts) == ARITHMETIC_INT && isnan(point->resources[RESOURCE_INT].fraction))
		return "these roofs have none for its integer arithmetic";
	if (isnan(point->resources[RESOURCE_FP].fraction))
		return "this machine has no roof for its kind of arithmetic";
	if (isnan(point->resources[RESOURCE_DRAM].fraction))
		return "this machine has no DRAM roof";
	if (point_may_be_scalar_bound(point, &result->machine))
		return "compute-bound if it is scalar, which these counters cannot tell";
	return NULL;
}

static void print_share_of_roof(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	if (point->limiter == RESOURCE_UNKNOWN)
		return;
	bool at_least = result->incomplete || (point->limiter == RESOURCE_DRAM && point->intensity_at_most) ||
			(point->bound == BOUND_COMPUTE && point->limiter == RESOURCE_FP &&
			 point_main_width(&point->counts) < 0);
	fprintf(out, "%s %s of %s", at_least ? "at least" : "at",
		figure_percent(point->fraction_of_roof).text, roof_titles[point->limiter]);
}

static void print_main_cause(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	if (has_tied_limits(point)) {
		fprintf(out, "several limits of %s bind at once",
			point->bound == BOUND_COMPUTE ? "the core" : "memory");
		return;
	}
	enum cause cause = leading_cause(point);
	const struct evidence *evidence = point->counts.causes.evidence[cause];
	bool is_limiter = cause == CAUSE_BANDWIDTH
				  ? evidence && evidence->level == (int)point->limiter
				  : cause == CAUSE_ARITHMETIC && point->limiter == RESOURCE_FP;
	if (is_limiter)
		print_share_of_roof(out, result);
	else
		fprintf(out, "limited by %s", cause_phrase(cause, evidence).text);
}

static void print_neither(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	enum cause cause = leading_cause(point);
	fputs("Neither memory-bound nor compute-bound", out);
	if (cause == CAUSE_WAITING && result_idle_share(result) > 0.5 && !result->other_machine)
		return; // the line above has said so
	if (cause == CAUSE_COUNT)
		fputs(": far below its roofs", out);
	else
		fprintf(out, ": %s of the time goes to %s",
			figure_percent(causes_share_saved(&point->counts, cause)).text,
			cause_phrase(cause, NULL).text);
}

static void print_verdict(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	if (point->bound == BOUND_UNKNOWN) {
		fprintf(out, "Bound unknown: %s", what_is_missing(result) ?: "it is far below its roofs");
	} else if (point->bound == BOUND_NEITHER) {
		print_neither(out, result);
	} else {
		fputs(point->bound == BOUND_COMPUTE ? "Compute-bound: " : "Memory-bound: ", out);
		if (point_is_judged_by_model(point) && !result->incomplete)
			print_main_cause(out, result);
		else
			print_share_of_roof(out, result);
	}
	if (result->incomplete && point->bound != BOUND_UNKNOWN)
		fputs(" (counts incomplete)", out);
	else if (point_is_in_doubt(point))
		fputs(" (uncertain)", out);
	fputs(".\n", out);
}

static void print_limit_elsewhere(FILE *out, const struct result *result)
{
	const struct point *point = &result->total;
	char *cpu = text_printable(result->machine.cpu ? result->machine.cpu : "the other machine");
	fprintf(out, "Limit on %s:\n", cpu);
	free(cpu);
	if (point->limiter == RESOURCE_UNKNOWN ||
	    (point->bound == BOUND_UNKNOWN && what_is_missing(result))) {
		print_verdict(out, result);
		return;
	}
	if (arithmetic_of(&point->counts) == ARITHMETIC_NONE)
		fputs("At least ", out);
	else
		fprintf(out, "%s %s and at least ", figure(position_of(point).roof_rate).text,
			units_of_point(point).rate);
	fprintf(out, "%s on %d thread%s, set by %s.\n",
		figure_seconds(point->fraction_of_roof * point->counts.seconds.value).text,
		point->roof_threads, point->roof_threads == 1 ? "" : "s", roof_titles[point->limiter]);
}

static void print_time_by_bound(FILE *out, const struct result *result, struct time_by_bound by_bound)
{
	// In a result without causes, such code may only be far below its roofs.
	const char *neither = causes_measured_share(&result->total.counts) > 0 ? "in the kernel or waiting"
									       : "bound by neither";
	const char *const titles[BOUND_COUNT] = {"memory-bound", "compute-bound", neither};
	static const double least_share = 0.05;
	for (int printed = 0;; printed++) {
		enum bound longest = BOUND_MEMORY;
		for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
			if (by_bound.share[bound] > by_bound.share[longest])
				longest = bound;
		if (by_bound.share[longest] < least_share)
			break;
		fprintf(out, "%s%s %s", printed ? ", " : "", figure_percent(by_bound.share[longest]).text,
			titles[longest]);
		by_bound.share[longest] = 0;
	}
	fputs(", by time.\n", out);
}

static void print_chosen_part(FILE *out, const struct result *result, double part_seconds)
{
	const char *pattern = result->headline_function ? result->headline_function : result->headline_region;
	struct point point;
	size_t count = result_select_headline(result, &point);
	char *name = whole_name(result->headline_function ? function_pattern_name(pattern) : pattern);
	if (count == 1)
		fprintf(out, "%s %s", result->headline_function ? "Function" : "Region", name);
	else
		fprintf(out, "%zu %s %s", count,
			result->headline_function ? "functions match" : "regions match", name);
	free(name);
	if (result->headline_function && result->callers.count > 0)
		fputs(function_pattern_has_callees(result, pattern) ? " with callees" : " without callees",
		      out);
	double share = part_seconds / result->total.counts.seconds.value;
	if (isfinite(share))
		fprintf(out, ", %s of the time", figure_percent(share).text);
	fputs(":\n", out);
}

bool headline_gives_phases(const struct result *result)
{
	return !result->headline_function && !result->headline_region && !result->other_machine &&
	       time_by_bound_of(result).differ;
}

static void print_headline(FILE *out, const struct result *result)
{
	struct result view = result_focus(result);
	if (view.headline_function || view.headline_region)
		print_chosen_part(out, result, view.total.counts.seconds.value);
	if (result->other_machine) {
		print_limit_elsewhere(out, &view);
		return;
	}
	print_time_outside_program(out, &view);
	if (headline_gives_phases(result))
		print_time_by_bound(out, result, time_by_bound_of(result));
	else
		print_verdict(out, &view);
}

char *headline_of(const struct result *result)
{
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);
	print_headline(out, result);
	fclose(out);
	return text;
}

char *headline_in_one_line(const struct result *result)
{
	char *verdict = headline_of(result);
	for (char *end = verdict; (end = strchr(end, '\n'));)
		*end = end[1] ? ' ' : '\0';
	return verdict;
}
