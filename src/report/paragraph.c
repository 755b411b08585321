#include "report/paragraph.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"
#include "words/columns.h"

void print_wrapped(FILE *out, int indent, const char *label, int margin, const char *text)
{
	char *printable = text_printable(text);
	for (const char *rest = printable; *rest; label = "") {
		size_t length = first_line_length(rest, LINE_COLUMNS - margin);
		fprintf(out, "%*s%-*s%.*s\n", indent, "", margin - indent, label, (int)length, rest);
		rest += length + strspn(rest + length, " ");
	}
	free(printable);
}

void print_paragraph(FILE *out, const char *label, const char *format, ...)
{
	enum { INDENT = 2, MARGIN = 14 };
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	print_wrapped(out, INDENT, label, MARGIN, text);
	free(text);
}
