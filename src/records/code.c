#include "records/code.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A function whose blocks all ran less often has no loop worth naming.
enum { LEAST_LOOP_RUNS = 8 };
// Unpacking a library's compressed debug information can take a tenth of a second.
static const double unpacking_share = 0.05, unpacking_seconds = 0.1;
enum { FEW_FUNCTIONS = 100, MOST_TAIL_JUMPS = 16 };

struct code_module *code_add_module(struct code *code, const char *path, struct file_identity identity,
				    int pid)
{
	struct code_module *added = xcalloc(1, sizeof(*added));
	module_open(&added->module, path, identity, pid);
	code_check_module(added);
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
	if (!owner->functions)
		owner->functions = xcalloc(owner->module.symbols.count + 1, sizeof(*owner->functions));
	if (code->function_count == NO_FUNCTION)
		add_function(code, (struct code_function){0});
	if (owner->functions[symbol] == NO_FUNCTION)
		owner->functions[symbol] =
			add_function(code, (struct code_function){.owner = owner, .symbol = symbol});
	return owner->functions[symbol];
}

// Each iteration in which a loop pauses is one of waiting for another thread. Returns those iterations by
// loop.
static double *count_pauses(const struct loop_block *blocks, size_t count)
{
	double *pauses = xcalloc(count, sizeof(*pauses));
	for (size_t i = 0; i < count; i++)
		if (blocks[i].pauses && blocks[i].loop != NO_LOOP)
			pauses[blocks[i].loop] += blocks[i].runs;
	return pauses;
}

static void place_function(uint32_t function, struct loop_block *blocks, size_t count,
			   struct code_place places[])
{
	bool repeats = false;
	for (size_t i = 0; i < count; i++)
		repeats |= blocks[i].runs >= LEAST_LOOP_RUNS;
	if (repeats)
		loops_find(blocks, count);
	double *pauses = count_pauses(blocks, repeats ? count : 0);
	for (size_t i = 0; i < count; i++) {
		const struct loop_block *head =
			repeats && blocks[i].loop != NO_LOOP ? &blocks[blocks[i].loop] : NULL;
		places[blocks[i].id] = (struct code_place){.function = function, .start = blocks[i].start};
		if (!head)
			continue;
		struct code_place *place = &places[blocks[i].id];
		place->loop = head->start;
		place->latch = head->latch;
		place->trip_count = head->trip_count;
		place->spinning_share =
			blocks[i].runs > 0 ? fmin(pauses[blocks[i].loop] / blocks[i].runs, 1) : 0;
	}
	free(pauses);
}

static void note_tail_jump(struct code_function *function, const struct loop_block *block)
{
	const struct symbol_table *symbols = &function->owner->module.symbols;
	bool is_direct = block->exit == BLOCK_JUMPS || block->exit == BLOCK_BRANCHES;
	const struct symbol *own =
		function->symbol < symbols->count ? &symbols->symbols[function->symbol] : NULL;
	bool stays = own && block->target >= own->start && block->target < own->end;
	if (is_direct ? stays : block->exit != BLOCK_SWITCHES)
		return;
	for (size_t i = 0; i < function->tail_jump_count; i++)
		if (function->tail_jumps[i].address == block->end - 1)
			return;
	if (function->tail_jump_count == MOST_TAIL_JUMPS)
		return;
	function->tail_jumps =
		xgrow(function->tail_jumps, function->tail_jump_count, sizeof(struct tail_jump));
	function->tail_jumps[function->tail_jump_count++] =
		(struct tail_jump){block->end - 1, is_direct, symbol_table_find(symbols, block->target)};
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
	use_linked_addresses(&owner->module, base, blocks, count);
	qsort(blocks, count, sizeof(*blocks), compare_blocks);
	for (size_t start = 0, end; start < count; start = end) {
		size_t symbol = symbol_table_find(symbols, blocks[start].start);
		for (end = start + 1; end < count && symbol_table_find(symbols, blocks[end].start) == symbol;)
			end++;
		uint32_t function = function_number(code, owner, symbol);
		place_function(function, blocks + start, end - start, places);
		for (size_t i = start; i < end; i++)
			note_tail_jump(&code->functions[function], &blocks[i]);
	}
}

bool code_is_worth_unpacking(const struct code_module *owner, double seconds, double share)
{
	return owner->is_program || (seconds >= unpacking_seconds && share >= unpacking_share);
}

struct code_address code_locate(struct code *code, struct code_module *owner, uint64_t base, uint64_t address)
{
	const struct symbol_table *symbols = module_symbols(&owner->module);
	uint64_t linked = symbols->count && owner->is_intact ? module_address(&owner->module, address - base)
							     : address - base;
	return (struct code_address){function_number(code, owner, symbol_table_find(symbols, linked)),
				     linked};
}

void code_check_module(struct code_module *owner)
{
	owner->is_intact = module_is_intact(&owner->module);
}

void code_check_modules(const struct code *code)
{
	for (struct code_module *owner = code->modules; owner; owner = owner->next)
		code_check_module(owner);
}

const struct symbol *code_function_symbol(const struct code_function *function)
{
	const struct symbol_table *symbols = &function->owner->module.symbols;
	return function->symbol < symbols->count && function->owner->is_intact
		       ? &symbols->symbols[function->symbol]
		       : NULL;
}

bool code_is_programs_own(const struct code_module *owner, const struct symbol *symbol)
{
	// The compiler's start-up code has no sizes.
	return owner->is_program && symbol && symbol->has_size && strcmp(symbol->name, "_start") != 0;
}

bool code_has_few_functions(const struct code *code)
{
	size_t count = 0;
	for (size_t i = NO_FUNCTION + 1; i < code->function_count; i++)
		count += code_is_programs_own(code->functions[i].owner,
					      code_function_symbol(&code->functions[i]));
	return count <= FEW_FUNCTIONS;
}

void code_release(struct code *code)
{
	for (struct code_module *owner = code->modules, *next; owner; owner = next) {
		free(owner->functions);
		module_close(&owner->module);
		next = owner->next;
		free(owner);
	}
	for (size_t i = 0; i < code->function_count; i++)
		free(code->functions[i].tail_jumps);
	free(code->functions);
	*code = (struct code){0};
}
