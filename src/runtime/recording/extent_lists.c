#include "runtime/recording/extent_lists.h"

#include <stddef.h>

// At each level, the last extent that starts at or below `address`.
static void find_predecessors(const struct extents *extents, enum extent_list list, uint64_t address,
			      uint32_t before[EXTENT_LEVELS])
{
	uint32_t found = list;
	for (int level = EXTENT_LEVELS - 1; level >= 0; level--)
		before[level] = found = extents_advance(extents->items, MAX_EXTENTS, found, level, address);
}

struct extent *extents_first_in(struct extents *extents, enum extent_list list, uint64_t start, uint64_t end)
{
	uint32_t before[EXTENT_LEVELS];
	find_predecessors(extents, list, start, before);
	struct extent *found = &extents->items[before[0]];
	if (found->end <= start)
		found = &extents->items[found->next[0]];
	return found->start < end && found->end > start ? found : NULL;
}

// A quarter of each level's extents are in the next one too.
static int levels_for(uint64_t start)
{
	uint64_t hash = start * 0x9e3779b97f4a7c15ul;
	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ul;
	return 1 + __builtin_clzl(hash | 1ul << (63 - 2 * (EXTENT_LEVELS - 1))) / 2;
}

// Returns 0 if there is no room.
static uint32_t take_number(struct extents *extents)
{
	uint32_t number = extents->first_free;
	if (number) {
		extents->first_free = extents->items[number].next_free;
		return number;
	}
	number = extents->last_used ? extents->last_used + 1 : EXTENT_LIST_COUNT;
	return number < MAX_EXTENTS ? extents->last_used = number : 0;
}

bool extents_insert(struct extents *extents, enum extent_list list, struct extent extent)
{
	if (extent.start == 0 || extent.start >= extent.end)
		return true;
	uint32_t number = take_number(extents), before[EXTENT_LEVELS];
	if (!number)
		return false;
	find_predecessors(extents, list, extent.start, before);
	int levels = levels_for(extent.start);
	for (int level = 0; level < EXTENT_LEVELS; level++)
		extent.next[level] = level < levels ? extents->items[before[level]].next[level] : 0;
	extents->items[number] = extent;
	for (int level = 0; level < levels; level++)
		__atomic_store_n(&extents->items[before[level]].next[level], number, __ATOMIC_RELEASE);
	return true;
}

// The extent keeps its own links, for the threads that are passing through it.
void extents_remove(struct extents *extents, enum extent_list list, struct extent *extent)
{
	uint32_t number = extent - extents->items, before[EXTENT_LEVELS];
	find_predecessors(extents, list, extent->start - 1, before);
	for (int level = 0; level < EXTENT_LEVELS; level++)
		if (extents->items[before[level]].next[level] == number)
			extents->items[before[level]].next[level] = extent->next[level];
	extent->next_free = extents->first_free;
	extents->first_free = number;
}
