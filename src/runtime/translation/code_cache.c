#include "runtime/translation/code_cache.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/process/memory_limits.h"

enum { MAX_CACHE_BYTES = 256 << 20, MAX_FRAGMENTS = 1 << 21 };

// Superblocks have a zone to themselves, so that hot code is dense.
enum { ZONE_BLOCKS, ZONE_SUPERBLOCKS, ZONE_COUNT };

// Superblocks get huge pages once they outgrow what a TLB covers with small ones. Nothing else does: a
// virtual machine may take 10 ms to supply a fresh one.
enum { SMALL_PAGED_BYTES = 8 << 20 };

enum { CHUNK_BYTES = 1024 };

// fragment_at() searches these compact entries, since each look at a struct fragment would miss the caches.
struct listed_fragment {
	uint32_t end;    // as an offset into its zone
	uint32_t offset; // in the arena
};

struct zone {
	uint8_t *start, *end, *limit;
	struct listed_fragment *fragments; // in address order
	uint32_t *first_of_chunk;          // the first that ends after the start of each chunk of the zone
	uint32_t chunk_count;
	uint32_t fragment_count;
};

static struct {
	uint8_t *start;
	size_t size;
	struct zone zones[ZONE_COUNT];
	size_t superblock_bytes[VERSION_COUNT];
} cache;

static bool init_zone(struct zone *zone, uint8_t *start, uint8_t *limit)
{
	*zone = (struct zone){.start = start, .end = start, .limit = limit};
	zone->fragments =
		reserve_lasting_memory(MAX_FRAGMENTS * sizeof(*zone->fragments), PROT_READ | PROT_WRITE);
	zone->first_of_chunk = reserve_lasting_memory(((limit - start) / CHUNK_BYTES + 1) * sizeof(uint32_t),
						      PROT_READ | PROT_WRITE);
	return zone->fragments && zone->first_of_chunk;
}

bool code_cache_init(void)
{
	cache.size = memory_limits_afford(MAX_CACHE_BYTES);
	cache.start = reserve_lasting_memory(cache.size, PROT_READ | PROT_WRITE | PROT_EXEC);
	if (!cache.start)
		return false;
	uint8_t *end = cache.start + cache.size, *blocks = lookup_init(cache.start);
	uint8_t *superblocks =
		(uint8_t *)align_down((uintptr_t)cache.start + cache.size / 8 * 5, HUGE_PAGE_BYTES);
	if (superblocks + SMALL_PAGED_BYTES < end)
		sys(SYS_madvise, superblocks + SMALL_PAGED_BYTES, end - superblocks - SMALL_PAGED_BYTES,
		    MADV_HUGEPAGE);
	return blocks && init_zone(&cache.zones[ZONE_BLOCKS], blocks, superblocks) &&
	       init_zone(&cache.zones[ZONE_SUPERBLOCKS], superblocks, end);
}

static struct zone *zone_for(enum fragment_kind kind)
{
	return &cache.zones[is_superblock(kind) ? ZONE_SUPERBLOCKS : ZONE_BLOCKS];
}

size_t code_cache_superblock_bytes(enum version version)
{
	return cache.superblock_bytes[version];
}

size_t code_cache_used(void)
{
	size_t bytes = 0;
	for (const struct zone *zone = cache.zones; zone < cache.zones + ZONE_COUNT; zone++)
		bytes += zone->end - zone->start;
	return bytes;
}

bool code_cache_nearly_full(void)
{
	for (const struct zone *zone = cache.zones; zone < cache.zones + ZONE_COUNT; zone++)
		if (zone->limit - zone->end < 4 * MAX_FRAGMENT_BYTES ||
		    zone->fragment_count > MAX_FRAGMENTS - 4)
			return true;
	return false;
}

bool code_cache_holds(uintptr_t address)
{
	return address - (uintptr_t)cache.start < cache.size;
}

bool code_cache_is_hot(const uint8_t *code)
{
	return code >= cache.zones[ZONE_SUPERBLOCKS].start;
}

uint32_t code_cache_offset(const uint8_t *code)
{
	return (uint32_t)(code - cache.start);
}

uint8_t *code_cache_address(uint32_t offset)
{
	return cache.start + offset;
}

uint8_t *code_cache_end(enum fragment_kind kind)
{
	return zone_for(kind)->end;
}

void code_cache_add(struct fragment *fragment, const uint8_t *code)
{
	struct zone *zone = zone_for(fragment->kind);
	prefault_ahead((char *)cache.start, zone->end - cache.start,
		       fragment->start + fragment->size - zone->end);
	memcpy(fragment->start, code, fragment->size);
	zone->end = fragment->start + fragment->size;
	if (is_superblock(fragment->kind))
		cache.superblock_bytes[fragment->version] += fragment->size;
	uint32_t end = zone->end - zone->start;
	zone->fragments[zone->fragment_count] = (struct listed_fragment){end, arena_offset(fragment)};
	while (zone->chunk_count * CHUNK_BYTES < end)
		zone->first_of_chunk[zone->chunk_count++] = zone->fragment_count;
	__atomic_store_n(&zone->fragment_count, zone->fragment_count + 1, __ATOMIC_RELEASE);
}

struct fragment *fragment_at(uintptr_t address)
{
	const struct zone *zone =
		&cache.zones[code_cache_is_hot((const uint8_t *)address) ? ZONE_SUPERBLOCKS : ZONE_BLOCKS];
	uint32_t count = __atomic_load_n(&zone->fragment_count, __ATOMIC_ACQUIRE);
	uintptr_t offset = address - (uintptr_t)zone->start;
	if (count == 0 || offset >= zone->fragments[count - 1].end)
		return NULL;
	const struct listed_fragment *listed = &zone->fragments[zone->first_of_chunk[offset / CHUNK_BYTES]];
	while (listed->end <= offset)
		listed++;
	struct fragment *fragment = arena_object(listed->offset);
	return address >= (uintptr_t)fragment->start ? fragment : NULL;
}

const struct recovery_point *fragment_point_at(const struct fragment *fragment, uintptr_t address)
{
	const struct recovery_point *first = fragment_points(fragment),
				    *point = first + fragment->point_count - 1;
	while (point > first && point->code_offset > address - (uintptr_t)fragment->start)
		point--;
	return point;
}

void fragment_link(struct exit *exit, struct fragment *target)
{
	if (exit->is_linked)
		return;
	exit->is_linked = true;
	exit->next_incoming = target->incoming;
	target->incoming = arena_offset(exit);
	patch_jump(cache.start + exit->jump,
		   fragment_entry(target) - (exit->has_parked ? target->reload_bytes : 0));
}

// Sends the exits that lead to the fragment to `heir`, or if that is NULL, back to their stubs.
static void retire(struct fragment *fragment, struct fragment *heir)
{
	fragment->is_retired = true;
	__atomic_store_n(&fragment->steps[0]->fragments[fragment->version], heir, __ATOMIC_RELEASE);
	if (heir && fragment->is_in_lookup)
		lookup_add(heir);
	lookup_remove(fragment);
	while (fragment->incoming) {
		struct exit *exit = arena_object(fragment->incoming);
		fragment->incoming = exit->next_incoming;
		exit->is_linked = false;
		if (heir)
			fragment_link(exit, heir);
		else
			patch_jump(cache.start + exit->jump, cache.start + exit->stub);
	}
}

void fragment_retire(struct fragment *fragment)
{
	if (!fragment->is_retired && fragment->kind != FRAGMENT_EXCERPT)
		retire(fragment, NULL);
}

void fragment_install(struct fragment *fragment)
{
	struct fragment **current = &fragment->steps[0]->fragments[fragment->version];
	if (*current)
		retire(*current, fragment);
	else
		__atomic_store_n(current, fragment, __ATOMIC_RELEASE);
}
