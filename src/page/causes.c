// Why a part takes its time: its causes with their evidence and remedies, and the ceiling above its dot.
#include <math.h>
#include <stdlib.h>

#include "page/section.h"
#include "report/headline.h"
#include "report/tips.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/units.h"

enum { MOST_CAUSES = 4 };

static void start_cause(FILE *out, const struct counts *counts, enum cause cause)
{
	double share = causes_share_saved(counts, cause);
	fprintf(out, "<li class=\"%s\">", cause_class(cause));
	put_element(out, "b", cause_title(cause, counts->causes.evidence[cause]).text);
	put_bar(out, share);
	put_element(out, "span", figure_percent(share).text);
}

void put_cause_bars(FILE *out, const struct point *point)
{
	struct cause_list causes = believed_causes(point);
	fputs("<ul class=\"causes\">", out);
	for (int i = 0; i < causes.count && i < MOST_CAUSES; i++) {
		start_cause(out, &point->counts, causes.items[i]);
		fputs("</li>", out);
	}
	fputs("</ul>", out);
}

static void append_first_remedy(char **text, const struct section *section, const struct point *point,
				enum cause cause)
{
	const struct result *result = section->result;
	for (size_t i = 0; i < section->bottlenecks.count; i++) {
		const struct bottleneck *bottleneck = &section->bottlenecks.items[i];
		if (bottleneck->point != point || bottleneck->cause != cause)
			continue;
		struct remedy remedy = remedies_for(bottleneck, &result->machine).first;
		if (remedy.action[0] &&
		    remedy.seconds >= LEAST_ROW_SHARE * result->total.counts.seconds.value) {
			append_remedy(text, result, &remedy);
			append(text, ".");
		}
		return;
	}
}

static char *explanation_of(const struct section *section, const struct point *point, enum cause cause)
{
	const struct evidence *evidence = point->counts.causes.evidence[cause];
	char *text = evidence_place(evidence) ?: xstrdup("It");
	append(&text, " ");
	cause_describe(&text, cause, evidence);
	append(&text, ".");
	append_first_remedy(&text, section, point, cause);
	return text;
}

// The cause that keeps a point well under its roof, or CAUSE_COUNT. Bandwidth and arithmetic are the roof.
static enum cause cause_below_roof(const struct point *point)
{
	static const double least_share = 0.1;
	struct cause_list causes = believed_causes(point);
	if (causes.count == 0 || causes.items[0] == CAUSE_BANDWIDTH || causes.items[0] == CAUSE_ARITHMETIC ||
	    causes_share_saved(&point->counts, causes.items[0]) < least_share)
		return CAUSE_COUNT;
	return causes.items[0];
}

void put_ceiling_data(const struct section *section, const struct point *point)
{
	FILE *out = section->out;
	struct position position = position_of(point);
	enum cause cause = cause_below_roof(point);
	fprintf(out, " data-arithmetic=\"%d\" data-limiter=\"%d\"", arithmetic_of(&point->counts),
		point->limiter);
	put_data(out, "rate", section->result->other_machine ? position.roof_rate : position.rate);
	put_data(out, "roof", position.roof_rate);
	if (cause != CAUSE_COUNT)
		put_data(out, "lifted", position.rate / (1 - causes_share_saved(&point->counts, cause)));
}

// The script repeats these sentences under the plot.
static void put_ceiling(const struct section *section, const struct point *point)
{
	FILE *out = section->out;
	double roof = position_of(point).roof_rate;
	char *text = NULL;
	if (isfinite(point->counts.seconds.value))
		append(&text, "Takes %s", figure_seconds(point->counts.seconds.value).text);
	if (text && point->limiter != RESOURCE_UNKNOWN && section->result->other_machine)
		append(&text, " where it ran. Here its limit is %s", roof_titles[point->limiter]);
	else if (text && point->limiter != RESOURCE_UNKNOWN)
		append(&text, ", at %s of %s", figure_percent(point->fraction_of_roof).text,
		       roof_titles[point->limiter]);
	if (text && roof >= 0.001)
		append(&text, ", which allows %s %s", figure(roof).text, units_of_point(point).rate);
	if (text)
		append(&text, ".");
	put_element_once(out, "p class=\"roof\"", text);

	enum cause cause = cause_below_roof(point);
	if (cause != CAUSE_COUNT)
		put_element_once(out, "p class=\"lift\"",
				 xasprintf("Held down by %s: %s of its time.",
					   cause_phrase(cause, point->counts.causes.evidence[cause]).text,
					   figure_percent(causes_share_saved(&point->counts, cause)).text));
}

void put_causes(const struct section *section, const struct table_row *row)
{
	FILE *out = section->out;
	const struct point *point = row->point;
	put_ceiling(section, point);
	struct cause_list causes = believed_causes(point);
	if (causes.count == 0)
		return;
	// The words for a thousand small functions would be most of the page.
	bool is_explained = row->share >= LEAST_ROW_SHARE;
	fputs("<ul class=\"causes\">", out);
	for (int i = 0; i < causes.count && i < MOST_CAUSES; i++) {
		start_cause(out, &point->counts, causes.items[i]);
		if (is_explained)
			put_element_once(out, "p", explanation_of(section, point, causes.items[i]));
		fputs("</li>", out);
	}
	fputs("</ul>", out);
	char *doubt = NULL;
	if (is_explained)
		describe_unexplained(&doubt, &point->counts, "its");
	put_element_once(out, "p class=\"note\"", doubt);
}
