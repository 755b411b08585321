#include "page/plots.h"

#include <math.h>

#include "model/authorship.h"
#include "page/markup.h"
#include "report/svg.h"
#include "words/units.h"

// A cache is worth a view if the traffic of some result was counted there, and its machine has such a roof.
static bool has_view(const struct subjects *subjects, enum level level)
{
	for (const struct subject *subject = subjects->items; subject < subjects->items + subjects->count;
	     subject++)
		if (subject->result && subject->headline->resources[level].rate > 0 &&
		    subject->headline->resources[level].roof > 0)
			return true;
	return level == LEVEL_DRAM;
}

// The script needs the axes to draw on the plot.
static void put_figure(FILE *out, const struct chart *chart, enum svg_home home)
{
	struct box frame = svg_frame(home);
	fprintf(out,
		"<figure class=\"%s\" data-level=\"%d\" data-dots=\"%s\" data-arithmetic=\"%d\" "
		"data-across=\"[%g,%g,%g,%g]\" data-up=\"[%g,%g,%g,%g]\"%s>\n",
		home == SVG_IN_PAGE ? "wide" : "narrow", chart->level,
		chart->parts == ROW_LINE ? "lines" : "functions", chart->arithmetic, chart->intensity.low,
		chart->intensity.high, frame.left, frame.right, chart->gflops.low, chart->gflops.high,
		frame.bottom, frame.top,
		chart->level == LEVEL_DRAM && chart->parts == ROW_FUNCTION ? "" : " hidden");
	report_svg(out, chart, home);
	fputs("</figure>\n", out);
}

static void put_figures(FILE *out, const struct subjects *subjects, enum level level, enum row_kind parts)
{
	struct chart chart = chart_of(subjects, level, parts);
	put_figure(out, &chart, SVG_IN_PAGE);
	// The narrow plot is lower, so the peak's label needs a larger share of its height.
	static const double added_headroom = 0.06;
	chart.gflops.high *= pow(chart.gflops.high / chart.gflops.low, added_headroom);
	put_figure(out, &chart, SVG_IN_NARROW_PAGE);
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

	const struct result *alone = subjects->count == 1 ? subjects->items[0].result : NULL;
	bool has_lines = alone && alone->lines.count > 0 && line_is_hot(alone, alone->lines.items);
	for (int level = LEVEL_DRAM; level >= 0; level--) {
		if (!has_view(subjects, level))
			continue;
		put_figures(out, subjects, level, ROW_FUNCTION);
		if (has_lines)
			put_figures(out, subjects, level, ROW_LINE);
	}
	fputs("<p id=\"ceiling\" aria-live=\"polite\"></p>\n</aside>\n", out);
}
