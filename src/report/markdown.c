#include "report/markdown.h"

#include <stdlib.h>
#include <string.h>

#include "report/cells.h"
#include "report/escape.h"
#include "report/headline.h"
#include "report/machine.h"
#include "report/summary.h"
#include "util/util.h"
#include "words/append.h"
#include "words/columns.h"
#include "words/part_names.h"
#include "words/units.h"

// A comment on a pull request holds 65,536 characters.
enum { MOST_ROWS = 20, LONGEST_NAME = 100 };

// Lines, and code without arithmetic, need this share of the time. Below it there is mostly start-up.
static const double least_share = 0.01;

static void put_summary(FILE *out, const struct result *result)
{
	struct summary summary = summary_of(result);
	fputs("### ", out);
	put_markdown_code(out, summary.title);
	char *verdict = headline_in_one_line(result);
	if (headline_gives_phases(result))
		append(&verdict, " The figures below are averages over these phases.");
	fputs("\n\n**", out);
	put_markdown(out, verdict);
	fputs("**\n\n", out);
	free(verdict);
	for (size_t i = 0; i < summary.count; i++) {
		const struct summary_item *item = &summary.items[i];
		fprintf(out, "- **%s:** ", i > summary.first_tip ? "Or" : item->label);
		put_markdown(out, item->text);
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

static void put_row(FILE *out, struct table_row row)
{
	static const char *const prefixes[] = {
		[ROW_TOTAL] = "whole program", [ROW_FUNCTION] = "",  [ROW_LOOP] = "&emsp;loop ",
		[ROW_REGION] = "region ",      [ROW_NODE] = "node ", [ROW_LINE] = "line in "};
	const struct counts *counts = &row.point->counts;
	bool is_code = row.kind == ROW_FUNCTION || row.kind == ROW_LOOP;
	bool has_arithmetic = counts->flops.value != 0 || counts->int_ops > 0;
	if ((row.kind == ROW_LINE || (is_code && !has_arithmetic)) && !(row.share >= least_share))
		return;
	fprintf(out, "| %s", prefixes[row.kind]);
	put_name(out, row.name);
	fprintf(out, " | %s | %s | %s | %s | %s | %s | %s | %s | ",
		cell_of(figure_seconds, counts->seconds.value).text.text,
		cell_of(figure_percent, row.share).text.text, cell_rate_with_unit(&row).text.text,
		cell_bandwidth(&row, LEVEL_DRAM).text.text, cell_intensity(&row, LEVEL_DRAM).text.text,
		row_bound_in_full(&row).text, row_cause(&row).text,
		cell_of(figure_percent, row.point->fraction_of_roof).text.text);
	char *place = short_source_line(row.file, row.line) ?: short_source_line(row.module, 0);
	put_name(out, place);
	free(place);
	fputs(" |\n", out);
}

static void append_left_out(char **text, enum row_kind kind, size_t count)
{
	if (count > MOST_ROWS)
		append(text, "%s %zu more %s%s", *text ? "," : "And", count - MOST_ROWS, row_kind_names[kind],
		       count - MOST_ROWS == 1 ? "" : "s");
}

// The functions that are shown have as many loops in all.
static void put_rows(FILE *out, const struct result *result, enum row_kind kind, char **left_out)
{
	size_t loops = 0;
	for (size_t i = 0; i < row_count(result, kind) && i < MOST_ROWS; i++) {
		struct table_row row = row_at(result, kind, i);
		put_row(out, row);
		for (size_t loop = 0; kind == ROW_FUNCTION && loop < row.part->loops.count; loop++)
			if (loops++ < MOST_ROWS)
				put_row(out, row_of_loop(&row, loop));
	}
	if (kind != ROW_LINE)
		append_left_out(left_out, kind, row_count(result, kind));
	append_left_out(left_out, ROW_LOOP, loops);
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
	static const enum row_kind kinds[] = {ROW_TOTAL, ROW_FUNCTION, ROW_REGION, ROW_NODE, ROW_LINE};
	char *left_out = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		put_rows(out, result, kinds[i], &left_out);
	if (left_out)
		fprintf(out, "\n%s; --csv lists all.\n", left_out);
	free(left_out);
}

// No line of the text starts with the user's words, so none can end the fence.
void report_machine_markdown(FILE *out, const struct machine_file *machine)
{
	fputs("```text\n", out);
	report_machine_file(out, machine);
	fputs("```\n", out);
}
