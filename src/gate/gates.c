#include "gate/gates.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

enum { MOST_FILE_BYTES = 1 << 20 };

char *gates_add(struct gates *gates, const char *text)
{
	struct gate gate;
	char *cause = gate_parse(text, &gate);
	if (cause) {
		char *problem = xasprintf("gate '%.200s': %s", text, cause);
		free(cause);
		return problem;
	}
	gates->items = xreallocarray(gates->items, gates->count + 1, sizeof(gate));
	gates->items[gates->count++] = gate;
	return NULL;
}

static char *add_lines(struct gates *gates, char *text, const char *path)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	size_t count_before = gates->count;
	for (int number = 1; *text; number++) {
		// Files that were joined have a mark in the middle.
		char *line = text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0);
		char *end = line + strcspn(line, "\r\n");
		text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
		*end = '\0';
		line += strspn(line, " \t");
		char *cause = *line && *line != '#' ? gates_add(gates, line) : NULL;
		if (cause) {
			char *problem = xasprintf("%s:%d: %s", path, number, cause);
			free(cause);
			return problem;
		}
	}
	if (gates->count == count_before)
		return xasprintf("'%s' holds no gate; write one a line, such as 'gflops >= 5'", path);
	return NULL;
}

char *gates_read(struct gates *gates, FILE *file, const char *path)
{
	char *text = xreallocarray(NULL, MOST_FILE_BYTES + 2, 1), *problem;
	size_t size = fread(text, 1, MOST_FILE_BYTES + 1, file);
	text[size] = '\0';
	if (ferror(file))
		problem = xasprintf("cannot read '%s': %s; name a file of gates", path, strerror(errno));
	else if (size > MOST_FILE_BYTES)
		problem = xasprintf("'%s' is larger than 1 MiB; name a file of gates", path);
	else if (strlen(text) < size)
		problem = xasprintf("'%s' is in UTF-16, or is not text; save the gates as UTF-8", path);
	else
		problem = add_lines(gates, text, path);
	free(text);
	return problem;
}

bool gates_name_cost(const struct gates *gates)
{
	for (size_t i = 0; i < gates->count; i++)
		if (gates->items[i].metric->basis & ON_COST)
			return true;
	return false;
}

const char **gates_parts(const struct gates *gates)
{
	const char **parts = xcalloc(gates->count + 1, sizeof(char *)), **next = parts;
	for (size_t i = 0; i < gates->count; i++)
		if (gates->items[i].part)
			*next++ = gates->items[i].part;
	return parts;
}

void gates_release(struct gates *gates)
{
	for (size_t i = 0; i < gates->count; i++)
		gate_release(&gates->items[i]);
	free(gates->items);
	*gates = (struct gates){0};
}
