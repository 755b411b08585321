// Finds a function's caller from a copy of its stack, by the call frame information in .eh_frame. Code needs
// no frame pointers for that.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

// `link` is AArch64's link register, which only the innermost frame knows. 0 is unknown.
struct frame_registers {
	uint64_t pc, sp, fp, link;
};

struct stack_copy {
	uint64_t address; // of the first byte
	const char *bytes;
	size_t size;
};

enum frame_base { BASE_UNKNOWN, BASE_UNDEFINED, BASE_UNCHANGED, BASE_CFA, BASE_SP, BASE_FP };

// A value is `base + offset`, or with `is_stored` it is in memory at that address.
struct frame_value {
	enum frame_base base;
	int64_t offset;
	bool is_stored;
};

// What holds at one instruction. The canonical frame address (CFA) is the caller's stack pointer. All zeros
// is a rule that leads nowhere.
struct unwind_rule {
	struct frame_value cfa, return_address, fp;
};

// `cfi` may be NULL. The address is the linker's.
struct unwind_rule unwind_rule_at(Dwarf_CFI *cfi, uint64_t address);

enum unwound { UNWOUND_TO_CALLER, UNWOUND_TO_END, UNWOUND_NO_FURTHER };

// With UNWOUND_TO_CALLER, `registers` have become the caller's.
enum unwound unwind_step(const struct unwind_rule *rule, const struct stack_copy *stack,
			 struct frame_registers *registers);
