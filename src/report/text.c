#include "report/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "model/joint.h"
#include "report/array_table.h"
#include "report/headline.h"
#include "report/job.h"
#include "report/paragraph.h"
#include "report/summary.h"
#include "report/text_tables.h"
#include "util/util.h"
#include "words/columns.h"

enum { MOST_BRIEF_LINES = 25 };

// What the brief report can have more or less of.
enum feature { TABLE_ROWS, TIPS, WHOLE_NOTES, PHASES, ARRAYS, PEAK, FEATURE_COUNT };

struct layout {
	size_t amounts[FEATURE_COUNT];
};

static void print_tips(FILE *out, const struct summary *summary, size_t most)
{
	const struct summary_item *tips = summary->items + summary->first_tip;
	for (size_t i = 0; i < summary->count - summary->first_tip && i < most; i++) {
		if (i == 0)
			fputc('\n', out);
		print_paragraph(out, i == 0 ? tips[i].label : "Or", "%s", tips[i].text);
	}
}

static void print_verbose(FILE *out, const struct result *result, const struct summary *summary, size_t top)
{
	char *title = title_of(result, true);
	fprintf(out, "rlprof: %s\n%s", title, summary->headline);
	free(title);
	print_nodes(out, result, top);
	print_full_tables(out, result, top);
	print_arrays(out, result, top);
	print_tips(out, summary, SIZE_MAX);
	fputc('\n', out);
	for (size_t i = 0; i < summary->first_tip; i++)
		print_paragraph(out, summary->items[i].label, "%s", summary->items[i].text);
}

static void print_described(FILE *out, const char *label, void (*describe)(char **, const struct result *),
			    const struct result *result)
{
	char *text = NULL;
	describe(&text, result);
	if (text)
		print_paragraph(out, label, "%s", text);
	free(text);
}

static void print_labelled(FILE *out, const struct summary *summary, const char *label, bool is_whole)
{
	for (const struct summary_item *item = summary->items; item < summary->items + summary->first_tip;
	     item++) {
		const char *stop = is_whole ? NULL : strstr(item->text, ". ");
		if (strcmp(item->label, label) == 0)
			print_paragraph(out, label, "%.*s",
					(int)((stop ? stop + 1 : strchr(item->text, 0)) - item->text),
					item->text);
	}
}

static void print_brief_figures(FILE *out, const struct result *result, const struct summary *summary,
				struct layout layout)
{
	struct result view = result_focus(result);
	const struct joint *joint = &view.joint;
	bool whole_notes = layout.amounts[WHOLE_NOTES];
	fputc('\n', out);
	print_described(out, "Run", describe_run, &view);
	if (layout.amounts[PEAK])
		print_described(out, "Peak", describe_peak, &view);
	if (layout.amounts[ARRAYS])
		print_described(out, "Arrays", describe_arrays, &view);
	if (layout.amounts[PHASES])
		print_labelled(out, summary, "Phases", true);
	print_labelled(out, summary, "Job", whole_notes);
	print_labelled(out, summary, "Imbalance", true);
	if (joint_exists(joint) && (joint_dram_differs(joint) || joint_flops_differ(joint)))
		print_labelled(out, summary, "Counters", whole_notes);
	print_labelled(out, summary, "Functions", true);
	print_labelled(out, summary, "Note", whole_notes);
}

static void print_brief(FILE *out, const struct result *result, const struct summary *summary,
			struct layout layout, size_t top)
{
	fprintf(out, "rlprof: %s\n%s", summary->title, summary->headline);
	print_brief_tables(out, result, layout.amounts[TABLE_ROWS], top);
	print_tips(out, summary, layout.amounts[TIPS]);
	print_brief_figures(out, result, summary, layout);
	print_paragraph(out, "More", "--verbose shows all figures and tips, and --top N more rows.");
}

// Counts the lines as a terminal of 80 columns shows them.
static size_t count_lines(const struct result *result, const struct summary *summary, struct layout layout)
{
	char *text;
	size_t size, lines = 0;
	FILE *stream = xopen_memstream(&text, &size);
	print_brief(stream, result, summary, layout, 0);
	fclose(stream);
	for (char *rest = text; *rest;)
		lines += 1 + (text_columns(strsep(&rest, "\n")) - 1) / LINE_COLUMNS;
	free(text);
	return lines;
}

// Starts from the least that answers the reader's questions, with the first sentence of every note, and then
// grants each wish that still fits.
static struct layout fit_layout(const struct result *result, const struct summary *summary)
{
	static const struct {
		enum feature feature;
		size_t amount;
	} wishes[] = {{WHOLE_NOTES, 1}, {TABLE_ROWS, 2}, {TABLE_ROWS, 3}, {TIPS, 2}, {ARRAYS, 1},
		      {TABLE_ROWS, 4},  {TABLE_ROWS, 5}, {PHASES, 1},     {TIPS, 3}, {PEAK, 1}};
	struct layout layout = {{[TABLE_ROWS] = 1, [TIPS] = 1}};
	for (size_t i = 0; i < ARRAY_LENGTH(wishes); i++) {
		struct layout larger = layout;
		larger.amounts[wishes[i].feature] = wishes[i].amount;
		if (count_lines(result, summary, larger) <= MOST_BRIEF_LINES)
			layout = larger;
	}
	return layout;
}

void report_text(FILE *out, const struct result *result, struct text_options options)
{
	struct summary summary = summary_of(result);
	if (options.verbose)
		print_verbose(out, result, &summary, options.top);
	else
		print_brief(out, result, &summary, fit_layout(result, &summary), options.top);
	summary_release(&summary);
}
