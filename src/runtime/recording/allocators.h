// Follows calls to malloc and its kin, without changing them. Translated code checks the size as such a
// function starts, and leaves for the runtime only if the call is to be followed; the code at its return
// address then leaves too, with the result.
//
// A block of a page or more becomes part of the array of its call path. Of smaller ones, one call in some 64
// KiB is sampled. Where sample after sample is of one size, from one call, and just as far on in memory as
// the blocks between them need, that range of memory is taken to hold only such blocks.
//
// A program that allocates and frees so fast that this would take over a small share of its time has fewer of
// its calls followed for as long as it does.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

// What the code at an address is. An allocator's kind says where its arguments are.
enum hook {
	HOOK_NONE,
	HOOK_RETURN,
	HOOK_MALLOC,         // (size)
	HOOK_CALLOC,         // (count, size)
	HOOK_REALLOC,        // (old, size)
	HOOK_MEMALIGN,       // (alignment, size)
	HOOK_POSIX_MEMALIGN, // (&result, alignment, size)
};

// Which of an allocator's arguments is the size, counting from 0.
static inline int hook_size_argument(enum hook hook)
{
	return hook == HOOK_MALLOC ? 0 : hook == HOOK_POSIX_MEMALIGN ? 2 : 1;
}

struct thread_allocations {
	// Translated code uses these.
	uint64_t largest_unfollowed;
	int64_t bytes_to_sample;
	uintptr_t return_sp; // the stack pointer after the call that is being followed, or 0

	struct followed_call {
		uintptr_t return_address, result_at;
		uint64_t bytes, bytes_since_sample; // the latter is 0 for a large block
		uint32_t path;
		uint64_t cycles; // that following it has cost
	} call;
	struct sample_run {
		uintptr_t return_address, unclaimed_from, latest;
		uint64_t bytes;
		int length;
	} run;
	uint64_t least_large_bytes, mean_sample_bytes, sample_bytes;
	uint64_t paid_until; // the cycle count at which the cost so far is back within the budget
};

// Hold the lock for these.
enum hook allocators_hook_at(uintptr_t pc);
// For a function that the file with this mapping defines.
void allocators_add(uintptr_t pc, enum hook hook, uint16_t mapping);
void allocators_forget_range(uintptr_t start, uintptr_t end);
// Whether the innermost call of a path to mmap is an allocator's.
bool allocators_made_call(const struct thread *thread, uint32_t path, bool only_reserves);

void allocators_thread_starts(struct thread *thread);
// For a thread that a hook has sent to the runtime. It goes on at the same pc.
void allocators_serve_hook(struct thread *thread);
// Follows more calls again, if there is time for that.
void allocators_tick(struct thread *thread);
