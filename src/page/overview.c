// The top of the page: what limits the program, where, and what a change would gain.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "page/section.h"
#include "report/escape.h"
#include "util/util.h"
#include "words/cause_text.h"
#include "words/part_names.h"
#include "words/units.h"

// The row that a tip leads to.
struct target {
	struct row_id id;
	char *name; // NULL if there is no such row
	const char *source;
};

static struct target line_target(const struct section *section, const char *file, int line)
{
	struct target target = {.id = id_of_line(section, file, line)};
	if (!target.id.text[0])
		return target;
	target.name = short_source_line(file, line);
	for (size_t i = 0; i < section->sources.count; i++)
		if (strcmp(id_of_row(section, ROW_LINE, i).text, target.id.text) == 0)
			target.source = section->sources.items[i].text;
	return target;
}

// The user's line if there is one, and otherwise the loop or the function.
static struct target target_of(const struct section *section, const struct bottleneck *bottleneck)
{
	struct target target = {0};
	if (bottleneck->line)
		return line_target(section, bottleneck->line->file, bottleneck->line->line);
	if (bottleneck->evidence)
		target = line_target(section, bottleneck->evidence->file, bottleneck->evidence->line);
	if (target.name || !bottleneck->function)
		return target;
	struct table_row function = row_at(section->result, ROW_FUNCTION,
					   bottleneck->function - section->result->functions.items);
	if (bottleneck->loop)
		target.id = id_of_loop(
			section,
			row_of_loop(&function, bottleneck->loop - bottleneck->function->loops.items));
	if (!target.id.text[0])
		target.id = id_of_function(section, bottleneck->function->name);
	if (target.id.text[0])
		target.name = function_title(bottleneck->function->name);
	return target;
}

static void put_gain(const struct section *section, double seconds)
{
	double share = seconds / section->subject->headline->counts.seconds.value;
	fputs("<p class=\"gain\"><small>save up to</small> ", section->out);
	put_element(section->out, "strong", figure_percent(share).text);
	fputs("</p>", section->out);
}

static void put_tip_heading(FILE *out, const struct summary_item *tip, const struct target *target)
{
	const struct bottleneck *bottleneck = &tip->bottleneck;
	fputs("<h3>", out);
	if (!(bottleneck->seconds_saved > 0))
		put_element(out, "b", tip->title ?: "Overall");
	else if (bottleneck->authorship == CODE_OF_INTERPRETER)
		put_element(out, "b", "Python's interpreter");
	else
		put_element(out, "b", cause_title(bottleneck->cause, bottleneck->evidence).text);
	if (target->name) {
		fprintf(out, " <button class=\"link\" data-target=\"%s\">", target->id.text);
		put_name(out, target->name);
		fputs("</button>", out);
	}
	fputs("</h3>", out);
}

static void put_tip(const struct section *section, const struct summary_item *tip)
{
	FILE *out = section->out;
	const struct bottleneck *bottleneck = &tip->bottleneck;
	struct target target = target_of(section, bottleneck);
	fprintf(out, "<li class=\"card %s\">",
		bottleneck->seconds_saved > 0 ? cause_class(bottleneck->cause) : "neither general");
	// A row that saves nothing says why there is no tip.
	if (tip->seconds > 0) {
		put_tip_heading(out, tip, &target);
		put_gain(section, tip->seconds);
	}
	put_element(out, "code", target.source);
	put_element(out, "p", tip->text);
	fputs("</li>\n", out);
	free(target.name);
}

// The first sentence is the heading.
static void put_verdict(FILE *out, const char *verdict)
{
	const char *stop = strstr(verdict, ". ");
	fputs("<h2 class=\"verdict\">", out);
	put_element_once(out, "span", xasprintf("%.*s", stop ? (int)(stop - verdict) + 2 : INT_MAX, verdict));
	put_element(out, "small", stop ? stop + 2 : NULL);
	fputs("</h2>", out);
}

static void put_readout(const struct section *section)
{
	FILE *out = section->out;
	const struct result *result = section->result;
	const struct point *total = &result->total;
	const struct {
		double value;
		const char *unit;
	} figures[] = {{total->counts.seconds.value, "s"},
		       {position_of(total).rate, units_of_point(total).rate},
		       {total->resources[RESOURCE_DRAM].rate, "GB/s of DRAM"}};
	bool is_part = notes_find(&result->notes, NOTE_SPAN) || notes_find(&result->notes, NOTE_STRETCH);
	fprintf(out, "<div class=\"readout whole\"><h3>%s</h3><p class=\"figures\">",
		is_part ? "The measured part of the run" : "The whole run");
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		fputs("<span>", out);
		put_element(out, "strong", figure(figures[i].value).text);
		fprintf(out, " %s</span>", figures[i].unit);
	}
	fputs("</p>", out);
	put_cause_bars(out, total);
	fputs("</div>\n", out);
}

void put_overview(const struct section *section)
{
	FILE *out = section->out;
	const struct summary *summary = &section->summary;
	put_verdict(out, section->subject->verdict);
	fputs("\n<ol class=\"tips\">\n", out);
	for (size_t i = summary->first_tip; i < summary->count; i++)
		put_tip(section, &summary->items[i]);
	fputs("</ol>\n", out);
	for (size_t i = 0; i < summary->first_tip; i++)
		if (strcmp(summary->items[i].label, "Note") == 0)
			put_element(out, "p class=\"note\"", summary->items[i].text);
	// Those are figures of the machine that ran the program.
	if (section->result->other_machine)
		return;
	fputs("<div class=\"run card\">\n", out);
	put_timeline(section);
	put_readout(section);
	fputs("</div>\n", out);
}
