#include "util/json_arena.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util/util.h"

enum { BLOCK_BYTES = 256 << 10, LARGE_BLOCK_BYTES = 32 << 20, HUGE_PAGE_BYTES = 2 << 20 };

struct block {
	struct block *older;
	size_t size, used;
	alignas(max_align_t) char bytes[];
};

static _Thread_local bool in_arena;
static _Thread_local struct block *newest;

// A large file would spend a sixth of its time in page faults, so blocks grow until huge pages can hold them.
static struct block *add_block(size_t least)
{
	size_t room = !newest                            ? BLOCK_BYTES
		      : newest->size < LARGE_BLOCK_BYTES ? 2 * newest->size
							 : newest->size;
	room = least > room ? least : room;
	struct block *block = xreallocarray(NULL, 1, sizeof(*block) + room);
	if (room >= 2 * HUGE_PAGE_BYTES) {
		size_t skipped = -(uintptr_t)block->bytes % HUGE_PAGE_BYTES;
		madvise(block->bytes + skipped, (room - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
			MADV_HUGEPAGE);
	}
	*block = (struct block){newest, room, 0};
	return block;
}

static void *allocate(size_t size)
{
	if (!in_arena)
		return malloc(size);
	size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
	if (!newest || newest->size - newest->used < size)
		newest = add_block(size);
	newest->used += size;
	return newest->bytes + newest->used - size;
}

static void release(void *memory)
{
	if (!in_arena)
		free(memory);
}

// Before any thread starts.
__attribute__((constructor)) static void install(void)
{
	json_set_alloc_funcs(allocate, release);
}

void json_arena_begin(void)
{
	in_arena = true;
}

void json_arena_end(void)
{
	in_arena = false;
	while (newest) {
		struct block *older = newest->older;
		free(newest);
		newest = older;
	}
}
