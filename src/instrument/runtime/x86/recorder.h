// Makes a traced block write the addresses that it uses to the thread's address buffer.
#pragma once

#include "instrument/runtime/x86/draft.h"

// One entry of the buffer: neighbouring accesses through the same registers share it.
struct planned_entry {
	int instruction;
	const struct access *access;
	struct memory address;
	int bytes;
};

struct recorder {
	const struct listing *listing;
	struct planned_entry entries[2 * MAX_BLOCK_INSTRUCTIONS];
	int count, next;
	// A stretch is a run of instructions that leave two registers free, for the cursor and an address.
	int stretch_end; // the entry after its last
	int cursor, address;
	int written; // in this stretch
	int total_written;
};

void recorder_plan(struct recorder *recorder, const struct listing *listing);
// Call before each instruction in turn.
void recorder_emit(struct recorder *recorder, struct draft *draft, int instruction);
