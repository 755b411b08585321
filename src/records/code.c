#include "records/code.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A function whose blocks all ran less often has no loop worth naming.
enum { LEAST_LOOP_RUNS = 8 };
// Unpacking a library's compressed debug information can take a tenth of a second.
static const double unpacking_share = 0.05, unpacking_seconds = 0.1;

struct code_module *code_add_module(struct code *code, const char *path, struct file_identity identity,
				    int pid)
{
	struct code_module *added = xcalloc(1, sizeof(*added));
	module_open(&added->module, path, identity, pid);
	added->next = code->modules;
	return code->modules = added;
}

struct code_module *code_module(struct code *code, const char *path, struct file_identity identity, int pid)
{
	for (struct code_module *known = code->modules; known; known = known->next)
		if (memcmp(&known->module.identity, &identity, sizeof(identity)) == 0 &&
		    !known->module.generated.count &&
		    (identity.inode || strcmp(known->module.path, path) == 0))
			return known;
	return code_add_module(code, path, identity, pid);
}

static uint32_t add_function(struct code *code, struct code_function function)
{
	code->functions = xgrow(code->functions, code->function_count, sizeof(function));
	code->functions[code->function_count] = function;
	return code->function_count++;
}

static uint32_t function_number(struct code *code, struct code_module *owner, size_t symbol)
{
	if (code->function_count == NO_FUNCTION)
		add_function(code, (struct code_function){0});
	if (owner->functions[symbol] == NO_FUNCTION)
		owner->functions[symbol] = add_function(code, (struct code_function){owner, symbol});
	return owner->functions[symbol];
}

static void place_function(uint32_t function, struct loop_block *blocks, size_t count,
			   struct code_place places[])
{
	bool repeats = false;
	for (size_t i = 0; i < count; i++)
		repeats |= blocks[i].runs >= LEAST_LOOP_RUNS;
	if (repeats)
		loops_find(blocks, count);
	for (size_t i = 0; i < count; i++) {
		const struct loop_block *head =
			repeats && blocks[i].loop != NO_LOOP ? &blocks[blocks[i].loop] : NULL;
		places[blocks[i].id] = (struct code_place){function, head ? head->start : OUTSIDE_LOOPS,
							   head ? head->latch : 0, blocks[i].start,
							   head ? head->trip_count : 0};
	}
}

// Of two blocks at one address, the busier is the one that branches lead to.
static int compare_blocks(const void *left, const void *right)
{
	const struct loop_block *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if ((a->exit == BLOCK_COUNTS_UNITS) != (b->exit == BLOCK_COUNTS_UNITS))
		return a->exit == BLOCK_COUNTS_UNITS ? 1 : -1;
	return (a->runs < b->runs) - (a->runs > b->runs);
}

// The blocks of one mapping are in one segment.
static void use_linked_addresses(const struct module *module, uint64_t base, struct loop_block *blocks,
				 size_t count)
{
	uint64_t first = blocks[0].start;
	uint64_t shift = module_is_intact(module) ? module_address(module, first - base) - first : -base;
	for (struct loop_block *block = blocks; block < blocks + count; block++) {
		block->start += shift;
		block->end += shift;
		block->target += shift;
	}
}

void code_place_blocks(struct code *code, struct code_module *owner, uint64_t base, struct loop_block *blocks,
		       size_t count, struct code_place places[])
{
	const struct symbol_table *symbols = module_symbols(&owner->module);
	if (!owner->functions)
		owner->functions = xcalloc(symbols->count + 1, sizeof(*owner->functions));
	use_linked_addresses(&owner->module, base, blocks, count);
	qsort(blocks, count, sizeof(*blocks), compare_blocks);
	for (size_t start = 0, end; start < count; start = end) {
		size_t symbol = symbol_table_find(symbols, blocks[start].start);
		for (end = start + 1; end < count && symbol_table_find(symbols, blocks[end].start) == symbol;)
			end++;
		place_function(function_number(code, owner, symbol), blocks + start, end - start, places);
	}
}

bool code_is_worth_unpacking(const struct code_module *owner, double seconds, double share)
{
	return owner->is_program || (seconds >= unpacking_seconds && share >= unpacking_share);
}

void code_release(struct code *code)
{
	for (struct code_module *owner = code->modules, *next; owner; owner = next) {
		free(owner->functions);
		module_close(&owner->module);
		next = owner->next;
		free(owner);
	}
	free(code->functions);
	*code = (struct code){0};
}
