#include "util/json_arena.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "util/util.h"

enum { BLOCK_BYTES = 256 << 10 };

struct block {
	struct block *older;
	size_t size, used;
	alignas(max_align_t) char bytes[];
};

static _Thread_local bool in_arena;
static _Thread_local struct block *newest;

static void *allocate(size_t size)
{
	if (!in_arena)
		return malloc(size);
	size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
	if (!newest || newest->size - newest->used < size) {
		size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
		struct block *block = xreallocarray(NULL, 1, sizeof(*block) + room);
		*block = (struct block){newest, room, 0};
		newest = block;
	}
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
