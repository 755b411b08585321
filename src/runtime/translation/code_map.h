// Which addresses hold code, and which hold a file or shared memory, followed through the program's own
// mapping calls. Hold the lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct code_range {
	uintptr_t end;    // code may be read up to here
	bool is_volatile; // it can change with no system call: the mapping is writable or shared
};

// The memory behind a mapping.
struct backing {
	enum { BACKING_ANONYMOUS, BACKING_PRIVATE_FILE, BACKING_SHARED } kind;
	bool changes_unseen; // by a store or a write elsewhere
	uint64_t shift;      // an address plus this is the same for every mapping of the same byte
};

// Each of these also drops the translations that it outdates.
void code_map_mapped(uintptr_t start, uintptr_t bytes, int protection, struct backing backing);
void code_map_protected(uintptr_t start, uintptr_t bytes, int protection);
void code_map_unmapped(uintptr_t start, uintptr_t bytes);
void code_map_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes);
void code_map_discarded(uintptr_t start, uintptr_t bytes);

// Returns false if `pc` is not executable.
bool code_map_find_code(uintptr_t pc, struct code_range *range);
struct backing code_map_backing(uintptr_t address);
// Where the area that holds `address` starts and ends, or `address` if there is none.
uintptr_t code_map_start_of(uintptr_t address);
uintptr_t code_map_end_of(uintptr_t address);

bool code_map_init(void);
bool code_map_overflowed(void);
