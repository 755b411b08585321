#include "runtime/translation/code_map.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/translation/blocks.h"

enum { MAX_AREAS = 1 << 18 };

// Only mappings that are executable or not anonymous are kept.
struct area {
	uintptr_t start, end;
	int protection;
	struct backing backing;
};

static struct area *areas; // sorted and disjoint
static int area_count;
static bool overflowed;

bool code_map_init(void)
{
	areas = reserve_lasting_memory(MAX_AREAS * sizeof(*areas), PROT_READ | PROT_WRITE);
	return areas;
}

bool code_map_overflowed(void)
{
	return overflowed;
}

static int first_ending_after(uintptr_t address)
{
	int low = 0, high = area_count;
	while (low < high) {
		int middle = (low + high) / 2;
		if (areas[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct area *area_at(uintptr_t address)
{
	int index = first_ending_after(address);
	return index < area_count && areas[index].start <= address ? &areas[index] : NULL;
}

static void insert_at(int index, struct area area)
{
	if (area_count == MAX_AREAS) {
		overflowed = true;
		return;
	}
	for (int i = area_count++; i > index; i--)
		areas[i] = areas[i - 1];
	areas[index] = area;
}

static void split_at(uintptr_t address)
{
	int index = first_ending_after(address);
	if (index == area_count || areas[index].start >= address)
		return;
	struct area upper = areas[index];
	upper.start = areas[index].end = address;
	insert_at(index + 1, upper);
}

void code_map_discarded(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	for (int i = first_ending_after(start); i < area_count && areas[i].start < end; i++)
		if (areas[i].protection & PROT_EXEC)
			blocks_drop_range(MAX(start, areas[i].start), MIN(end, areas[i].end));
}

void code_map_unmapped(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	code_map_discarded(start, bytes);
	split_at(start);
	split_at(end);
	int first = first_ending_after(start), after = first_ending_after(end);
	if (first == after)
		return;
	while (after < area_count)
		areas[first++] = areas[after++];
	area_count = first;
}

void code_map_mapped(uintptr_t start, uintptr_t bytes, int protection, struct backing backing)
{
	code_map_unmapped(start, bytes);
	if (bytes && (backing.kind != BACKING_ANONYMOUS || (protection & PROT_EXEC)))
		insert_at(first_ending_after(start),
			  (struct area){start, start + align_up(bytes, PAGE_BYTES), protection, backing});
}

void code_map_protected(uintptr_t start, uintptr_t bytes, int protection)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	while (start < end) {
		int index = first_ending_after(start);
		struct area next = index < area_count ? areas[index] : (struct area){.start = end};
		bool is_known = next.start <= start;
		uintptr_t piece_end = MIN(end, is_known ? next.end : next.start);
		if (!is_known || next.protection != protection)
			code_map_mapped(start, piece_end - start, protection,
					is_known ? next.backing : (struct backing){0});
		start = piece_end;
	}
}

void code_map_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	const struct area *found = area_at(from);
	struct area old = found ? *found : (struct area){0};
	code_map_unmapped(from, from_bytes);
	old.backing.shift += from - to;
	code_map_mapped(to, to_bytes, old.protection, old.backing);
}

struct backing code_map_backing(uintptr_t address)
{
	const struct area *area = area_at(address);
	return area ? area->backing : (struct backing){0};
}

uintptr_t code_map_start_of(uintptr_t address)
{
	const struct area *area = area_at(address);
	return area ? area->start : address;
}

uintptr_t code_map_end_of(uintptr_t address)
{
	const struct area *area = area_at(address);
	return area ? area->end : address;
}

static bool is_volatile(const struct area *area)
{
	return area->backing.changes_unseen || (area->protection & PROT_WRITE);
}

bool code_map_find_code(uintptr_t pc, struct code_range *range)
{
	const struct area *area = area_at(pc);
	if (!area || !(area->protection & PROT_EXEC))
		return false;
	*range = (struct code_range){area->end, is_volatile(area)};
	// A block may run on into the next area, but it is shorter than a page.
	const struct area *next = area->end - pc < PAGE_BYTES ? area_at(area->end) : NULL;
	if (next && (next->protection & PROT_EXEC))
		*range = (struct code_range){next->end, range->is_volatile || is_volatile(next)};
	return true;
}
