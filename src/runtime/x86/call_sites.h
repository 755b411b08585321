// What is known of the addresses that stack walks meet. Each is looked into once. Do not hold the lock.
#pragma once

#include "runtime/shared/session_file.h"
#include "runtime/x86/frame_rules.h"

struct unwind_site {
	uintptr_t address; // just after the call, or one byte into an interrupted instruction
	struct frame_rule rule;
	uint32_t call; // an index into process_data.calls, or NO_CALL if no call comes before the address
	uint32_t next;
	bool callee_jumps_away; // it has been seen to end with a jump to another function
};

// Returns NULL if there is no code before `address`, or no room.
const struct unwind_site *site_before(uintptr_t address);
