// The tabs beside the plot, and the rows of those that list parts with a point.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "page/section.h"
#include "report/headline.h"
#include "util/util.h"
#include "words/append.h"
#include "words/part_names.h"

static void append_function(char **text, const char *before, const char *function)
{
	char *name = function_title(function);
	append(text, "%s%s", before, name);
	free(name);
}

static void put_line(const struct section *section, struct table_row row)
{
	const struct part *line = row.part;
	char *place = short_source_line(line->file, line->line), *remark = NULL,
	     *full_name = xstrdup(line->name);
	append_function(&remark, "in ", line->name);
	if (line->kernel) {
		append_function(&remark, " → ", line->kernel);
		append(&full_name, " → %s", line->kernel);
	}
	// A kernel that was inlined is part of the line's own function.
	struct row_id function = id_of_function(section, line->kernel);
	if (!function.text[0])
		function = id_of_function(section, line->name);
	const struct source_line *source =
		row.index < section->sources.count ? &section->sources.items[row.index] : NULL;
	put_point_row(section, row,
		      (struct row_markup){place ?: "", remark, full_name, function.text, .source = source});
	free(full_name);
	free(remark);
	free(place);
}

static void put_loop(const struct section *section, struct table_row row)
{
	const struct part *loop = row.part;
	char *place = short_source_line(loop->file, loop->line) ?: short_place(loop), *remark = NULL;
	char *name = place ? xasprintf("loop at %s", place) : xasprintf("loop %zu", row.index + 1);
	if (loop->name)
		append_function(&remark, "inlined from ", loop->name);
	char *links = links_to_arrays(section, &loop->point);
	append(&links, "%s", id_of_line(section, loop->file, loop->line).text);
	put_point_row(section, row, (struct row_markup){name, remark, loop->name, links, .depth = 1});
	free(links);
	free(name);
	free(remark);
	free(place);
}

static void put_function(const struct section *section, struct table_row row)
{
	char *name = short_text(section->subject->labels[row.index], NAME_COLUMNS);
	char *links = links_to_arrays(section, row.point);
	char *remark = short_source_line(row.file, row.line) ?: short_source_line(row.module, -1);
	char *distinction = subject_distinction(section->subject, row.index);
	if (distinction)
		append(&remark, "%swith %.*s", remark ? ", " : "", NAME_COLUMNS, distinction);
	put_point_row(section, row, (struct row_markup){name, remark, row.name, .links = links});
	for (size_t i = 0; i < row.part->loops.count; i++)
		if (has_row(row_of_loop(&row, i)))
			put_loop(section, row_of_loop(&row, i));
	free(distinction);
	free(remark);
	free(links);
	free(name);
}

static void put_region(const struct section *section, struct table_row row)
{
	char *name = short_text(row.name, NAME_COLUMNS);
	char *calls = row.part->calls > 1 ? xasprintf("%.0f calls", row.part->calls) : NULL;
	put_point_row(section, row, (struct row_markup){name, calls, .full_name = row.name});
	free(calls);
	free(name);
}

static void put_row(const struct section *section, struct table_row row)
{
	if (row.kind == ROW_LINE)
		put_line(section, row);
	else if (row.kind == ROW_FUNCTION)
		put_function(section, row);
	else if (row.kind == ROW_REGION)
		put_region(section, row);
	else
		put_point_row(section, row, (struct row_markup){.name = row.name ?: ""});
}

// The whole program, and before it the part that --function or --region chose, which then has the diamond.
static void put_totals(const struct section *section)
{
	const char *chosen = section->subject->headline_name;
	struct table_row total = row_at(section->result, ROW_TOTAL, chosen != NULL);
	if (chosen) {
		char *name = function_title(chosen);
		put_point_row(section, row_of_headline(section->result, section->subject->headline, chosen),
			      (struct row_markup){name, "as chosen", .full_name = chosen});
		free(name);
	}
	put_point_row(section, total, (struct row_markup){.name = "whole program"});
}

static void put_point_table(const struct section *section, enum row_kind kind)
{
	static const char *const headings[] = {[ROW_LINE] = "Line",
					       [ROW_FUNCTION] = "Function",
					       [ROW_REGION] = "Region",
					       [ROW_NODE] = "Node"};
	size_t count = row_count(section->result, kind);
	start_point_table(section, headings[kind]);
	if (kind == ROW_FUNCTION)
		put_totals(section);
	for (size_t i = 0; i < count; i++)
		if (has_row(row_at(section->result, kind, i)))
			put_row(section, row_at(section->result, kind, i));
	fputs("</table>\n", section->out);
	if (kind == ROW_LINE)
		fputs("<p class=\"note\">A line has the work of the libraries that it calls.</p>\n",
		      section->out);
	else if (count > MOST_ROWS)
		fprintf(section->out, "<p class=\"note\">And %zu more %ss; --csv lists all.</p>\n",
			count - MOST_ROWS, row_kind_names[kind]);
}

static void put_figures(const struct section *section)
{
	const struct summary *summary = &section->summary;
	fputs("<dl><dt>Command</dt>", section->out);
	put_element_once(section->out, "dd", title_of(section->result, true));
	fputs("<dt>Roofs</dt>", section->out);
	put_element(section->out, "dd", section->result->machine.cpu ?: "of an unnamed machine");
	for (size_t i = 0; i < summary->first_tip; i++) {
		put_element(section->out, "dt", summary->items[i].label);
		put_element(section->out, "dd", summary->items[i].text);
	}
	fputs("</dl>\n", section->out);
}

static double share_of_lines(const struct section *section)
{
	double share = 0;
	for (size_t i = 0; i < section->result->lines.count; i++) {
		struct table_row line = row_at(section->result, ROW_LINE, i);
		share += has_row(line) ? line.share : 0;
	}
	return share;
}

static const char *first_tab(const struct section *section)
{
	const struct result *result = section->result;
	if (result->regions.count > 0 && (result->headline_region || result->functions.count == 0))
		return "regions";
	return share_of_lines(section) >= 0.5 && !result->headline_function ? "lines" : "functions";
}

void put_tables(const struct section *section)
{
	FILE *out = section->out;
	const struct result *result = section->result;
	const struct tab {
		const char *name, *title;
		bool exists;
		void (*put)(const struct section *); // or NULL, for a table of rows with a point
		enum row_kind kind;
	} tabs[] = {{"lines", "Your lines", share_of_lines(section) > 0, .kind = ROW_LINE},
		    {"functions", "Functions", true, .kind = ROW_FUNCTION},
		    {"regions", "Regions", result->regions.count > 0, .kind = ROW_REGION},
		    {"calls", "Calls", result->stacks.count > 0, .put = put_call_tree},
		    {"arrays", "Arrays", result->arrays.count > 0, .put = put_arrays},
		    {"nodes", "Nodes", result->job.node_count > 0, .kind = ROW_NODE},
		    {"run", "This run", true, .put = put_figures}};
	const char *first = first_tab(section);
	fputs("<div class=\"card\"><div role=\"tablist\">", out);
	for (const struct tab *tab = tabs; tab < tabs + ARRAY_LENGTH(tabs); tab++)
		if (tab->exists)
			fprintf(out, "<button role=\"tab\" data-tab=\"%s\" aria-selected=\"%s\">%s</button>",
				tab->name, strcmp(tab->name, first) == 0 ? "true" : "false", tab->title);
	fputs("</div>\n<p class=\"note stretch\" hidden>Code that is not known to run in this stretch is "
	      "faded. "
	      "The figures here are those of the whole run.</p>\n",
	      out);
	for (const struct tab *tab = tabs; tab < tabs + ARRAY_LENGTH(tabs); tab++) {
		if (!tab->exists)
			continue;
		fprintf(out, "<div role=\"tabpanel\" data-tab=\"%s\" aria-label=\"%s\"%s>\n", tab->name,
			tab->title, strcmp(tab->name, first) == 0 ? "" : " hidden");
		if (tab->put)
			tab->put(section);
		else
			put_point_table(section, tab->kind);
		fputs("</div>\n", out);
	}
	fputs("</div>\n", out);
	put_element(out, "p class=\"note statement\"", "Savings overlap, and do not add up.");
	put_element(out, "p class=\"note statement\"", sources_statement(&section->sources));
}
