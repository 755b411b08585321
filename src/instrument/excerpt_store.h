// Takes excerpts out of the session file as they come, and keeps an even sample of a bounded number.
#pragma once

#include "instrument/huge_pages.h"
#include "instrument/process_arrays.h"
#include "instrument/snapshot.h"
#include "records/code.h"
#include "replay/excerpt.h"

struct stored_excerpt {
	struct excerpt_header header;
	uint32_t process_number; // slots are used again, and these are not
	struct huge_pages pages;
	uint64_t *words;
	uint8_t *code;
	struct excerpt_place *places; // of its blocks, once its process has been harvested
	size_t place_count;
	const struct process_arrays *arrays; // of its process, from then on too
};

struct excerpt_place {
	uint32_t offset; // in the code
	struct code_place place;
};

// Starts as all zeros.
struct excerpt_store {
	struct stored_excerpt *items;
	size_t count, seen;
	unsigned short random[3];
	struct excerpt_process *processes; // by slot
	uint32_t process_count;
	struct process_arrays **arrays; // that excerpts point to
	size_t array_count;
};

void excerpt_store_collect(struct excerpt_store *store, const struct session_file *file);
// For a process that is being harvested. `places` is by block. It takes over `arrays`.
void excerpt_store_place(struct excerpt_store *store, const struct session_file *file, uint32_t slot,
			 const struct code_place places[], size_t block_count, struct process_arrays arrays);
// Call when the slot is about to be used again.
void excerpt_store_end_process(struct excerpt_store *store, const struct session_file *file, uint32_t slot);
void excerpt_store_release(struct excerpt_store *store);

// The block at this offset in the excerpt's code, or NULL if a wild store has damaged it.
const struct excerpt_block *stored_excerpt_block(const struct stored_excerpt *stored, uint64_t offset);
