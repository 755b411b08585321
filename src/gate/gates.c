#include "gate/gates.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

enum { MOST_FILE_BYTES = 1 << 20 };

// Start-up code alone varies by more than a few percent of counts as small as these.
static const double few_flops = 1e6, few_bytes = 64e6;
// With less than this share of its loads and stores going to DRAM, a program runs from its caches.
static const double cached_share = 0.001;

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

void gates_add_defaults(struct gates *gates, const struct point *baseline)
{
	// The two milliseconds are for start-up, which varies from run to run.
	if (baseline->counts.causes.cost > 0) {
		free(gates_add(gates, "cost <= baseline + 5% + 2 ms"));
		return;
	}
	bool has_flops = !(baseline->counts.flops.value < few_flops);
	free(gates_add(gates, has_flops ? "flops <= baseline + 2%" : "flops <= baseline + 1 MFlop"));

	const struct metric *dram_bytes = metric_find("dram_bytes");
	struct estimate bytes = metric_read(dram_bytes, baseline);
	double core_bytes = metric_read(metric_find("core_bytes"), baseline).value;
	if (bytes.value >= fmax(few_bytes, cached_share * core_bytes)) {
		free(gates_add(gates, "dram_bytes <= baseline + 5%"));
	} else if (!isnan(bytes.value)) {
		// What matters then is that the traffic stays slight.
		double margin = fmax(few_bytes, 2 * bytes.high);
		char *text = xasprintf("dram_bytes <= baseline + %.0f MB", margin / 1e6);
		free(gates_add(gates, text));
		free(text);
	}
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
