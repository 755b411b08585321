// The checks that allocators.h needs in translated code. The flags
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
void allocator_emit_hook(struct emitter *emitter);
