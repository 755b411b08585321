// No library does this in one call. wcwidth() needs a UTF-8 locale, which the tarball cannot count on;
// Unicode's rules, as in libunistring and ICU, break "GB/s" and "--verbose"; and glibc does not export argp's
// formatter.
#include "words/columns.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

// A character's columns are charged to its first byte. UTF-8 sorts as its characters do, so the ranges need
// no decoding.
static int columns_at(const char *at)
{
	static const struct {
		const char *first, *last;
		int columns;
	} ranges[] = {
		{"\u0300", "\u036f", 0},         // combining accents
		{"\u1100", "\u115f", 2},         // Hangul's leading consonants
		{"\u2e80", "\ua4cf", 2},         // CJK, kana and Yi
		{"\uac00", "\ud7a3", 2},         // Hangul's syllables
		{"\uf900", "\ufaff", 2},         // CJK's compatibility forms
		{"\uff00", "\uff60", 2},         // full-width forms
		{"\U0001f300", "\U0003ffff", 2}, // emoji, and rare CJK
	};
	if (isascii(*at) || !starts_character(*at))
		return starts_character(*at);
	for (size_t i = 0; i < ARRAY_LENGTH(ranges); i++)
		if (strcmp(at, ranges[i].first) >= 0 &&
		    strncmp(at, ranges[i].last, strlen(ranges[i].last)) <= 0)
			return ranges[i].columns;
	return 1;
}

int text_columns(const char *text)
{
	int columns = 0;
	for (; *text; text++)
		columns += columns_at(text);
	return columns;
}

size_t fitting_length(const char *text, int columns)
{
	size_t length = 0;
	while (text[length] && (columns -= columns_at(text + length)) >= 0)
		length++;
	return length;
}

size_t first_line_length(const char *text, int columns)
{
	size_t length = fitting_length(text, columns);
	if (!text[length])
		return length;
	const char *space = memrchr(text, ' ', length + 1);
	if (space && space > text && isdigit((unsigned char)space[-1]))
		space = memrchr(text, ' ', space - text) ?: space;
	return space ? (size_t)(space - text) : strcspn(text, " ");
}

static const char *last_columns(const char *text, int columns)
{
	const char *start = text + strlen(text);
	for (const char *at = start; at > text && (columns -= columns_at(--at)) >= 0;)
		if (columns_at(at) > 0)
			start = at;
	return start;
}

char *shorten(const char *text, int columns, enum cut cut)
{
	static const char dots[] = "...";
	char *whole = text_printable(text);
	if (!whole[fitting_length(whole, columns)])
		return whole;
	int kept = columns - (int)strlen(dots), tail = cut == CUT_MIDDLE ? kept * 3 / 5 : 0;
	char *shorter = xasprintf("%.*s%s%s", (int)fitting_length(whole, kept - tail), whole, dots,
				  last_columns(whole, tail));
	free(whole);
	return shorter;
}
