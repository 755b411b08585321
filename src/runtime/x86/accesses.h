// The memory accesses of a block that the cache models need to see, with neighbours merged.
#pragma once

#include "runtime/recording/entries.h"
#include "runtime/x86/assembler.h"
#include "runtime/x86/listing.h"

// Some bytes through one pair of registers. The address holds just before `instruction`.
struct traced_access {
	int instruction;
	struct memory_operand address;
	int bytes;
	enum line_use use;
	bool is_one_scalar; // and so taken to lie in one line
};

struct traced_accesses {
	struct traced_access items[2 * MAX_BLOCK_INSTRUCTIONS];
	int count;
};

bool access_is_worth_tracing(const struct shape *shape, const struct memory_access *access);
struct traced_access access_describe(const struct listing *listing, int instruction,
				     const struct memory_access *access);
// How many addresses a run of the block yields, at most.
int accesses_to_trace(const struct listing *listing);

// In order of their instructions. `left_out` has a bit for each instruction to ignore.
void accesses_list(struct traced_accesses *list, const struct listing *listing, uint64_t left_out);

// Rewrites the address to hold before another instruction of the block. Returns false, and changes nothing,
// if its registers change in between by anything but constants.
bool access_move(struct traced_access *access, const struct listing *listing, int instruction);

// A gap of less than a line holds no line that neither side touches.
static inline bool ranges_adjoin(int64_t start, int64_t bytes, int64_t other_start, int64_t other_bytes)
{
	return other_start < start + bytes + LINE_BYTES && start < other_start + other_bytes + LINE_BYTES;
}

static inline unsigned address_registers(struct memory_operand address)
{
	return (REGISTER_BIT(address.base) | REGISTER_BIT(address.index)) & ALL_REGISTERS;
}
