#include "report/explain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/bottlenecks.h"
#include "report/paragraph.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

// A loop is shown if it takes this share of its function's time.
static const double least_loop_share = 0.02;

static void print_text_row(FILE *out, const char *label, char *text)
{
	if (text)
		print_paragraph(out, label, "%s", text);
	free(text);
}

static void print_heading(FILE *out, const struct result *result, char *title, const struct point *point)
{
	double seconds = fmax(point->counts.seconds.value, 0);
	append(&title, ": %s (%s)", figure_seconds(seconds).text,
	       figure_percent(seconds / result->total.counts.seconds.value).text);
	if (point->bound == BOUND_MEMORY || point->bound == BOUND_COMPUTE)
		append(&title, ", %s-bound%s", point_bound_names[point->bound],
		       point_is_in_doubt(point) ? " (uncertain)" : "");
	char *printable = text_printable(title);
	fprintf(out, "%s\n", printable);
	free(printable);
	free(title);
}

static void print_model(FILE *out, const struct counts *counts)
{
	double seconds = causes_modelled_seconds(counts);
	if (isnan(seconds))
		return;
	char *text =
		xasprintf("%s. Perfect memory would save %s, and a perfect core %s. ",
			  figure_seconds(seconds).text, figure_percent(counts->causes.perfect_memory).text,
			  figure_percent(counts->causes.perfect_core).text);
	describe_unexplained(&text, counts, "the");
	for (char *end = text + strlen(text); end[-1] == ' ';)
		*--end = '\0';
	print_text_row(out, "Model", text);
}

static void print_causes(FILE *out, const struct counts *counts)
{
	struct cause_list causes = causes_listed(counts);
	for (int i = 0; i < causes.count; i++) {
		enum cause cause = causes.items[i];
		const struct evidence *evidence = counts->causes.evidence[cause];
		char *place = evidence_place(evidence);
		char *text = xasprintf("%s, %s (%s): %s ", cause_title(cause, evidence).text,
				       figure_seconds(causes_seconds_saved(counts, cause)).text,
				       figure_percent(causes_share_saved(counts, cause)).text, place ?: "it");
		cause_describe(&text, cause, evidence);
		if (evidence && evidence->instruction)
			append(&text, ", at '%s'", evidence->instruction);
		append(&text, ".");
		print_text_row(out, i == 0 ? "Causes" : "", text);
		free(place);
	}
}

static void print_bottlenecks(FILE *out, const struct point *point)
{
	if (model_overshoots(point)) {
		print_paragraph(out, "Model",
				"%s, which is far more than this code took, so no cause is known.",
				figure_seconds(causes_modelled_seconds(&point->counts)).text);
		return;
	}
	print_model(out, &point->counts);
	print_causes(out, &point->counts);
}

static void print_iterations(FILE *out, const struct disassembly *code)
{
	char *text = NULL;
	if (isfinite(code->trip_count))
		append(&text, "%.*f at a time", code->trip_count < 10, code->trip_count);
	if (isfinite(code->cycles))
		append(&text, "%s%s cycles each in the model", text ? ", " : "",
		       figure_roughly(code->cycles).text);
	print_text_row(out, "Iterations", text);
}

// What the instruction's access or branch does. Returns NULL if it has neither.
static char *behaviour_of(const struct disassembled *instruction)
{
	static const double least_share = 0.005;
	char *text = NULL;
	if (isfinite(instruction->stride))
		append(&text, "stride %.0f", instruction->stride);
	for (enum level level = 0; level < LEVEL_COUNT; level++) {
		double share = instruction->levels[level];
		if (share >= least_share)
			append(&text, "%s%s", text ? ", " : "", level_titles[level]);
		if (share >= least_share && share < 1 - least_share)
			append(&text, " %s", figure_percent(share).text);
	}
	if (instruction->miss_rate >= least_share)
		append(&text, "%s%s mispredicted", text ? ", " : "",
		       figure_percent(instruction->miss_rate).text);
	return text;
}

static void print_instruction(FILE *out, const struct disassembled *instruction)
{
	enum { TEXT_COLUMNS = 36 };
	// Smaller ones would print as zeros.
	static const double least_cycles = 0.05, least_runs = 0.005;
	char *text = text_printable(instruction->text ?: "?"), *behaviour = behaviour_of(instruction);
	if (instruction->address >= 0 && instruction->address < 0x1p64)
		fprintf(out, "  %8llx", (unsigned long long)instruction->address);
	else
		fprintf(out, "  %8s", "");
	if (instruction->runs >= least_runs)
		fprintf(out, " %5.2f", instruction->runs);
	else
		fprintf(out, " %5s", "rare");
	if (instruction->critical_cycles >= least_cycles)
		fprintf(out, " %6.1f", instruction->critical_cycles);
	else
		fprintf(out, " %6s", "");
	fprintf(out, "  %-*s%s%s\n", behaviour ? TEXT_COLUMNS : 0, text, behaviour ? "  " : "",
		behaviour ?: "");
	free(behaviour);
	free(text);
}

static void print_disassembly(FILE *out, const struct disassembly *code)
{
	fprintf(out, "\n  %8s %5s %6s  %s\n", "Address", "Runs", "Chain", "Instruction");
	const struct disassembled *last = NULL;
	for (const struct disassembled *next = code->instructions; next < code->instructions + code->count;
	     last = next++) {
		// Equal texts share one copy.
		if (next->file && !(last && last->file == next->file && last->line == next->line)) {
			char *place = short_source_line(next->file, next->line);
			fprintf(out, "  %s\n", place);
			free(place);
		}
		print_instruction(out, next);
	}
	if (code->omitted > 0)
		fprintf(out, "  (%zu rarer instructions are left out)\n", code->omitted);
}

static void print_loop(FILE *out, const struct result *result, const struct part *loop)
{
	const struct disassembly *code = part_own_disassembly(loop);
	char *place = short_place(loop), *title = xasprintf("Loop %s", place ?: "");
	if (loop->name)
		append(&title, " in %s", loop->name);
	fputc('\n', out);
	print_heading(out, result, title, &loop->point);
	print_iterations(out, code);
	print_bottlenecks(out, &loop->point);
	print_disassembly(out, code);
	free(place);
}

static bool is_shown(const struct part *function, const struct part *loop)
{
	return part_own_disassembly(loop) &&
	       loop->point.counts.seconds.value >= least_loop_share * function->point.counts.seconds.value;
}

static size_t count_shown_loops(const struct part *function)
{
	size_t count = 0;
	for (size_t i = 0; i < function->loops.count; i++)
		count += is_shown(function, &function->loops.items[i]);
	return count;
}

bool can_explain(const struct part *function)
{
	return part_own_disassembly(function) || count_shown_loops(function) > 0 ||
	       causes_listed(&function->point.counts).count > 0;
}

void report_explanation(FILE *out, const struct result *result, const struct part *function)
{
	// The figures of a loop with this share of the time would only be said twice.
	static const double whole_function_share = 0.95;
	const struct counts *counts = &function->point.counts;
	const struct part *loops = function->loops.items;
	const struct disassembly *own = part_own_disassembly(function);
	size_t shown = count_shown_loops(function);
	print_heading(out, result, xasprintf("Function %s", function->name), &function->point);
	if (shown == 0 || !is_shown(function, loops) ||
	    loops->point.counts.seconds.value < whole_function_share * counts->seconds.value)
		print_bottlenecks(out, &function->point);
	for (size_t i = 0; i < function->loops.count; i++)
		if (is_shown(function, &loops[i]))
			print_loop(out, result, &loops[i]);
	if (own && shown > 0)
		fputs("\nOutside those loops:\n", out);
	if (own) {
		print_iterations(out, own);
		print_disassembly(out, own);
	}
	if (own || shown > 0)
		fputs("\nRuns are for each iteration. Chain is the cycles that an instruction adds to an\n"
		      "iteration's critical path.\n",
		      out);
}
