#include "report/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

enum { INDENT = 2, LABEL_WIDTH = 12, TEXT_WIDTH = LINE_COLUMNS - INDENT - LABEL_WIDTH };

// A word that is longer than a line stays whole.
static size_t first_line_length(const char *text)
{
	if (strnlen(text, TEXT_WIDTH + 1) <= TEXT_WIDTH)
		return strlen(text);
	const char *space = memrchr(text, ' ', TEXT_WIDTH + 1);
	// A number stays with its unit.
	if (space && space > text && isdigit((unsigned char)space[-1]))
		space = memrchr(text, ' ', space - text) ?: space;
	return space ? (size_t)(space - text) : strcspn(text, " ");
}

void print_row(FILE *out, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *raw = xvasprintf(format, arguments);
	va_end(arguments);
	char *text = text_printable(raw);
	for (const char *rest = text; *rest; label = "") {
		size_t length = first_line_length(rest);
		fprintf(out, "%*s%-*s%.*s\n", INDENT, "", LABEL_WIDTH, label, (int)length, rest);
		rest += length + strspn(rest + length, " ");
	}
	free(text);
	free(raw);
}

void append(char **text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *addition = xvasprintf(format, arguments);
	va_end(arguments);
	char *longer = xasprintf("%s%s", *text ? *text : "", addition);
	free(addition);
	free(*text);
	*text = longer;
}
