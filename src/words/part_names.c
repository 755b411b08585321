#include "words/part_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/columns.h"

// Two lines of a table. No name that a person wrote is longer.
enum { LONGEST_NAME = 156 };

char *short_text(const char *text, int columns)
{
	return shorten(text, columns, CUT_END);
}

char *whole_name(const char *name)
{
	return shorten(name, LONGEST_NAME, CUT_MIDDLE);
}

const char *past_anonymous_scope(const char *name)
{
	static const char scope[] = "(anonymous namespace)::";
	return strncmp(name, scope, strlen(scope)) == 0 ? name + strlen(scope) : name;
}

char *short_function_name(const char *name, int columns)
{
	char *printable = text_printable(past_anonymous_scope(name));
	char *bare = name_without_parameters(printable), *plain = name_without_templates(bare);
	const char *choice = text_columns(bare) <= columns ? bare : plain;
	for (const char *scope_end; text_columns(choice) > columns && (scope_end = strstr(choice, "::"));)
		choice = scope_end + 2;
	char *text = whole_name(choice);
	free(plain);
	free(bare);
	free(printable);
	return text;
}

// "Pair::compute" for "md::force::Pair::compute".
static const char *last_two_components(const char *name)
{
	const char *last = name, *before_last = name;
	for (const char *at = name; (at = strstr(at, "::")); before_last = last, last = at)
		at += strlen("::");
	return before_last;
}

char *function_label(const char *name)
{
	enum { LONGEST_IN_FULL = 22 };
	char *label = name_without_parameters(past_anonymous_scope(name));
	if (strlen(label) <= LONGEST_IN_FULL)
		return label;
	char *plain = name_without_templates(label);
	free(label);
	label = xstrdup(strlen(plain) <= LONGEST_IN_FULL || strchr(plain, '<') ? plain
									       : last_two_components(plain));
	free(plain);
	return label;
}

char *short_source_line(const char *file, int line)
{
	char *place = file ? whole_name(basename(file)) : NULL;
	if (place && line > 0)
		append(&place, ":%d", line);
	return place;
}

char *short_place(const struct part *part)
{
	if (!part->file)
		return part->address >= 0 && part->address < 0x1p64
			       ? xasprintf("0x%" PRIx64, (uint64_t)part->address)
			       : NULL;
	return short_source_line(part->file, part->line);
}
