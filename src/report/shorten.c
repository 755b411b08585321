#include "report/shorten.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

// A character's columns are charged to its first byte. From U+1000 on it may be a wide one.
static int columns_of(unsigned char byte)
{
	return byte > 0xe0 ? 2 : (byte & 0xc0) != 0x80;
}

static const char *after_columns(const char *text, int columns)
{
	while (*text && (columns -= columns_of(*text)) >= 0)
		text++;
	return text;
}

static const char *last_columns(const char *text, int columns)
{
	const char *start = text + strlen(text);
	for (const char *at = start; at > text && (columns -= columns_of(*--at)) >= 0;)
		if (columns_of(*at) > 0)
			start = at;
	return start;
}

char *shorten(const char *text, int columns, enum cut cut)
{
	static const char dots[] = "...";
	char *whole = text_printable(text);
	if (!*after_columns(whole, columns))
		return whole;
	int kept = columns - (int)strlen(dots), tail = cut == CUT_MIDDLE ? kept * 3 / 5 : 0;
	char *shorter = xasprintf("%.*s%s%s", (int)(after_columns(whole, kept - tail) - whole), whole, dots,
				  last_columns(whole, tail));
	free(whole);
	return shorter;
}
