#include "instrument/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

struct counts pieces_estimate(const struct pieces *pieces, const struct account *account)
{
	struct counts counts;
	counts_init(&counts);
	estimate_part(&counts, &account->work, pieces->facts);
	// Its own share of the wall time replaces that of the run as a whole.
	double wall = pieces->wall_scale;
	if (account->share.thread_ns > 0 && pieces->facts->wall_factor > 0)
		wall *= account->share.wall_ns / account->share.thread_ns / pieces->facts->wall_factor;
	counts.working_seconds *= pieces->working_scale;
	counts.seconds = estimate_scaled(counts.seconds, wall);
	return counts;
}

static char *name_piece(const struct piece *piece)
{
	struct module *module = &piece->owner->module;
	if (!piece->symbol)
		return xasprintf("[%s]", basename(module->path));
	struct source *source = strncmp(piece->symbol->name, ".omp", strlen(".omp")) == 0
					? module_source(module, true)
					: NULL;
	char *name = source ? source_enclosing_function(source, piece->symbol->start) : NULL;
	return name ? name : demangle(piece->symbol->name, module->symbols.dialect);
}

static int compare_functions(const struct piece *a, const struct piece *b)
{
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->owner->module.path, b->owner->module.path);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	int order = compare_functions(a, b);
	return order ? order : a->is_clone - b->is_clone;
}

static void add_module(struct pieces *pieces, struct module_account *owner)
{
	const struct symbol_table *table = &owner->module.symbols;
	bool is_intact = module_is_intact(&owner->module);
	for (size_t i = 0; i <= table->count; i++) {
		if (!owner->functions[i])
			continue;
		struct piece piece = {.owner = owner, .account = owner->functions[i]};
		piece.symbol = i < table->count && is_intact ? &table->symbols[i] : NULL;
		piece.name = name_piece(&piece);
		piece.is_clone = piece.symbol && strchr(piece.symbol->name, '.');
		pieces->items = xgrow(pieces->items, pieces->count, sizeof(piece));
		pieces->items[pieces->count++] = piece;
	}
}

static void scale_to_total(struct pieces *pieces, const struct ledger *ledger, const struct counts *total)
{
	struct counts sum = pieces_estimate(pieces, &ledger->unplaced);
	for (size_t i = 0; i < pieces->count; i++) {
		struct counts counts = pieces_estimate(pieces, &pieces->items[i].account->own);
		sum.working_seconds += counts.working_seconds;
		sum.seconds.value += counts.seconds.value;
	}
	if (sum.working_seconds > 0 && sum.seconds.value > 0) {
		pieces->working_scale = total->working_seconds / sum.working_seconds;
		pieces->wall_scale = total->working_seconds * pieces->facts->wall_factor / sum.seconds.value;
	}
}

struct pieces pieces_list(struct ledger *ledger, const struct counts *total, const struct run_facts *facts)
{
	struct pieces pieces = {.facts = facts, .working_scale = 1, .wall_scale = 1};
	for (struct module_account *owner = ledger->modules; owner; owner = owner->next)
		if (owner->functions)
			add_module(&pieces, owner);
	if (pieces.count > 1)
		qsort(pieces.items, pieces.count, sizeof(struct piece), compare_pieces);
	scale_to_total(&pieces, ledger, total);
	return pieces;
}

void pieces_release(struct pieces *pieces)
{
	for (size_t i = 0; i < pieces->count; i++)
		free(pieces->items[i].name);
	free(pieces->items);
}

size_t pieces_of_function(const struct pieces *pieces, size_t first)
{
	size_t end = first + 1;
	while (end < pieces->count && compare_functions(&pieces->items[first], &pieces->items[end]) == 0)
		end++;
	return end - first;
}
