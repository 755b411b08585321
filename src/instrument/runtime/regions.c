#include "instrument/runtime/regions.h"

#include <sys/mman.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/blocks.h"

enum { MAX_REGIONS = 1 << 18 };

// Only mappings that are executable, or shared and so volatile should they become executable, are kept.
struct region {
	uintptr_t start, end;
	int protection;
	bool is_shared;
};

static struct region *regions; // sorted and disjoint
static int region_count;
static bool overflowed;

bool regions_init(void)
{
	regions = reserve_memory(MAX_REGIONS * sizeof(*regions), PROT_READ | PROT_WRITE);
	return regions;
}

bool regions_overflowed(void)
{
	return overflowed;
}

static int first_ending_after(uintptr_t address)
{
	int low = 0, high = region_count;
	while (low < high) {
		int middle = (low + high) / 2;
		if (regions[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct region *region_at(uintptr_t address)
{
	int index = first_ending_after(address);
	return index < region_count && regions[index].start <= address ? &regions[index] : NULL;
}

static void insert_at(int index, struct region region)
{
	if (region_count == MAX_REGIONS) {
		overflowed = true;
		return;
	}
	for (int i = region_count++; i > index; i--)
		regions[i] = regions[i - 1];
	regions[index] = region;
}

static void split_at(uintptr_t address)
{
	int index = first_ending_after(address);
	if (index == region_count || regions[index].start >= address)
		return;
	struct region upper = regions[index];
	upper.start = regions[index].end = address;
	insert_at(index + 1, upper);
}

void regions_discarded(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	for (int i = first_ending_after(start); i < region_count && regions[i].start < end; i++)
		if (regions[i].protection & PROT_EXEC)
			blocks_drop_range(MAX(start, regions[i].start), MIN(end, regions[i].end));
}

void regions_unmapped(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	regions_discarded(start, bytes);
	split_at(start);
	split_at(end);
	int first = first_ending_after(start), after = first_ending_after(end);
	if (first == after)
		return;
	while (after < region_count)
		regions[first++] = regions[after++];
	region_count = first;
}

void regions_mapped(uintptr_t start, uintptr_t bytes, int protection, bool is_shared)
{
	regions_unmapped(start, bytes);
	if (bytes && (is_shared || (protection & PROT_EXEC)))
		insert_at(first_ending_after(start),
			  (struct region){start, start + align_up(bytes, PAGE_BYTES), protection, is_shared});
}

void regions_protected(uintptr_t start, uintptr_t bytes, int protection)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	while (start < end) {
		int index = first_ending_after(start);
		struct region next = index < region_count ? regions[index] : (struct region){.start = end};
		bool is_known = next.start <= start;
		uintptr_t piece_end = MIN(end, is_known ? next.end : next.start);
		if (!is_known || next.protection != protection)
			regions_mapped(start, piece_end - start, protection, is_known && next.is_shared);
		start = piece_end;
	}
}

void regions_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	const struct region *found = region_at(from);
	struct region old = found ? *found : (struct region){0};
	regions_unmapped(from, from_bytes);
	regions_mapped(to, to_bytes, old.protection, old.is_shared);
}

uintptr_t regions_end_of(uintptr_t address)
{
	const struct region *region = region_at(address);
	return region ? region->end : address;
}

static bool is_volatile(const struct region *region)
{
	return region->is_shared || (region->protection & PROT_WRITE);
}

bool regions_find_code(uintptr_t pc, struct code_range *range)
{
	const struct region *region = region_at(pc);
	if (!region || !(region->protection & PROT_EXEC))
		return false;
	*range = (struct code_range){region->end, is_volatile(region)};
	// A block may run on into the next region, but it is shorter than a page.
	const struct region *next = region->end - pc < PAGE_BYTES ? region_at(region->end) : NULL;
	if (next && (next->protection & PROT_EXEC))
		*range = (struct code_range){next->end, range->is_volatile || is_volatile(next)};
	return true;
}
