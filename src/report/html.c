#include "report/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/cause_text.h"
#include "report/entries.h"
#include "report/escape.h"
#include "report/machine.h"
#include "report/summary.h"
#include "report/svg.h"
#include "report/units.h"
#include "util/util.h"

// Browsers sort this many rows at once.
enum { MOST_ENTRIES = 1000 };

// page_files.S holds page.css and page.js.
extern const char page_style[], page_script[];

struct table {
	FILE *out;
	const struct subjects *subjects;
	bool has_headline; // a part has the diamond, and the total has no dot
};

static void put_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	put_xml(out, text);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

static void put_summary(FILE *out, const struct result *result, const struct subjects *subjects)
{
	struct summary summary = summary_of(result);
	const struct subject *subject = &subjects->items[subjects->count - 1];
	fputs("<header>\n", out);
	put_element(out, "h2", subject->name);
	put_element(out, "p class=\"verdict\"", subject->verdict);
	fputs("</header>\n<dl>\n", out);
	put_element(out, "dt", "Command");
	put_element(out, "dd", summary.title);
	for (size_t i = 0; i < summary.row_count; i++) {
		put_element(out, "dt", i > summary.first_advice ? "Or" : summary.rows[i].label);
		put_element(out, "dd", summary.rows[i].text);
	}
	fputs("</dl>\n", out);
	summary_release(&summary);
}

// The script sorts by the value, and the reader sees the text.
static void put_number(FILE *out, const char *attributes, double value, struct figure text)
{
	fprintf(out, "<td%s data-value=\"", attributes);
	if (isfinite(value))
		fprintf(out, "%.6g", value);
	fputs("\">", out);
	put_xml(out, text.text);
	fputs("</td>", out);
}

static void put_figure(FILE *out, struct figure (*format)(double), double value)
{
	put_number(out, "", value, figure_if_known(format, value));
}

static void start_row(const struct table *table, const struct entry *entry)
{
	FILE *out = table->out;
	// A loop stays with its function when the rows are sorted.
	if (entry->kind != ENTRY_LOOP)
		fputs(entry->kind == ENTRY_TOTAL ? "<tbody>\n" : "</tbody><tbody>\n", out);
	fprintf(out, "<tr class=\"%s\"", entry_kind_names[entry->kind]);
	enum mark_kind kind = entry->kind == ENTRY_TOTAL    ? MARK_WHOLE
			      : entry->kind == ENTRY_REGION ? MARK_REGION
							    : MARK_FUNCTION;
	if (entry->kind != ENTRY_NODE && !(entry->kind == ENTRY_TOTAL && table->has_headline))
		fprintf(out, " data-part=\"%s\"",
			mark_id(table->subjects->count - 1, kind, entry->index).text);
	fputs("><th scope=\"row\">", out);
	if (entry->kind != ENTRY_FUNCTION)
		fprintf(out, "<i>%s</i> ",
			entry->kind == ENTRY_TOTAL ? "whole program" : entry_kind_names[entry->kind]);
	put_xml(out, entry->kind == ENTRY_LOOP ? entry->inlined : entry->name);
	if (entry->calls > 1)
		fprintf(out, " <i>%.0f calls</i>", entry->calls);
	fputs("</th>", out);
}

static void put_entry(const struct entry *entry, void *context)
{
	const struct table *table = context;
	const struct point *point = entry->point;
	FILE *out = table->out;
	start_row(table, entry);
	put_figure(out, figure_seconds, point->counts.seconds.value);
	put_figure(out, figure_percent, entry->share);
	double speed;
	struct figure speed_text = entry_rate(entry, &speed);
	put_number(out, "", speed, speed_text);
	for (int level = LEVEL_DRAM; level >= 0; level--) {
		char attribute[sizeof(" data-level=\"dram\"")];
		snprintf(attribute, sizeof(attribute), " data-level=\"%s\"", roof_level_names[level]);
		double intensity, rate = point->resources[level].rate;
		struct figure text = entry_intensity(entry, level, &intensity);
		put_number(out, attribute, rate, figure_if_known(figure, rate));
		put_number(out, attribute, intensity, text);
	}
	fprintf(out, "<td class=\"%s\">%s</td>",
		point->bound < 0 ? "unknown" : point_bound_names[point->bound], entry_bound(entry).text);
	fprintf(out, "<td class=\"cause\">%s</td>", first_cause_title(point).text);
	put_figure(out, figure_percent, point->fraction_of_roof);
	char *place = entry_place(entry);
	fputs("<td class=\"place\" title=\"", out);
	put_xml(out, entry->file ? entry->file : entry->module);
	fputs("\">", out);
	put_xml(out, place);
	fputs("</td></tr>\n", out);
	free(place);
}

static void put_table_head(FILE *out, struct units units)
{
	fprintf(out,
		"<thead><tr><th class=\"words\"><button>Part</button></th><th><button>Time</button></th>"
		"<th><button>Share</button></th><th><button>%s</button></th>\n",
		units.rate);
	for (int level = LEVEL_DRAM; level >= 0; level--)
		fprintf(out,
			"<th data-level=\"%s\"><button>%s GB/s</button></th>"
			"<th data-level=\"%s\"><button>%s</button></th>\n",
			roof_level_names[level], chart_level_names[level], roof_level_names[level],
			units.intensity);
	fputs("<th class=\"words\"><button>Bound</button></th>"
	      "<th class=\"words\"><button>Cause</button></th><th><button>Of its&nbsp;roof</button></th>"
	      "<th class=\"words\"><button>Where</button></th></tr></thead>\n",
	      out);
}

void report_html_section(FILE *out, const struct result *result, const struct subjects *subjects)
{
	fputs("<section>\n", out);
	put_summary(out, result, subjects);
	fputs("<div class=\"parts\"><table>\n", out);
	put_table_head(out, units_of_point(&result->total));
	const char *headline;
	result_headline(result, &headline);
	entries_visit(result, MOST_ENTRIES, put_entry, &(struct table){out, subjects, headline != NULL});
	fputs("</tbody></table>\n", out);
	char *left_out = entries_left_out(result, MOST_ENTRIES);
	if (left_out)
		put_element(out, "p", left_out);
	free(left_out);
	fputs("</div>\n</section>\n", out);
}

void report_machine_html_section(FILE *out, const struct machine_file *machine)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	report_machine_file(stream, machine);
	fclose(stream);
	fputs("<section><pre>", out);
	for (char *rest = text; rest; fputc('\n', out))
		put_xml(out, strsep(&rest, "\n"));
	fputs("</pre></section>\n", out);
	free(text);
}

// A cache is worth a view if the traffic of some result was counted there, and its machine has such a roof.
static bool has_view(const struct subjects *subjects, enum level level)
{
	for (const struct subject *subject = subjects->items; subject < subjects->items + subjects->count;
	     subject++)
		if (subject->program && subject->marks[0].point.resources[level].rate > 0 &&
		    subject->marks[0].point.resources[level].roof > 0)
			return true;
	return level == LEVEL_DRAM;
}

static void put_controls(FILE *out, const struct subjects *subjects)
{
	fputs("<form autocomplete=\"off\"><fieldset><legend>Memory level</legend>\n", out);
	for (int level = LEVEL_DRAM; level >= 0; level--)
		if (has_view(subjects, level))
			fprintf(out,
				"<label><input type=\"radio\" name=\"level\" value=\"%s\"%s>%s</label>\n",
				roof_level_names[level], level == LEVEL_DRAM ? " checked" : "",
				chart_level_names[level]);
	fputs("</fieldset><button type=\"button\" id=\"theme\">Light or dark</button></form>\n", out);
}

static void put_views(FILE *out, const struct subjects *subjects)
{
	for (int level = LEVEL_DRAM; level >= 0; level--) {
		if (!has_view(subjects, level))
			continue;
		struct chart chart = chart_of(subjects, level);
		fprintf(out, "<figure data-level=\"%s\">\n", roof_level_names[level]);
		report_svg(out, &chart, SVG_IN_PAGE);
		fputs("</figure>\n", out);
		chart_release(&chart);
	}
}

void report_html(FILE *out, const struct subjects *subjects, const char *sections)
{
	char *title = subjects_title(subjects);
	fputs("<!DOCTYPE html>\n<html lang=\"en\" data-shown=\"dram\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	put_element(out, "title", title);
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<aside>\n", page_style);
	put_element(out, "h1", title);
	put_controls(out, subjects);
	put_views(out, subjects);
	fprintf(out, "</aside>\n<main>\n%s</main>\n<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n",
		sections);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", page_script);
	free(title);
}
