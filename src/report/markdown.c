#include "report/markdown.h"

#include <stdlib.h>
#include <string.h>

#include "report/entries.h"
#include "report/escape.h"
#include "report/machine.h"
#include "report/summary.h"
#include "util/util.h"
#include "words/cause_text.h"
#include "words/columns.h"
#include "words/units.h"

// A comment on a pull request holds 65,536 characters.
enum { MOST_ENTRIES = 20, LONGEST_NAME = 100 };

// Of the time, for code without flops. Below it there is mostly start-up.
static const double least_share = 0.01;

static void put_summary(FILE *out, const struct result *result)
{
	struct summary summary = summary_of(result);
	fputs("### ", out);
	put_markdown_code(out, summary.title);
	char *verdict = summary_verdict(&summary);
	fputs("\n\n**", out);
	put_markdown(out, verdict);
	fputs("**\n\n", out);
	free(verdict);
	for (size_t i = 0; i < summary.row_count; i++) {
		const struct summary_row *row = &summary.rows[i];
		fprintf(out, "- **%s:** ", i > summary.first_advice ? "Or" : row->label);
		put_markdown(out, row->text);
		fputc('\n', out);
	}
	summary_release(&summary);
}

static void put_name(FILE *out, const char *name)
{
	char *shown = shorten(name ? name : "", LONGEST_NAME, CUT_MIDDLE);
	put_markdown_cell_code(out, shown);
	free(shown);
}

static void put_entry(const struct entry *entry, void *out)
{
	static const char *const prefixes[] = {
		[ENTRY_TOTAL] = "whole program", [ENTRY_FUNCTION] = "",  [ENTRY_LOOP] = "&emsp;loop ",
		[ENTRY_REGION] = "region ",      [ENTRY_NODE] = "node ", [ENTRY_LINE] = "line in "};
	const struct point *point = entry->point;
	bool is_code = entry->kind == ENTRY_FUNCTION || entry->kind == ENTRY_LOOP;
	if (is_code && point->counts.flops.value == 0 && !(point->counts.int_ops > 0) &&
	    !(entry->share >= least_share))
		return;
	fprintf(out, "| %s", prefixes[entry->kind]);
	put_name(out, entry->kind == ENTRY_LOOP ? entry->inlined : entry->name);
	double rate, intensity;
	fprintf(out, " | %s | %s | %s | %s | %s | %s | %s | %s | ",
		figure_if_known(figure_seconds, point->counts.seconds.value).text,
		figure_if_known(figure_percent, entry->share).text, entry_rate(entry, &rate).text,
		figure_if_known(figure, point->resources[RESOURCE_DRAM].rate).text,
		entry_intensity(entry, LEVEL_DRAM, &intensity).text, entry_bound(entry).text,
		first_cause_title(point).text, figure_if_known(figure_percent, point->fraction_of_roof).text);
	char *place = entry_place(entry);
	put_name(out, place);
	free(place);
	fputs(" |\n", out);
}

static void put_line(const struct entry *entry, void *out)
{
	if (entry->kind == ENTRY_LINE && entry->index < MOST_ENTRIES && entry->share >= least_share)
		put_entry(entry, out);
}

void report_markdown(FILE *out, const struct result *result)
{
	put_summary(out, result);
	if (result->functions.count + result->regions.count + result->job.node_count == 0)
		return;
	struct units units = units_of_point(&result->total);
	fprintf(out,
		"\n| Part | Time | Share | %s | DRAM GB/s | %s | Bound | Cause | Of its roof | Where |\n"
		"|---|--:|--:|--:|--:|--:|---|---|--:|---|\n",
		units.rate, units.intensity);
	entries_visit(result, MOST_ENTRIES, put_entry, out);
	entries_visit_calls(result, put_line, out);
	char *left_out = entries_left_out(result, MOST_ENTRIES);
	if (left_out)
		fprintf(out, "\n%s\n", left_out);
	free(left_out);
}

// No line of the text starts with the user's words, so none can end the fence.
void report_machine_markdown(FILE *out, const struct machine_file *machine)
{
	fputs("```text\n", out);
	report_machine_file(out, machine);
	fputs("```\n", out);
}
