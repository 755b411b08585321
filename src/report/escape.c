#include "report/escape.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

static char *printable(const char *text)
{
	return text_printable(text ? text : "");
}

// U+FFFE and U+FFFF are valid UTF-8, and yet end an XML parser's work.
static bool is_noncharacter(const char *at)
{
	return strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0;
}

void put_xml(FILE *out, const char *text)
{
	static const char *const entities[] = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"};
	char *safe = printable(text);
	for (const char *at = safe; *at;) {
		size_t plain = strcspn(at, "<>&\"'\xef");
		if (plain > 0) {
			fwrite(at, 1, plain, out);
			at += plain;
		} else if (is_noncharacter(at)) {
			fprintf(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
			at += 3;
		} else if (*at == '\xef') {
			fputc(*at++, out);
		} else {
			fputs(entities[(unsigned char)*at++], out);
		}
	}
	free(safe);
}

void put_csv(FILE *out, const char *text)
{
	char *safe = printable(text);
	char first = safe[strspn(safe, " ")];
	bool is_formula = first && strchr("=+-@", first);
	// Spreadsheets of many countries split at semicolons.
	bool quoted = is_formula || strpbrk(safe, ",;\"");
	fputs(is_formula ? "\"'" : quoted ? "\"" : "", out);
	for (const char *at = safe; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputs(quoted ? "\"" : "", out);
	free(safe);
}

void put_markdown(FILE *out, const char *text)
{
	char *safe = printable(text);
	for (const char *at = safe; *at; at++) {
		if (strchr("\\`*_[]<>&|~#$!", *at))
			fputc('\\', out);
		fputc(*at, out);
	}
	free(safe);
}

static size_t longest_backtick_run(const char *text)
{
	size_t longest = 0;
	while ((text = strchr(text, '`'))) {
		size_t run = strspn(text, "`");
		longest = run > longest ? run : longest;
		text += run;
	}
	return longest;
}

static void put_backticks(FILE *out, size_t count)
{
	while (count-- > 0)
		fputc('`', out);
}

static void put_code_span(FILE *out, const char *text, bool in_table)
{
	char *safe = printable(text);
	if (*safe) {
		size_t run = longest_backtick_run(safe);
		const char *padding = run > 0 ? " " : "";
		put_backticks(out, run + 1);
		fputs(padding, out);
		for (const char *at = safe; *at; at++) {
			if (in_table && *at == '|')
				fputc('\\', out);
			fputc(*at, out);
		}
		fputs(padding, out);
		put_backticks(out, run + 1);
	}
	free(safe);
}

void put_markdown_code(FILE *out, const char *text)
{
	put_code_span(out, text, false);
}

void put_markdown_cell_code(FILE *out, const char *text)
{
	put_code_span(out, text, true);
}
