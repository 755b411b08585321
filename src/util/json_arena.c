#include "util/json_arena.h"

#include <jansson.h>
#include <pthread.h>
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
// Blocks of ended arenas. Fresh ones would have to be cleared by the kernel.
static struct block *spares;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static void advise_huge_pages(struct block *block, int advice)
{
	size_t skipped = -(uintptr_t)block->bytes % HUGE_PAGE_BYTES;
	if (block->size >= 2 * HUGE_PAGE_BYTES)
		madvise(block->bytes + skipped, (block->size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
			advice);
}

// The kernel may take its pages back if it needs them.
static void keep_spare(struct block *block)
{
	advise_huge_pages(block, MADV_FREE);
	pthread_mutex_lock(&spares_lock);
	block->older = spares;
	spares = block;
	pthread_mutex_unlock(&spares_lock);
}

static struct block *take_spare(size_t least)
{
	pthread_mutex_lock(&spares_lock);
	struct block **link = &spares;
	while (*link && (*link)->size < least)
		link = &(*link)->older;
	struct block *block = *link;
	if (block)
		*link = block->older;
	pthread_mutex_unlock(&spares_lock);
	return block;
}

// A large file would spend a sixth of its time in page faults, so blocks grow until huge pages can hold them.
static struct block *add_block(size_t least)
{
	size_t room = !newest                            ? BLOCK_BYTES
		      : newest->size < LARGE_BLOCK_BYTES ? 2 * newest->size
							 : newest->size;
	room = least > room ? least : room;
	struct block *block = take_spare(room);
	room = block ? block->size : room;
	block = block ? block : xreallocarray(NULL, 1, sizeof(*block) + room);
	*block = (struct block){newest, room, 0};
	advise_huge_pages(block, MADV_HUGEPAGE);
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
		keep_spare(newest);
		newest = older;
	}
}
