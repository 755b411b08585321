// Code that appends entries to the thread's address buffer. It leaves the flags alone.
#pragma once

#include "runtime/x86/accesses.h"
#include "runtime/x86/emitter.h"

// Entries are appended in batches, which borrow two registers and move the cursor once.
struct entry_batch {
	int cursor, address;
	int bytes;      // appended so far
	bool ends_open; // see STATE_ENTRY_OPEN
};

// Leaves for the runtime if the buffer is full.
void recorder_emit_room_check(struct emitter *emitter, int dead_flags);

// `address` is a register that the caller has borrowed already, or NO_REGISTER.
struct entry_batch recorder_open(struct emitter *emitter, unsigned in_use, int address);
void recorder_append(struct emitter *emitter, struct entry_batch *batch, const struct shape *shape,
		     const struct traced_access *access);
// Restores the cursor's register, but not the other.
void recorder_close(struct emitter *emitter, const struct entry_batch *batch);

// Call after a `rep` instruction.
void recorder_complete_strings(struct emitter *emitter, const struct shape *shape);

// Where the field at `offset` is in the entry that `cursor` points to.
struct memory_operand recorder_field(int cursor, size_t offset);

// A gather's addresses come from a copy of its indices. The first call makes that; the second returns the
// address of a lane, for which it loads `scratch`.
void recorder_emit_copy_indices(struct emitter *emitter, const struct shape *shape, int index, int scratch);
struct memory_operand recorder_emit_lane(struct emitter *emitter, const struct shape *shape,
					 struct memory_operand address, int lane, int scratch);
