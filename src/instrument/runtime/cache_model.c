#include "instrument/runtime/cache_model.h"

#include <sys/mman.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"

// A line is one word: tag, the window that last touched it, and flags. A set is ordered by last use.
// The last cache takes no lock: a lost update is noise, and a killed lock holder would be a hang.
enum { TAG_SHIFT = 20, WINDOW_SHIFT = 4, WINDOW_MASK = 0xffff };
enum {
	LINE_DIRTY = 1,
	LINE_WAS_DIRTY = 2,  // in an earlier window, and not stored to in this one
	LINE_WAS_STALE = 4,  // this window found it, but does not trust it to have stayed
	LINE_INTO_EMPTY = 8, // it displaced nothing
};
#define EVICTED_LINE (1ul << TAG_SHIFT)

static size_t lines_of(struct cache_geometry geometry)
{
	return (size_t)geometry.sets * geometry.ways;
}

static size_t private_bytes(void)
{
	return (lines_of(process.session->l1) + lines_of(process.session->l2)) * sizeof(uint64_t);
}

bool cache_model_init(struct cache_model *model)
{
	model->l1 = reserve_memory(private_bytes(), PROT_READ | PROT_WRITE);
	model->l2 = model->l1 + lines_of(process.session->l1);
	return model->l1;
}

void cache_model_release(struct cache_model *model)
{
	sys(SYS_munmap, model->l1, private_bytes());
}

// Fibonacci hashing spreads an array evenly over the sets, whatever its stride.
static uint64_t *set_for(uint64_t *cache, struct cache_geometry geometry, uint64_t tag)
{
	uint64_t hash = (tag >> TAG_SHIFT) * 0x9e3779b97f4a7c15ul >> 32;
	return cache + (hash * geometry.sets >> 32) * geometry.ways;
}

static bool has_tag(uint64_t line, uint64_t tag)
{
	return (line ^ tag) >> TAG_SHIFT == 0;
}

// Frees set[0], and returns the line with this tag or else the one that fell out.
static uint64_t take_line(uint64_t *set, uint32_t ways, uint64_t tag)
{
	uint64_t line = set[0];
	for (uint32_t way = 1; way < ways && !has_tag(line, tag); way++) {
		uint64_t next = set[way];
		set[way] = line;
		line = next;
	}
	return line;
}

// Returns whether the next level is involved, and adds to the traffic between the two.
static bool access_private(uint64_t *cache, struct cache_geometry geometry, uint64_t tag, enum line_use use,
			   uint64_t traffic[DIRECTION_COUNT])
{
	bool is_store = use != LINE_LOADED;
	uint64_t *set = set_for(cache, geometry, tag);
	uint64_t line = take_line(set, geometry.ways, tag);
	bool misses = !has_tag(line, tag);
	if (misses)
		line = tag;
	bool dirties = is_store && !(line & LINE_DIRTY);
	set[0] = line | (is_store ? LINE_DIRTY : 0);
	traffic[DIRECTION_READ] += misses && use != LINE_OVERWRITTEN;
	traffic[DIRECTION_WRITTEN] += dirties;
	return misses || dirties;
}

static uint64_t fill_line(struct cache_model *model, uint64_t tag, uint64_t victim, bool fetches,
			  struct line_counts *counts)
{
	enum evidence evidence = victim ? EVIDENCE_EVICTING : EVIDENCE_EMPTY;
	counts->dram[model->stage][evidence][DIRECTION_READ] += fetches;
	model->touched++;
	model->missed++;
	return tag | (victim ? 0 : LINE_INTO_EMPTY);
}

// The first hit of this window on a line from an earlier one.
static uint64_t recapture_line(struct cache_model *model, uint64_t line, uint64_t age, bool fetches,
			       struct line_counts *counts)
{
	model->touched++;
	model->recaptured += age > 1;
	if (age <= model->trusted_age)
		return line & ~(uint64_t)(LINE_WAS_STALE);
	counts->dram[model->stage][EVIDENCE_STALE][DIRECTION_READ] += fetches;
	model->doubted++;
	uint64_t was_dirty = line & (LINE_DIRTY | LINE_WAS_DIRTY) ? LINE_WAS_DIRTY : 0;
	return (line & ~(uint64_t)LINE_DIRTY) | was_dirty | LINE_WAS_STALE;
}

static uint64_t dirty_line(const struct cache_model *model, uint64_t line, struct line_counts *counts)
{
	enum evidence evidence = line & LINE_INTO_EMPTY ? EVIDENCE_EMPTY : EVIDENCE_EVICTING;
	if (line & LINE_WAS_DIRTY)
		evidence = EVIDENCE_STALE;
	if (!(line & LINE_WAS_DIRTY) || (line & LINE_WAS_STALE))
		counts->dram[model->stage][evidence][DIRECTION_WRITTEN]++;
	return (line & ~(uint64_t)LINE_WAS_DIRTY) | LINE_DIRTY;
}

static void evict_from(uint64_t *cache, struct cache_geometry geometry, uint64_t tag)
{
	uint64_t *set = set_for(cache, geometry, tag);
	for (uint32_t way = 0; way < geometry.ways; way++)
		if (has_tag(set[way], tag))
			set[way] = EVICTED_LINE;
}

static uint64_t tag_for(const struct cache_model *model, uint64_t group)
{
	return (group + model->salt) << TAG_SHIFT;
}

void cache_model_access_last(struct cache_model *model, uint64_t group, enum line_use use,
			     struct line_counts *counts)
{
	struct cache_geometry geometry = process.session->last;
	uint64_t tag = tag_for(model, group);
	if (use == LINE_BYPASSED) {
		evict_from(model->last, geometry, tag);
		return;
	}
	uint64_t *set = set_for(model->last, geometry, tag);
	uint64_t line = take_line(set, geometry.ways, tag);
	uint64_t age = (model->window - (line >> WINDOW_SHIFT)) & WINDOW_MASK;
	if (!has_tag(line, tag))
		line = fill_line(model, tag, line, use != LINE_OVERWRITTEN, counts);
	else if (age)
		line = recapture_line(model, line, age, use != LINE_OVERWRITTEN, counts);
	if (use != LINE_LOADED && !(line & LINE_DIRTY))
		line = dirty_line(model, line, counts);
	line = (line & ~((uint64_t)WINDOW_MASK << WINDOW_SHIFT)) | (model->window & WINDOW_MASK)
									   << WINDOW_SHIFT;
	if (set[0] != line) // other threads may be reading it
		set[0] = line;
}

void cache_model_access_near(struct cache_model *model, uint64_t group, enum line_use use,
			     struct line_counts *counts)
{
	const struct session *session = process.session;
	uint64_t tag = tag_for(model, group);
	if (use == LINE_BYPASSED) {
		evict_from(model->l1, session->l1, tag);
		evict_from(model->l2, session->l2, tag);
	} else if (access_private(model->l1, session->l1, tag, use, counts->l2)) {
		access_private(model->l2, session->l2, tag, use, counts->l3);
	}
}
