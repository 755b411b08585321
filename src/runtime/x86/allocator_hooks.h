// The checks that allocators.h needs in translated code, and where an allocator's arguments are. The flags
// are dead at the start of a function and at a return address.
//
//	function:  cmp  %gs:largest_unfollowed, size      return address:  cmp  %gs:return_sp, %rsp
//	           ja   exit                                               je   exit
//	           sub  size, %gs:bytes_to_sample
//	           js   exit
#pragma once

#include "runtime/recording/allocators.h"
#include "runtime/x86/cpu.h"
#include "runtime/x86/emitter.h"

// At the start of each block. It emits nothing for most.
void allocator_emit_hook(struct draft *draft);

struct allocator_arguments {
	uint64_t bytes;
	uintptr_t old_block; // that realloc replaces, or 0
	uintptr_t result_at; // or 0, if the block is the function's result
	uintptr_t return_address, return_sp;
};

struct allocator_arguments allocator_read_arguments(const struct cpu *cpu, enum hook hook);
// After the return. Returns 0 if the call failed.
uintptr_t allocator_read_result(const struct cpu *cpu, uintptr_t result_at);
