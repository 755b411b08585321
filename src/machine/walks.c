#include "machine/walks.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util/util.h"

enum { MIB = 1 << 20, HUGE_PAGE = 2 * MIB, LINES_IN_PAGE = SMALL_PAGE / CACHE_LINE };

// Cold lines are evicted by hand, so these need not exceed the caches. The first spreads over all banks of
// DRAM, and the second is far beyond the reach of any TLB.
enum { DRAM_BYTES = 32 * MIB, FAR_BYTES = 256 * MIB };

static size_t cached_lines(const struct thread_slot *slot, enum level level)
{
	return slot->working_set[level] / CACHE_LINE;
}

// The walks in caches share the start of the area, and the cold lines have its end to themselves.
static size_t huge_bytes(const struct thread_slot *slot)
{
	double lines =
		fmax(MOST_NEAR_PAGES, fmax(cached_lines(slot, LEVEL_L2), cached_lines(slot, LEVEL_L3)));
	return (size_t)ceil(lines * LINE_PAIR / HUGE_PAGE) * HUGE_PAGE + DRAM_BYTES;
}

double walks_least_memory(const struct thread_slot *slot)
{
	return (double)huge_bytes(slot) + (double)MOST_NEAR_PAGES * SMALL_PAGE;
}

static bool map_area(struct mapped_area *area, size_t size, int advice)
{
	char *mapping =
		mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	*area = (struct mapped_area){mapping, mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1)), size};
	madvise(area->start, size, advice);
	return true;
}

static void unmap_area(struct mapped_area *area)
{
	if (area->mapping)
		munmap(area->mapping, area->size + HUGE_PAGE);
}

static struct walk new_walk(char *base, size_t count)
{
	return (struct walk){base, xcalloc(count, sizeof(uint32_t)), count};
}

bool walks_init(struct walks *walks, const struct thread_slot *slot, double memory)
{
	*walks = (struct walks){.random = 1};
	size_t far_pages =
		(size_t)fmin(FAR_BYTES, memory - huge_bytes(slot)) / HUGE_PAGE * (HUGE_PAGE / SMALL_PAGE);
	if (!map_area(&walks->huge, huge_bytes(slot), MADV_HUGEPAGE) ||
	    !map_area(&walks->small, far_pages * SMALL_PAGE, MADV_NOHUGEPAGE)) {
		walks_release(walks);
		return false;
	}
	for (enum level level = LEVEL_L2; level < LEVEL_DRAM; level++)
		walks->cached[level] = new_walk(walks->huge.start, cached_lines(slot, level));
	walks->dram.lines =
		new_walk(walks->huge.start + walks->huge.size - DRAM_BYTES, DRAM_BYTES / SMALL_PAGE);
	walks->dram.avoids_tlb_misses = true;
	walks->far.lines = new_walk(walks->small.start, far_pages);
	walks->spare_offsets = xcalloc(MOST_NEAR_PAGES, sizeof(uint32_t));
	return true;
}

void walks_release(struct walks *walks)
{
	unmap_area(&walks->huge);
	unmap_area(&walks->small);
	for (enum level level = LEVEL_L2; level < LEVEL_DRAM; level++)
		free(walks->cached[level].offsets);
	free(walks->dram.lines.offsets);
	free(walks->far.lines.offsets);
	free(walks->spare_offsets);
	*walks = (struct walks){0};
}

static size_t random_below(struct walks *walks, size_t limit)
{
	walks->random = walks->random * 6364136223846793005 + 1442695040888963407;
	return (walks->random >> 32) * limit >> 32;
}

static void shuffle(struct walks *walks, struct walk walk)
{
	for (size_t left = walk.count; left > 1; left--) {
		size_t chosen = random_below(walks, left);
		uint32_t offset = walk.offsets[chosen];
		walk.offsets[chosen] = walk.offsets[left - 1];
		walk.offsets[left - 1] = offset;
	}
}

// Takes a random line from each piece of `spacing` bytes.
static void scatter(struct walks *walks, struct walk walk, size_t spacing)
{
	for (size_t i = 0; i < walk.count; i++)
		walk.offsets[i] = i * spacing + random_below(walks, spacing / CACHE_LINE) * CACHE_LINE;
	shuffle(walks, walk);
}

static void evict(struct walk walk)
{
	for (size_t i = 0; i < walk.count; i++)
		evict_line(walk.base + walk.offsets[i]);
	await_evictions();
}

// Some TLBs join pages into one entry if they happen to be neighbours in physical memory too. Swapping each
// pair prevents that, and still leaves a hypervisor's tables as compact as they are for a program.
static void touch_area(const struct mapped_area *area)
{
	for (size_t offset = 0; offset < area->size; offset += SMALL_PAGE)
		area->start[(offset ^ SMALL_PAGE) + sizeof(uint64_t)] = 1;
}

static void prepare_cold(struct walks *walks, struct walk walk)
{
	scatter(walks, walk, SMALL_PAGE);
	evict(walk);
}

void walks_prepare(struct walks *walks)
{
	touch_area(&walks->huge);
	touch_area(&walks->small);
	for (enum level level = LEVEL_L2; level < LEVEL_DRAM; level++)
		scatter(walks, walks->cached[level], LINE_PAIR);
	prepare_cold(walks, walks->dram.lines);
	prepare_cold(walks, walks->far.lines);
}

struct walk walks_over_pages(struct walks *walks, char *start, size_t pages)
{
	// The lines fill the sets of L1 evenly. They are dealt to the pages at random, since a regular
	// pattern could crowd into a few sets of L2.
	struct walk walk = {start, walks->spare_offsets, pages};
	for (size_t page = 0; page < pages; page++)
		walk.offsets[page] = page % LINES_IN_PAGE * CACHE_LINE;
	shuffle(walks, walk);
	for (size_t page = 0; page < pages; page++)
		walk.offsets[page] += page * SMALL_PAGE;
	shuffle(walks, walk);
	return walk;
}

struct walk walks_over_lines(struct walks *walks, size_t lines)
{
	struct walk walk = {walks->huge.start, walks->spare_offsets, lines};
	scatter(walks, walk, LINE_PAIR);
	return walk;
}

// A load from the other half of each page has the page translated, and leaves the walk's own line alone.
static void load_translations(struct walk walk)
{
	for (size_t i = 0; i < walk.count; i++)
		(void)*(volatile char *)(walk.base + (walk.offsets[i] ^ SMALL_PAGE / 2));
}

char *walks_cold_pages(struct walks *walks, size_t bytes)
{
	if (walks->streamed_bytes + bytes > walks->small.size)
		walks->streamed_bytes = 0;
	walks->streamed_bytes += bytes;
	return walks->small.start + walks->streamed_bytes - bytes;
}

void cold_walk_warm_page_tables(struct cold_walk *cold)
{
	load_translations(cold->lines);
	// The first pages have long since left the TLB.
	cold->next = 0;
}

char *walks_any_pages(struct walks *walks)
{
	size_t places = walks->small.size / SMALL_PAGE - MOST_NEAR_PAGES + 1;
	return walks->small.start + random_below(walks, places) * SMALL_PAGE;
}

double cold_walk_cycles(struct cold_walk *cold, size_t lines, timed_kernel *kernel, struct walk *walk)
{
	if (cold->next + lines > cold->lines.count)
		cold->next = 0;
	*walk = (struct walk){cold->lines.base, cold->lines.offsets + cold->next, lines};
	cold->next += lines;
	if (cold->avoids_tlb_misses)
		load_translations(*walk);
	double hertz = stopwatch_hertz(), seconds = stopwatch_seconds(kernel, 1, walk);
	evict(*walk);
	return seconds * hertz / lines;
}
