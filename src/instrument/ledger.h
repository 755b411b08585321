// The work of all processes, added up by module, function and loop.
#pragma once

#include "instrument/sharing.h"
#include "instrument/snapshot.h"
#include "symbols/module.h"

struct account {
	struct work work;
	struct time_share share;
};

// Addresses are as the linker gave them.
struct loop_account {
	uint64_t head, latch;
	struct account own; // without its inner loops
};

struct function_account {
	struct account own;
	struct loop_account *loops;
	size_t loop_count;
};

struct module_account {
	struct module module;
	bool is_program;
	// By symbol, and NULL for those that never ran. One more at the end takes the code with no symbol.
	struct function_account **functions;
	struct module_account *next;
};

// Starts as all zeros.
struct ledger {
	struct module_account *modules;
	struct account unplaced; // time that no sample placed
};

// The files that one process has mapped, by their index in its blocks. Starts as all zeros.
struct process_files {
	struct mapped_file {
		struct module_account *account;
		uint64_t base;
	} * items;
	size_t count;
};

// Opens the files that the process has mapped since the last call, before anything can replace them.
void ledger_follow_files(struct ledger *ledger, struct process_files *files, const struct session_file *file,
			 uint32_t slot);
void ledger_add_process(struct ledger *ledger, const struct snapshot *snapshot,
			const struct process_files *files, const struct sharing *sharing);
void ledger_release(struct ledger *ledger);
