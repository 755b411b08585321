#include "page/sources.h"

#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "util/source_file.h"
#include "util/util.h"
#include "words/columns.h"

// A generated or minified file may be all one line.
enum { MOST_COLUMNS = 240 };

static char *shown_line(const struct source_file *file, int line)
{
	char *whole = source_file_line(file, line);
	if (!whole)
		return NULL;
	for (char *tab = whole; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	char *text = shorten(whole, MOST_COLUMNS, CUT_END);
	free(whole);
	return text;
}

static struct source_line read_line(const struct part *line)
{
	struct source_file file;
	if (!line->source_checksum)
		return (struct source_line){
			.why_missing =
				"No source: at the run, the file was absent or newer than the program."};
	if (!source_file_read(line->file, &file))
		return (struct source_line){.why_missing = "No source: the file is no longer there to read."};
	struct source_line source = {.why_missing = "No source: the file has changed since the run."};
	if (strcmp(file.checksum, line->source_checksum) == 0)
		source = (struct source_line){.text = shown_line(&file, line->line)};
	source_file_release(&file);
	return source;
}

struct sources sources_read(const struct result *result, bool omit)
{
	struct sources sources = {.are_omitted = omit};
	const struct parts *lines = &result->lines;
	while (!omit && sources.count < lines->count && line_is_hot(result, &lines->items[sources.count])) {
		sources.items = xgrow(sources.items, sources.count, sizeof(*sources.items));
		sources.items[sources.count] = read_line(&lines->items[sources.count]);
		sources.count++;
	}
	return sources;
}

void sources_release(struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		free(sources->items[i].text);
	free(sources->items);
}

const char *sources_statement(const struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->items[i].text)
			return "This page holds the text of your own lines that take 1% of the time or more, "
			       "and "
			       "no other source. --no-source leaves it out.";
	return sources->are_omitted ? "This page holds no source text: it was made with --no-source."
				    : "This page holds no source text.";
}
