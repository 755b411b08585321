#include "page/markup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/escape.h"
#include "util/util.h"
#include "words/cause_text.h"
#include "words/part_names.h"

void put_element(FILE *out, const char *tag, const char *text)
{
	if (!text)
		return;
	fprintf(out, "<%s>", tag);
	put_xml(out, text);
	fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void put_element_once(FILE *out, const char *tag, char *text)
{
	put_element(out, tag, text);
	free(text);
}

char *function_title(const char *name)
{
	char *label = function_label(name), *title = short_text(label, NAME_COLUMNS);
	free(label);
	return title;
}

void put_name(FILE *out, const char *name)
{
	static const char separators[] = ":_<,/";
	while (*name) {
		size_t length = strspn(name, separators);
		length += strcspn(name + length, separators);
		length += strspn(name + length, separators);
		char *word = xasprintf("%.*s", (int)length, name);
		put_xml(out, word);
		free(word);
		name += length;
		// A line number stays with its file.
		if (*name && !(*name >= '0' && *name <= '9'))
			fputs("<wbr>", out);
	}
}

void put_choice(FILE *out, const char *group, size_t value, bool is_chosen, const char *label)
{
	fprintf(out, "<label><input type=\"radio\" autocomplete=\"off\" name=\"%s\" value=\"%zu\"%s>", group,
		value, is_chosen ? " checked" : "");
	put_element(out, "span", label);
	fputs("</label>\n", out);
}

void put_number(FILE *out, double value)
{
	// JSON has no infinity, and a cache that served nothing gives an infinite intensity.
	static const double largest = 1e300;
	if (isnan(value))
		fputs("null", out);
	else
		fprintf(out, "%.6g", fmax(fmin(value, largest), -largest));
}

void put_data(FILE *out, const char *name, double value)
{
	if (isfinite(value))
		fprintf(out, " data-%s=\"%.6g\"", name, value);
}

void put_cell(FILE *out, struct cell cell)
{
	fputs("<td", out);
	put_data(out, "value", cell.value);
	fputc('>', out);
	put_xml(out, cell.text.text);
	fputs("</td>", out);
}

void put_bar(FILE *out, double share)
{
	if (share >= 0)
		fprintf(out, "<i class=\"bar\" style=\"--share:%.3f\"></i>", fmin(share, 1));
}

void put_share_cell(FILE *out, double share)
{
	fputs("<td", out);
	put_data(out, "value", share);
	fputc('>', out);
	put_xml(out, cell_of(figure_percent, share).text.text);
	put_bar(out, share);
	fputs("</td>", out);
}

const char *bound_class(enum bound bound)
{
	return point_bound_names[bound == BOUND_UNKNOWN ? BOUND_NEITHER : bound];
}

const char *cause_class(enum cause cause)
{
	return bound_class(bound_of_cause(cause));
}
