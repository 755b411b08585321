// The code of all processes, by module, function and loop. It gives each block its place in the table.
#pragma once

#include "records/loops.h"
#include "records/recording.h"
#include "symbols/module.h"

struct code_module {
	struct module module;
	bool is_program, is_interpreter; // the latter is Python's
	bool is_intact;                  // at the last check
	// Their numbers by symbol, and NO_FUNCTION for those that never ran. One more at the end is for the
	// code that has no symbol.
	uint32_t *functions;
	struct code_module *next;
};

// A jump that ran, and may have left its function.
struct tail_jump {
	uint64_t address; // of its last byte
	bool is_direct;
	size_t target; // a symbol of the same module
};

// The code of one symbol.
struct code_function {
	struct code_module *owner;
	size_t symbol;
	struct tail_jump *tail_jumps;
	size_t tail_jump_count;
};

// Starts as all zeros.
struct code {
	struct code_module *modules;
	struct code_function *functions; // by number; NO_FUNCTION's is unused
	size_t function_count;
};

struct code_place {
	uint32_t function;
	uint64_t loop, latch;  // as in struct row
	uint64_t start;        // of the block, as the linker gave it
	double spinning_share; // of the block's runs
	double trip_count;     // of the loop in this process, or 0
};

struct code_address {
	uint32_t function;
	uint64_t address; // as the linker gave it
};

// Finds or opens a file that process `pid` has mapped.
struct code_module *code_module(struct code *code, const char *path, struct file_identity identity, int pid);
// Opens one without looking for it first, as is right for the code that one process generates.
struct code_module *code_add_module(struct code *code, const char *path, struct file_identity identity,
				    int pid);

// For blocks of one mapping, whose first byte would be at `base`. They come with the process's addresses, and
// are changed and reordered. Sets `places[block.id]` for each.
void code_place_blocks(struct code *code, struct code_module *owner, uint64_t base, struct loop_block *blocks,
		       size_t count, struct code_place places[]);
// Whether code that takes these seconds, and this share of the run, earns the wait for compressed debug
// information.
bool code_is_worth_unpacking(const struct code_module *owner, double seconds, double share);
// For one address of such a mapping.
struct code_address code_locate(struct code *code, struct code_module *owner, uint64_t base,
				uint64_t address);

// Finds out which modules are still as they ran. Call it before each round of reading them.
void code_check_modules(const struct code *code);
void code_check_module(struct code_module *owner);
// These hold after that. The symbol is NULL for code that has none.
const struct symbol *code_function_symbol(const struct code_function *function);
// Whether it is a proper function of the executable.
bool code_is_programs_own(const struct code_module *owner, const struct symbol *symbol);
// Whether so few of the executable's functions ran that all can be listed.
bool code_has_few_functions(const struct code *code);

void code_release(struct code *code);
