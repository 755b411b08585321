#include "report/folded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

static void put_frame(FILE *out, const struct stack_node *node)
{
	char *text = node->file ? xasprintf("%s (%s:%d)", node->name, basename(node->file), node->line)
				: xstrdup(node->name);
	char *printable = text_printable(text);
	// Rust's arrays have one, as in [f64; 3].
	for (char *semicolon = printable; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ',';
	fputs(printable, out);
	free(printable);
	free(text);
}

void report_folded(FILE *out, const struct stacks *stacks, enum weight weight)
{
	size_t *chain = xcalloc(stacks->count, sizeof(*chain));
	for (size_t i = 0; i < stacks->count; i++) {
		double value = round(stacks->items[i].own.of[weight] * (weight == WEIGHT_SECONDS ? 1e6 : 1));
		if (!(value >= 1))
			continue;
		size_t depth = 0;
		for (size_t node = i; node != STACK_ROOT; node = stacks->items[node].caller)
			chain[depth++] = node;
		while (depth-- > 0) {
			put_frame(out, &stacks->items[chain[depth]]);
			fputc(depth ? ';' : ' ', out);
		}
		fprintf(out, "%.0f\n", value);
	}
	free(chain);
}
