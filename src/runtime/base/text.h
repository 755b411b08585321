// String helpers for code that runs without libc.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What follows `prefix` in `text`, or NULL if `text` does not start with it.
static inline const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static inline bool text_equal(const char *a, const char *b)
{
	for (; *a == *b; a++, b++)
		if (!*a)
			return true;
	return false;
}

// These two terminate the string, and return its end.
static inline char *text_append(char *end, const char *text)
{
	while ((*end = *text++))
		end++;
	return end;
}

static inline char *text_append_number(char *end, uint64_t number)
{
	if (number >= 10)
		end = text_append_number(end, number / 10);
	*end++ = (char)('0' + number % 10);
	*end = '\0';
	return end;
}

static inline uint64_t text_take_number(const char **text)
{
	uint64_t number = 0;
	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint64_t)(**text - '0');
	return number;
}

static inline const char *text_base_name(const char *path)
{
	const char *name = path;
	for (; *path; path++)
		if (*path == '/')
			name = path + 1;
	return name;
}
