#include "page/plots.h"

#include <string.h>

#include "page/markup.h"
#include "report/svg.h"
#include "words/units.h"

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

// The script needs the axes to draw on the plot.
static void put_figure(FILE *out, const struct chart *chart, const char *dots, enum svg_home home)
{
	struct box frame = svg_frame(home);
	fprintf(out,
		"<figure class=\"%s\" data-level=\"%d\" data-dots=\"%s\" data-arithmetic=\"%d\" "
		"data-across=\"[%g,%g,%g,%g]\" data-up=\"[%g,%g,%g,%g]\"%s>\n",
		home == SVG_IN_PAGE ? "wide" : "narrow", chart->level, dots, chart->arithmetic,
		chart->intensity.low, chart->intensity.high, frame.left, frame.right, chart->gflops.low,
		chart->gflops.high, frame.bottom, frame.top,
		chart->level == LEVEL_DRAM && strcmp(dots, "functions") == 0 ? "" : " hidden");
	report_svg(out, chart, home);
	fputs("</figure>\n", out);
}

static void put_figures(FILE *out, const struct subjects *subjects, enum level level, const char *dots)
{
	struct chart chart = chart_of(subjects, level);
	put_figure(out, &chart, dots, SVG_IN_PAGE);
	put_figure(out, &chart, dots, SVG_IN_NARROW_PAGE);
	chart_release(&chart);
}

void put_plots(FILE *out, const struct subjects *subjects)
{
	fputs("<aside class=\"plot card\">\n<fieldset class=\"switch\" id=\"levels\"><legend>Roofline "
	      "for</legend>\n",
	      out);
	for (int level = LEVEL_DRAM; level >= 0; level--)
		if (has_view(subjects, level))
			put_choice(out, "level", level, level == LEVEL_DRAM, level_titles[level]);
	fputs("</fieldset>\n", out);

	struct subject by_lines = subjects->items[0];
	by_lines.marks = by_lines.line_marks;
	by_lines.mark_count = by_lines.line_mark_count;
	for (int level = LEVEL_DRAM; level >= 0; level--) {
		if (!has_view(subjects, level))
			continue;
		put_figures(out, subjects, level, "functions");
		if (subjects->count == 1 && by_lines.mark_count > 1)
			put_figures(out, &(struct subjects){&by_lines, 1}, level, "lines");
	}
	fputs("<p id=\"ceiling\" aria-live=\"polite\"></p>\n</aside>\n", out);
}
