// The tabs beside the plot, and the rows of those that list parts with a point.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "page/section.h"
#include "util/util.h"
#include "words/append.h"
#include "words/part_names.h"

static void append_function(char **text, const char *before, const char *function)
{
	char *name = function_title(function);
	append(text, "%s%s", before, name);
	free(name);
}

static void put_line(const struct section *section, size_t index)
{
	const struct part *line = &section->result->lines.items[index];
	char *place = place_title(line->file, line->line), *remark = NULL, *full_name = xstrdup(line->name);
	append_function(&remark, "in ", line->name);
	if (line->kernel) {
		append_function(&remark, " → ", line->kernel);
		append(&full_name, " → %s", line->kernel);
	}
	// A kernel that was inlined is part of the line's own function.
	struct part_id function = id_of_function(section, line->kernel);
	if (!function.text[0])
		function = id_of_function(section, line->name);
	struct row row = {.class = "line",
			  .id = id_of_mark(section, MARK_LINE, index),
			  .links = function.text,
			  .name = place ?: "",
			  .remark = remark,
			  .full_name = full_name,
			  .path = line->file,
			  .line = line->line,
			  .source = index < section->sources.count ? &section->sources.items[index] : NULL};
	put_point_row(section, &row, &line->point);
	free(full_name);
	free(remark);
	free(place);
}

static void put_lines(const struct section *section)
{
	const struct parts *lines = &section->result->lines;
	start_point_table(section, "Line");
	for (size_t i = 0; i < lines->count && i < MOST_ROWS; i++)
		if (is_worth_a_row(section, &lines->items[i]))
			put_line(section, i);
	fputs("</table>\n<p class=\"note\">A line has the work of the libraries that it calls.</p>\n",
	      section->out);
}

static void put_loop(const struct section *section, const struct part *function, const struct part *loop)
{
	char *place = place_title(loop->file, loop->line) ?: short_place(loop), *remark = NULL;
	char *name = place ? xasprintf("loop at %s", place)
			   : xasprintf("loop %td", loop - function->loops.items + 1);
	if (loop->name)
		append_function(&remark, "inlined from ", loop->name);
	char *links = links_to_arrays(section, &loop->point);
	append(&links, "%s", id_of_line(section, loop->file, loop->line).text);
	struct row row = {.class = "loop",
			  .id = id_of_loop(section, function, loop),
			  .links = links,
			  .name = name,
			  .remark = remark,
			  .full_name = loop->name,
			  .path = loop->file,
			  .line = loop->line,
			  .depth = 1};
	put_point_row(section, &row, &loop->point);
	free(links);
	free(name);
	free(remark);
	free(place);
}

// Instances of one template have one title and one place. This adds where a name first differs from
// another's.
static void tell_from_namesakes(char **remark, const struct parts *functions, char *const titles[],
				size_t index)
{
	enum { EXCERPT_COLUMNS = 24 };
	const char *name = functions->items[index].name;
	size_t longest_common = 0;
	for (size_t i = 0; titles[i]; i++) {
		if (i == index || strcmp(titles[i], titles[index]) != 0)
			continue;
		size_t common = 0;
		while (name[common] && name[common] == functions->items[i].name[common])
			common++;
		longest_common = common > longest_common ? common : longest_common;
	}
	while (longest_common > 0 && !strchr("<( :", name[longest_common - 1]))
		longest_common--;
	if (longest_common == 0)
		return;
	char *excerpt = short_text(name + longest_common, EXCERPT_COLUMNS);
	append(remark, "%swith %s", *remark ? ", " : "", excerpt);
	free(excerpt);
}

// `titles` has that of each function with a row, and ends with NULL.
static void put_function(const struct section *section, char *const titles[], size_t index)
{
	const struct part *function = &section->result->functions.items[index];
	char *links = links_to_arrays(section, &function->point);
	char *remark = place_title(function->file, function->line) ?: place_title(function->module, -1);
	tell_from_namesakes(&remark, &section->result->functions, titles, index);
	struct row row = {.class = "function",
			  .id = id_of_mark(section, MARK_FUNCTION, index),
			  .links = links,
			  .name = titles[index],
			  .remark = remark,
			  .full_name = function->name,
			  .path = function->file ?: function->module,
			  .line = function->line};
	put_point_row(section, &row, &function->point);
	for (size_t i = 0; i < function->loops.count; i++)
		if (id_of_loop(section, function, &function->loops.items[i]).text[0])
			put_loop(section, function, &function->loops.items[i]);
	free(remark);
	free(links);
}

static void put_left_out(FILE *out, size_t count, const char *plural)
{
	if (count > MOST_ROWS)
		fprintf(out, "<p class=\"note\">And %zu more %s; --csv lists all.</p>\n", count - MOST_ROWS,
			plural);
}

// The whole program, and before it the part that --function or --region chose, which then has the diamond.
static void put_wholes(const struct section *section)
{
	const char *chosen;
	struct point headline = result_headline(section->result, &chosen);
	struct row whole = {"whole", id_of_mark(section, MARK_WHOLE, chosen != NULL),
			    .name = "whole program"};
	if (chosen) {
		char *name = function_title(chosen);
		put_point_row(section,
			      &(struct row){"whole", id_of_mark(section, MARK_WHOLE, 0), .name = name,
					    .remark = "as chosen", .full_name = chosen},
			      &headline);
		free(name);
	}
	put_point_row(section, &whole, &section->result->total);
}

static void put_functions(const struct section *section)
{
	const struct parts *functions = &section->result->functions;
	start_point_table(section, "Function");
	put_wholes(section);
	char **titles = xcalloc(MOST_ROWS + 1, sizeof(*titles));
	for (size_t i = 0; i < functions->count && i < MOST_ROWS; i++)
		titles[i] = function_title(functions->items[i].name);
	for (size_t i = 0; titles[i]; i++)
		put_function(section, titles, i);
	texts_free(titles);
	fputs("</table>\n", section->out);
	put_left_out(section->out, functions->count, "functions");
}

static void put_regions(const struct section *section)
{
	const struct parts *regions = &section->result->regions;
	start_point_table(section, "Region");
	for (size_t i = 0; i < regions->count && i < MOST_ROWS; i++) {
		const struct part *region = &regions->items[i];
		char *name = short_text(region->name, NAME_COLUMNS);
		char *calls = region->calls > 1 ? xasprintf("%.0f calls", region->calls) : NULL;
		put_point_row(section,
			      &(struct row){"region", id_of_mark(section, MARK_REGION, i), .name = name,
					    .remark = calls, .full_name = region->name},
			      &region->point);
		free(calls);
		free(name);
	}
	fputs("</table>\n", section->out);
	put_left_out(section->out, regions->count, "regions");
}

static void put_nodes(const struct section *section)
{
	const struct job *job = &section->result->job;
	start_point_table(section, "Node");
	for (size_t i = 0; i < job->node_count && i < MOST_ROWS; i++)
		put_point_row(
			section,
			&(struct row){"node", id_of_row(section, 'n', i), .name = job->nodes[i].host ?: ""},
			&job->nodes[i].point);
	fputs("</table>\n", section->out);
	put_left_out(section->out, job->node_count, "nodes");
}

static void put_figures(const struct section *section)
{
	const struct summary *summary = &section->summary;
	fputs("<dl><dt>Command</dt>", section->out);
	put_element(section->out, "dd", summary->title);
	fputs("<dt>Roofs</dt>", section->out);
	put_element(section->out, "dd", section->result->machine.cpu ?: "of an unnamed machine");
	for (size_t i = 0; i < summary->first_advice; i++) {
		put_element(section->out, "dt", summary->rows[i].label);
		put_element(section->out, "dd", summary->rows[i].text);
	}
	fputs("</dl>\n", section->out);
}

static double share_of_lines(const struct section *section)
{
	const struct parts *lines = &section->result->lines;
	double share = 0;
	for (size_t i = 0; i < lines->count; i++)
		share += is_worth_a_row(section, &lines->items[i])
				 ? share_of_time(section, &lines->items[i].point)
				 : 0;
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
		void (*put)(const struct section *);
	} tabs[] = {{"lines", "Your lines", share_of_lines(section) > 0, put_lines},
		    {"functions", "Functions", true, put_functions},
		    {"regions", "Regions", result->regions.count > 0, put_regions},
		    {"calls", "Calls", result->stacks.count > 0, put_call_tree},
		    {"arrays", "Arrays", result->arrays.count > 0, put_arrays},
		    {"nodes", "Nodes", result->job.node_count > 0, put_nodes},
		    {"run", "This run", true, put_figures}};
	const char *first = first_tab(section);
	fputs("<div class=\"card\"><div role=\"tablist\">", out);
	for (const struct tab *tab = tabs; tab < tabs + ARRAY_LENGTH(tabs); tab++)
		if (tab->exists)
			fprintf(out, "<button role=\"tab\" data-tab=\"%s\" aria-selected=\"%s\">%s</button>",
				tab->name, strcmp(tab->name, first) == 0 ? "true" : "false", tab->title);
	fputs("</div>\n<p class=\"note stretch\" hidden>What is not known to lead a step of the stretch is "
	      "faded. The "
	      "figures here are those of the whole run.</p>\n",
	      out);
	for (const struct tab *tab = tabs; tab < tabs + ARRAY_LENGTH(tabs); tab++) {
		if (!tab->exists)
			continue;
		fprintf(out, "<div role=\"tabpanel\" data-tab=\"%s\" aria-label=\"%s\"%s>\n", tab->name,
			tab->title, strcmp(tab->name, first) == 0 ? "" : " hidden");
		tab->put(section);
		fputs("</div>\n", out);
	}
	fputs("</div>\n", out);
	put_element(out, "p class=\"note statement\"", "Savings overlap, and do not add up.");
	put_element(out, "p class=\"note statement\"", sources_statement(&section->sources));
}
