#include "util/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// The length of the well-formed UTF-8 character at `bytes`, or 0.
static int decode(const unsigned char *bytes, uint32_t *character)
{
	static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	*character &= 0x7f >> length;
	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
	return *character < least_of_length[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

static bool controls_terminal(uint32_t character)
{
	bool turns_direction =
		(character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || turns_direction;
}

static char *escape(const char *text, bool escape_controls)
{
	char *escaped = xcalloc(strlen(text) + 1, strlen("\\xNN"));
	char *end = escaped;
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		uint32_t character;
		int length = decode(at, &character);
		if (length == 0 || (escape_controls && controls_terminal(character))) {
			end += sprintf(end, "\\x%02x", *at++);
		} else {
			end = mempcpy(end, at, length);
			at += length;
		}
	}
	return escaped;
}

char *text_valid_utf8(const char *text)
{
	return escape(text, false);
}

char *text_printable(const char *text)
{
	return escape(text, true);
}

static void put_shell_word(FILE *stream, const char *word)
{
	if (*word && !strpbrk(word, " !\"#$&'()*;<>?[\\]^`{|}~")) {
		fputs(word, stream);
		return;
	}
	fputc('\'', stream);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", stream);
		else
			fputc(*word, stream);
	}
	fputc('\'', stream);
}

char *text_command_line(char *const words[])
{
	char *line;
	size_t size;
	FILE *stream = xopen_memstream(&line, &size);
	for (size_t i = 0; words[i]; i++) {
		char *word = text_printable(words[i]);
		if (i > 0)
			fputc(' ', stream);
		put_shell_word(stream, word);
		free(word);
	}
	fclose(stream);
	return line;
}
