// How to get from a function's frame to its caller's, as its .eh_frame says. The *canonical frame address*
// (CFA) is the stack pointer before the call, so the return address lies just below it.
#pragma once

#include <stdint.h>

enum frame_base {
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

// `index` is the address of the .eh_frame_hdr of the file that holds `pc`.
struct frame_rule frame_rule_at(uintptr_t index, uintptr_t pc);
