#include "records/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "model/part_identity.h"
#include "util/util.h"

char *function_name(const struct code *code, uint32_t function)
{
	return module_function_name(&code->functions[function].owner->module,
				    code_function_symbol(&code->functions[function]));
}

static void describe(struct piece *piece, struct code_function function)
{
	struct module *module = &function.owner->module;
	piece->owner = function.owner;
	piece->symbol = code_function_symbol(&function);
	piece->name = module_function_name(module, piece->symbol);
	piece->other_names = module_other_names(module, piece->symbol);
	piece->is_clone = piece->symbol && strchr(piece->symbol->name, '.');
	piece->identity = part_identity(&(struct part){.name = piece->name, .module = module->path},
					PART_FUNCTION, SAME_BUILD);
}

static int by_function_and_loop(const void *left, const void *right)
{
	const struct row_key *a = &(*(struct row *const *)left)->key,
			     *b = &(*(struct row *const *)right)->key;
	if (a->function != b->function)
		return a->function < b->function ? -1 : 1;
	return (a->loop > b->loop) - (a->loop < b->loop);
}

void rows_sort_by_loop(struct recording *recording)
{
	qsort(recording->rows, recording->row_count, sizeof(struct row *), by_function_and_loop);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	int order = strcmp(a->identity, b->identity);
	return order ? order : a->is_clone - b->is_clone;
}

struct pieces pieces_list(const struct code *code, struct recording *recording)
{
	struct pieces pieces = {.items = xcalloc(code->function_count, sizeof(struct piece))};
	code_check_modules(code);
	rows_sort_by_loop(recording);
	for (size_t first = 0, end; first < recording->row_count; first = end) {
		uint32_t function = recording->rows[first]->key.function;
		for (end = first + 1;
		     end < recording->row_count && recording->rows[end]->key.function == function;)
			end++;
		struct piece *piece =
			function == NO_FUNCTION ? &pieces.unplaced : &pieces.items[pieces.count++];
		*piece = (struct piece){.rows = recording->rows + first, .row_count = end - first};
		if (function != NO_FUNCTION)
			describe(piece, code->functions[function]);
	}
	qsort(pieces.items, pieces.count, sizeof(struct piece), compare_pieces);
	return pieces;
}

void pieces_release(struct pieces *pieces)
{
	for (size_t i = 0; i < pieces->count; i++) {
		free(pieces->items[i].name);
		texts_free(pieces->items[i].other_names);
		free(pieces->items[i].identity);
	}
	free(pieces->items);
}

size_t pieces_of_function(const struct pieces *pieces, size_t first)
{
	size_t end = first + 1;
	while (end < pieces->count && strcmp(pieces->items[first].identity, pieces->items[end].identity) == 0)
		end++;
	return end - first;
}
