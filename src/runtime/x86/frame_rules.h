// How to get from a function's frame to its caller's, as its .eh_frame says. The *canonical frame address*
// (CFA) is the stack pointer before the call, so the return address lies just below it.
#pragma once

#include "runtime/base/loaded_elf.h"

enum cfa_base {
	FRAME_UNKNOWN,
	FRAME_FROM_SP,
	FRAME_FROM_BP,
	FRAME_STORED_BY_BP, // the CFA is stored at %rbp plus the offset, as in a frame that GCC has realigned
	FRAME_OUTERMOST,
};

enum saved_bp { BP_UNCHANGED, BP_BY_CFA, BP_BY_BP };

struct frame_rule {
	int32_t cfa_offset, bp_offset;
	uint8_t base, saved_bp;
};

// Where a file has its .eh_frame_hdr, or if it has none, its .eh_frame. Either may be 0.
struct frame_tables {
	uintptr_t index, entries;
};

struct frame_tables frame_tables_find(const struct loaded_elf *elf);
struct frame_rule frame_rule_at(struct frame_tables tables, uintptr_t pc);
