#include "replay/caches.h"

#include <math.h>
#include <stdlib.h>

#include "replay/address_map.h"
#include "util/util.h"

enum {
	LINES_PER_PAGE = SMALL_PAGE / CACHE_LINE,
	// A prefetcher follows this many streams, so it has forgotten a line after as many others.
	STREAMS = 64,
	STORED_WORD = 4,
	STORED_WORDS = 4096,
	// A longer string is a stream by itself, and is not followed line by line.
	LONGEST_FOLLOWED_BYTES = 2048,
};

// An LRU cache has dropped a line once as many others have come in as it has ways. So each set needs only a
// clock that counts its misses. A line that the excerpt has not met was last used before the clock began.
struct cache {
	uint32_t *clocks; // by set
	uint32_t sets, ways;
};

struct line {
	bool is_known;
	uint32_t used_at, l1_used_at, l2_used_at; // by the clock of new lines, and by those of its sets
	uint32_t came_at;                         // by the first
	size_t fetched_by;                        // an access
	struct site *owner;
	uint64_t used_bytes; // since it came
};

struct follower {
	struct excerpt *excerpt;
	struct address_map lines;
	uint32_t new_lines, l1_lines;
	struct cache l1, l2;
	uint32_t last_stores[STORED_WORDS]; // accesses, plus one
};

static struct cache make_cache(double bytes, double ways, size_t simulated_bytes)
{
	uint32_t sets = (uint32_t)fmax(bytes / CACHE_LINE / ways, 1);
	ways = fmax(ways, (double)simulated_bytes / CACHE_LINE / sets);
	return (struct cache){xcalloc(sets, sizeof(uint32_t)), sets, (uint32_t)ways};
}

// Sets are chosen by the physical address, of which only the offset in the page is known.
static uint32_t *clock_of(const struct cache *cache, uint64_t number, bool in_huge_page)
{
	if (!in_huge_page && cache->sets > LINES_PER_PAGE)
		number = scatter(number / LINES_PER_PAGE, 1 << 20) * LINES_PER_PAGE + number % LINES_PER_PAGE;
	return &cache->clocks[number % cache->sets];
}

// Returns whether the set has dropped the line.
static bool use_set(const struct cache *cache, uint32_t *clock, uint32_t *used_at, bool is_known)
{
	bool is_dropped = *clock - *used_at >= cache->ways;
	*clock += is_dropped || !is_known;
	*used_at = *clock;
	return is_dropped;
}

static bool came_lately(const struct follower *follower, uint64_t number)
{
	const struct line *line = address_map_find(&follower->lines, number);
	return line && follower->new_lines - line->came_at < STREAMS;
}

static enum pattern pattern_of(const struct follower *follower, uint64_t number, bool repeats_stride)
{
	if (came_lately(follower, number - 1) || came_lately(follower, number + 1))
		return PATTERN_SEQUENTIAL;
	return repeats_stride ? PATTERN_STRIDED : PATTERN_SCATTERED;
}

static void bring_line(struct follower *follower, struct line *line, struct site *site,
		       struct data_access *access)
{
	line->came_at = ++follower->new_lines;
	line->owner = site;
	line->used_bytes = 0;
	site->lines_only_stored += access->stores && !access->loads && site->op->class != OP_STRING;
	access->new_lines++;
}

static void use_line(struct follower *follower, struct site *site, struct data_access *access,
		     uint64_t address)
{
	uint64_t number = address / CACHE_LINE;
	struct line *line = address_map_add(&follower->lines, number);
	size_t index = access - follower->excerpt->accesses;
	uint32_t distance = follower->new_lines - line->used_at;
	bool is_new = !line->is_known || distance >= follower->l1_lines;
	bool left_l1 = use_set(&follower->l1, clock_of(&follower->l1, number, access->in_huge_page),
			       &line->l1_used_at, line->is_known);
	// The sets of a cache that is nearly full overflow by chance, and that is no conflict.
	access->conflicts_in_l1 |= left_l1 && distance < follower->l1_lines * 3 / 4;
	if (is_new || left_l1) {
		access->conflicts_in_l2 |=
			use_set(&follower->l2, clock_of(&follower->l2, number, access->in_huge_page),
				&line->l2_used_at, line->is_known);
		line->fetched_by = index;
	} else if (index - line->fetched_by < REMEMBERED_ACCESSES) {
		access->since_fetch = index - line->fetched_by;
	}
	follower->excerpt->accesses[line->fetched_by].is_dirtied |= access->stores;
	if (is_new)
		bring_line(follower, line, site, access);
	line->is_known = true;
	line->used_at = follower->new_lines;
	uint64_t bytes = bytes_in_line(address, access->address + access->bytes - address);
	if (!access->is_prefetch && (bytes & ~line->used_bytes)) {
		line->owner->used_bytes += __builtin_popcountl(bytes & ~line->used_bytes);
		line->used_bytes |= bytes;
	}
}

static void use_lines(struct follower *follower, struct site *site, struct data_access *access,
		      bool repeats_stride)
{
	if (access->bytes > LONGEST_FOLLOWED_BYTES) {
		access->new_lines = access->bytes / CACHE_LINE;
		site->used_bytes += access->bytes;
		return;
	}
	uint64_t end = access->address + access->bytes;
	for (uint64_t address = access->address; address < end;
	     address += CACHE_LINE - address % CACHE_LINE) {
		bool had_none = !access->new_lines;
		use_line(follower, site, access, address);
		if (had_none && access->new_lines)
			access->pattern = pattern_of(follower, address / CACHE_LINE, repeats_stride);
	}
}

static uint32_t *last_store_to(struct follower *follower, uint64_t address)
{
	return &follower->last_stores[scatter(address / STORED_WORD, STORED_WORDS)];
}

// A load takes its value from the latest store that it overlaps, unless that holds only a part of it.
static void find_store(struct follower *follower, struct data_access *load)
{
	const struct data_access *accesses = follower->excerpt->accesses;
	uint64_t end = load->address + load->bytes;
	uint32_t ends[] = {*last_store_to(follower, load->address), *last_store_to(follower, end - 1)};
	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++) {
		const struct data_access *store = ends[i] ? &accesses[ends[i] - 1] : NULL;
		if (!store || store->address >= end || store->address + store->bytes <= load->address ||
		    load - store >= (load->since_store ? load->since_store : REMEMBERED_ACCESSES))
			continue;
		load->since_store = load - store;
		load->fails_to_forward =
			store->address > load->address || store->address + store->bytes < end;
	}
}

static void follow_stores(struct follower *follower, struct data_access *access)
{
	if (access->bytes > CACHE_LINE)
		return;
	if (access->loads)
		find_store(follower, access);
	for (uint32_t offset = 0; access->stores && offset < access->bytes; offset += STORED_WORD)
		*last_store_to(follower, access->address + offset) = access - follower->excerpt->accesses + 1;
}

static void follow_span(struct site *site, const struct data_access *access, uint32_t process)
{
	if (!site->accesses || process != site->last_process)
		site->lowest_address = site->highest_address = access->address;
	site->last_process = process;
	uint64_t end = access->address + access->bytes;
	site->lowest_address =
		access->address < site->lowest_address ? access->address : site->lowest_address;
	site->highest_address = end > site->highest_address ? end : site->highest_address;
	if (site->highest_address - site->lowest_address > site->span)
		site->span = site->highest_address - site->lowest_address;
}

// Returns whether the access moved as the one before did. The site keeps the stride that wins a majority
// vote.
static bool follow_stride(struct site *site, const struct data_access *access)
{
	int64_t stride = (int64_t)(access->address - site->last_address);
	bool repeats = stride == site->last_stride;
	site->last_address = access->address;
	site->last_stride = stride;
	if (site->stride_lead == 0)
		site->stride = stride;
	site->stride_lead += stride == site->stride ? 1 : -1;
	return repeats;
}

static void follow_access(struct follower *follower, struct site *site, struct data_access *access)
{
	follow_span(site, access, follower->excerpt->process);
	bool repeats_stride = follow_stride(site, access);
	access->is_regular = repeats_stride || site->op->uses_stack;
	follow_stores(follower, access);
	if (!access->is_nontemporal)
		use_lines(follower, site, access, repeats_stride);
	site->accesses++;
	site->new_lines += access->new_lines;
	site->scattered_lines += access->pattern == PATTERN_SCATTERED;
	site->loop->accessed_bytes += (double)access->bytes * (access->loads + access->stores);
	site->loop->string_bytes += site->op->class == OP_STRING ? access->bytes : 0;
}

void caches_follow(struct excerpt *excerpt, const struct core *core, struct cache_sizes simulated)
{
	struct follower follower = {.excerpt = excerpt,
				    .lines = {.record_bytes = sizeof(struct line)},
				    .l1_lines = simulated.l1 / CACHE_LINE,
				    .l1 = make_cache(core->l1_bytes, core->l1_ways, simulated.l1),
				    .l2 = make_cache(core->l2_bytes, core->l2_ways, simulated.l2)};
	struct data_access *access = excerpt->accesses;
	for (const struct step *step = excerpt->steps; step < excerpt->steps + excerpt->step_count; step++) {
		step->site->runs++;
		step->site->loop->instructions++;
		for (int i = 0; i < step->access_count; i++)
			follow_access(&follower, step->site, access++);
	}
	address_map_release(&follower.lines);
	free(follower.l1.clocks);
	free(follower.l2.clocks);
}
