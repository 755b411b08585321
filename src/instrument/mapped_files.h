// The files that one process has mapped code from, and so where its blocks belong.
#pragma once

#include "instrument/jit_names.h"
#include "instrument/snapshot.h"
#include "records/code.h"

// By their index in the process's blocks. Starts as all zeros.
struct mapped_files {
	struct mapped_file {
		struct code_module *module;
		uint64_t base;
	} * items;
	size_t count;
	struct jit_names jit;
	size_t searched_count; // of the files, for a JIT's list of its code
};

// Opens the files that the process has mapped since the last call, before anything can replace them.
void mapped_files_follow(struct mapped_files *files, struct code *code, const struct session_file *file,
			 uint32_t slot);
// Returns the place of each block, for the caller to free. Those that did not run have NO_FUNCTION.
struct code_place *mapped_files_place_blocks(const struct mapped_files *files, struct code *code,
					     const struct snapshot *snapshot);
// Gives the process's generated code the names that it has by now. Call it before placing the blocks.
void mapped_files_name_generated(struct mapped_files *files, struct code *code,
				 const struct session_file *file, uint32_t slot);
void mapped_files_release(struct mapped_files *files);
