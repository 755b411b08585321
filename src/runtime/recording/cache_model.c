#include "runtime/recording/cache_model.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/recording/line_tags.h"
#include "runtime/recording/records.h"
#include "runtime/recording/residency.h"

// A line is one word of tag and flags, or 0. A set is ordered by last use.
enum { FLAG_BITS = 4, DIRTY = 1, FETCHED_IN_TRIAL = 2, DIRTIED_IN_TRIAL = 4, VALID = 8 };
// Stands in the first way of a set of the last cache while a thread has taken the set. No line looks like it.
enum { SET_TAKEN = DIRTY, MOST_WAITS = 200 };
// A hit in `recent` is taken for a hit in the last cache, so `recent` must be much the smaller of the two.
enum { LEAST_LINES_PER_RECENT = 8 };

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
	model->last = process.last_caches;
	model->recent_mask = RECENT_LINES - 1;
	while (model->recent_mask * LEAST_LINES_PER_RECENT > last_cache_lines(process.session))
		model->recent_mask /= 2;
	return model->l1;
}

void cache_model_release(struct cache_model *model)
{
	sys(SYS_munmap, model->l1, private_bytes());
}

void cache_model_locate(struct cache_model *model)
{
	const struct session *session = process.session;
	unsigned cpu = 0;
	if (session->last_cache_count > 1 && sys(SYS_getcpu, &cpu) == 0)
		model->last = process.last_caches +
			      session->last_cache_of_cpu[cpu % MAX_CPUS] * last_cache_lines(session);
}

static void weigh(uint32_t block, const struct misses *misses, struct miss_sample sample)
{
	struct weight_record *record = records_weight(block, sample.path);
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			atomic_add(&record->lines[level], misses->lines[level][direction] * sample.weight);
}

static void flush_slot(struct cache_model *model, int slot)
{
	struct misses *pending = &model->pending[slot];
	struct misses *total = &records_misses(model->pending_blocks[slot], model->context)->misses;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			atomic_add(&total->lines[level][direction], pending->lines[level][direction]);
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		atomic_add(&total->marginal[direction], pending->marginal[direction]);
	atomic_add(&total->unwritten, pending->unwritten);
	if (model->miss_sample.weight)
		weigh(model->pending_blocks[slot], pending, model->miss_sample);
	*pending = (struct misses){0};
}

static struct misses *misses_of(struct cache_model *model, uint32_t block)
{
	int slot = (int)(block % PENDING_BLOCKS);
	if ((model->pending_slots >> slot & 1) && model->pending_blocks[slot] != block)
		flush_slot(model, slot);
	model->pending_slots |= 1u << slot;
	model->pending_blocks[slot] = block;
	return &model->pending[slot];
}

void cache_model_flush(struct cache_model *model)
{
	for (; model->pending_slots; model->pending_slots &= model->pending_slots - 1)
		flush_slot(model, __builtin_ctz(model->pending_slots));
	array_misses_flush(&model->arrays);
	atomic_add(&process.session->trial_misses, model->trial_misses);
	atomic_add(&process.session->trial_reuses, model->trial_reuses);
	if (model->has_missed)
		residency_unsettle();
	if (model->last_accesses)
		memset(model->recent, 0, sizeof(model->recent));
	model->trial_misses = model->trial_reuses = model->last_accesses = model->faults = 0;
	model->has_missed = false;
}

// Fibonacci hashing spreads an array evenly over the sets, whatever its stride.
static uint64_t *set_for(uint64_t *cache, struct cache_geometry geometry, uint64_t tag)
{
	uint64_t hash = tag * 0x9e3779b97f4a7c15ul >> 32;
	return cache + (hash * geometry.sets >> 32) * geometry.ways;
}

// VALID is the highest flag, so one comparison checks it too.
static inline bool has_tag(uint64_t line, uint64_t tag)
{
	return (line ^ (tag << FLAG_BITS | VALID)) < VALID;
}

// Threads that read one array keep in step, and meet in the same sets. Returns the set's first line, and
// storing one there gives the set back. Its taker may have been killed, so the wait is short, and then that
// line is lost.
static uint64_t take_set(uint64_t *set)
{
	for (int waits = 0; waits < MOST_WAITS; waits++) {
		uint64_t first = __atomic_exchange_n(set, SET_TAKEN, __ATOMIC_ACQUIRE);
		if (first != SET_TAKEN)
			return first;
		spin_pause();
	}
	return 0;
}

// Moves `first` and the lines after it down one way, as far as the line with this tag. Returns that, or 0
// after the oldest has fallen out.
static inline uint64_t take_line(uint64_t *set, uint32_t ways, uint64_t first, uint64_t tag, bool *is_oldest)
{
	uint64_t line = first;
	if (has_tag(line, tag))
		return line;
#pragma GCC unroll 4
	for (uint32_t way = 1; way < ways; way++) {
		uint64_t newer = line;
		line = set[way];
		set[way] = newer;
		if (has_tag(line, tag)) {
			*is_oldest = way == ways - 1;
			return line;
		}
	}
	return 0;
}

// For LINE_EVICTED and LINE_CLEANED. Returns the set's new first line. Empty ways stay at its end.
static uint64_t retire_line(uint64_t *set, uint32_t ways, uint64_t first, uint64_t tag, enum line_use use)
{
	uint64_t *line = &first;
	uint32_t way = 0;
	while (!has_tag(*line, tag)) {
		if (++way == ways)
			return first;
		line = &set[way];
	}
	if (use == LINE_CLEANED) {
		*line &= ~(uint64_t)(DIRTY | DIRTIED_IN_TRIAL);
		return first;
	}
	for (; way + 1 < ways; line = &set[++way])
		*line = set[way + 1];
	*line = 0;
	return first;
}

struct cache_outcome {
	uint64_t line; // which is to be the first of its set
	bool misses, fetches, dirties;
	bool is_marginal; // it hit in the last way
};

static inline struct cache_outcome use_line(uint64_t *set, uint32_t ways, uint64_t first, uint64_t tag,
					    enum line_use use)
{
	bool is_oldest = false;
	uint64_t found = take_line(set, ways, first, tag, &is_oldest);
	uint64_t line = found | tag << FLAG_BITS | VALID | (use == LINE_LOADED ? 0 : DIRTY);
	return (struct cache_outcome){line, !found, !found && use != LINE_OVERWRITTEN, (line ^ found) & DIRTY,
				      is_oldest};
}

static void count_traffic(struct cache_model *model, uint32_t block, enum level level,
			  struct cache_outcome outcome)
{
	uint64_t *lines = misses_of(model, block)->lines[level];
	lines[DIRECTION_READ] += outcome.fetches;
	lines[DIRECTION_WRITTEN] += outcome.dirties;
}

static void count_marginal(struct cache_model *model, uint32_t block, struct cache_outcome outcome,
			   enum line_use use)
{
	uint64_t *lines = misses_of(model, block)->marginal;
	lines[DIRECTION_READ] += use != LINE_OVERWRITTEN;
	lines[DIRECTION_WRITTEN] += (outcome.line & DIRTY) && !outcome.dirties;
}

// Returns the line with its new flags.
static uint64_t follow_trial(struct cache_model *model, struct cache_outcome outcome, enum line_use use)
{
	if (model->is_trial) {
		model->trial_misses += outcome.fetches + outcome.dirties;
		return outcome.line | (outcome.fetches ? FETCHED_IN_TRIAL : 0) |
		       (outcome.dirties ? DIRTIED_IN_TRIAL : 0);
	}
	uint64_t trial_flags =
		outcome.line & (FETCHED_IN_TRIAL | (use == LINE_LOADED ? 0 : DIRTIED_IN_TRIAL));
	model->trial_reuses += !!(trial_flags & FETCHED_IN_TRIAL) + !!(trial_flags & DIRTIED_IN_TRIAL);
	return outcome.line & ~trial_flags;
}

// Threads that follow another through an array then need not take its sets.
static bool changes_nothing(const uint64_t *set, uint64_t tag, enum line_use use)
{
	uint64_t first = __atomic_load_n(set, __ATOMIC_RELAXED);
	return use == LINE_LOADED && has_tag(first, tag) && !(first & FETCHED_IN_TRIAL);
}

static __attribute__((noinline)) void access_last(struct cache_model *model, uint64_t line, enum line_use use,
						  uint32_t block)
{
	struct cache_geometry geometry = process.session->last;
	uint64_t tag = line_tag(line, use != LINE_LOADED, &model->faults);
	uint64_t *set = set_for(model->last, geometry, tag);
	model->last_accesses++;
	if (tag == UNWRITTEN_TAG) {
		misses_of(model, block)->unwritten++;
		model->has_missed = true; // the note on it needs every such load
	} else if (use >= LINE_EVICTED) {
		__atomic_store_n(set, retire_line(set, geometry.ways, take_set(set), tag, use),
				 __ATOMIC_RELEASE);
		if (process.data->blocks[block].work.nontemporal)
			array_misses_count(&model->arrays, block, line, false, true);
		residency_note_eviction();
	} else if (!changes_nothing(set, tag, use)) {
		struct cache_outcome outcome = use_line(set, geometry.ways, take_set(set), tag, use);
		__atomic_store_n(set, follow_trial(model, outcome, use), __ATOMIC_RELEASE);
		if (outcome.is_marginal)
			count_marginal(model, block, outcome, use);
		if (outcome.misses || outcome.dirties) {
			count_traffic(model, block, LEVEL_DRAM, outcome);
			array_misses_count(&model->arrays, block, line, outcome.fetches, outcome.dirties);
			model->has_missed = true;
		}
	}
}

// Returns whether `next`, the level below, is involved.
static inline bool access_private(struct cache_model *model, enum level next, uint64_t tag, enum line_use use,
				  uint32_t block)
{
	uint64_t *cache = next == LEVEL_L2 ? model->l1 : model->l2;
	struct cache_geometry geometry = next == LEVEL_L2 ? process.session->l1 : process.session->l2;
	uint64_t *set = set_for(cache, geometry, tag);
	if (use >= LINE_EVICTED) {
		set[0] = retire_line(set, geometry.ways, set[0], tag, use);
		return true;
	}
	struct cache_outcome outcome = use_line(set, geometry.ways, set[0], tag, use);
	set[0] = outcome.line;
	if (model->counts_near && (outcome.fetches || outcome.dirties))
		count_traffic(model, block, next, outcome);
	return outcome.misses || outcome.dirties;
}

static __attribute__((noinline)) void access_near(struct cache_model *model, uint64_t line, enum line_use use,
						  uint32_t block)
{
	uint64_t tag = group_number(model->sample, line);
	if (use == LINE_LOADED && line_tags_show_unwritten(line))
		return;
	if (access_private(model, LEVEL_L2, tag, use, block))
		access_private(model, LEVEL_L3, tag, use, block);
}

// The same use again, or a load after a store, would change nothing.
static inline bool is_recent(struct cache_model *model, uint64_t line, enum line_use use)
{
	uint64_t *recent =
		&model->recent[group_number(&process.session->last_sample, line) & model->recent_mask];
	if (*recent == line + use || (use == LINE_LOADED && *recent == line + LINE_STORED))
		return true;
	*recent = line + use;
	return false;
}

void cache_model_access(struct cache_model *model, uint64_t line, uint64_t base, enum line_use use,
			uint32_t block)
{
	uint64_t address = align_down(line + base, LINE_BYTES);
	if (model->simulates_near) {
		access_near(model, address, use, block);
		if (!line_is_sampled(&process.session->last_sample, line))
			return;
	}
	if (!is_recent(model, address, use))
		access_last(model, address, use, block);
}
