#include "instrument/runtime/region_counts.h"

#include <sys/mman.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/blocks.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"

enum { BUCKETS = 1 << 17 };

// Finds the entries of one of the process's lists. Each begins with a struct region_key; 0 is unused.
struct index {
	size_t entry_bytes;
	uint32_t capacity;
	uint32_t *buckets;
};

static uint32_t count_buckets[BUCKETS], statistics_buckets[BUCKETS];
static const struct index count_index = {sizeof(struct region_count), MAX_REGION_COUNTS, count_buckets};
static const struct index statistics_index = {sizeof(struct region_statistics), MAX_REGION_STATISTICS,
					      statistics_buckets};
static bool are_kept;

static void report_lack_of_room(uint16_t region)
{
	region_report(&process.session->regions.regions[region], REGION_OUT_OF_ROOM);
}

// The loser of a race wastes one entry, which stays empty.
static inline void *find_entry(const struct index *index, void *entries, uint32_t *used, uint16_t region,
			       uint32_t item)
{
	uint32_t *bucket = &index->buckets[(item + region * 0x9e3779b9u) % BUCKETS];
	for (;;) {
		uint32_t first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
		struct region_key *key;
		for (uint32_t at = first; at; at = key->next) {
			key = (struct region_key *)((char *)entries + at * index->entry_bytes);
			if (key->region == region && key->item == item)
				return key;
		}
		if (*used >= index->capacity - MAX_THREADS) {
			report_lack_of_room(region);
			return NULL;
		}
		uint32_t added = __atomic_add_fetch(used, 1, __ATOMIC_RELAXED);
		key = (struct region_key *)((char *)entries + added * index->entry_bytes);
		*key = (struct region_key){.region = region, .item = item, .next = first};
		if (__sync_bool_compare_and_swap(bucket, first, added))
			return key;
	}
}

static struct block_statistics *region_statistics(uint16_t region, uint32_t block_id)
{
	struct process_regions *data = &process.data->regions;
	struct region_statistics *entry =
		find_entry(&statistics_index, data->statistics, &process.record->region_statistics_used,
			   region, block_id);
	return entry ? &entry->statistics : NULL;
}

static void credit(const struct region_set *set, uint32_t counter, int64_t gain)
{
	for (int i = 0; i < set->count; i++) {
		struct region_count *entry =
			find_entry(&count_index, process.data->regions.counts,
				   &process.record->region_counts_used, set->ids[i], counter);
		if (entry)
			__atomic_add_fetch(&entry->count, gain, __ATOMIC_RELAXED);
	}
}

static void settle_counters(struct thread *thread, uint32_t first)
{
	struct region_counts *counts = &thread->region_counts;
	for (uint32_t counter = first; counter < first + COUNTERS_PER_FLAG; counter++) {
		int64_t value = __atomic_load_n(&thread_counters(thread)[counter], __ATOMIC_RELAXED);
		if (value == counts->settled[counter])
			continue;
		credit(&counts->current, counter, value - counts->settled[counter]);
		counts->settled[counter] = value;
	}
}

static uint32_t flags_in_use(void)
{
	return align_up(process.record->counter_count, COUNTERS_PER_FLAG) / COUNTERS_PER_FLAG;
}

// A flag is set after its counter is bumped, and cleared before that is read, so no gain goes unseen.
static void settle(struct thread *thread)
{
	struct region_counts *counts = &thread->region_counts;
	if (!counts->settled)
		counts->settled = reserve_memory(THREAD_COUNTER_BYTES, PROT_READ | PROT_WRITE);
	if (!counts->settled) {
		for (int i = 0; i < counts->current.count; i++)
			report_lack_of_room(counts->current.ids[i]);
		return;
	}
	for (uint32_t flag = 0, end = flags_in_use(); flag < end; flag += sizeof(uint64_t)) {
		uint64_t *word = (uint64_t *)&counts->flags[flag];
		if (__builtin_expect(!*word, 1))
			continue;
		for (uint64_t set = __atomic_exchange_n(word, 0, __ATOMIC_SEQ_CST); set; set &= set - 1)
			settle_counters(thread, (flag + __builtin_ctzl(set) / 8) * COUNTERS_PER_FLAG);
	}
}

static void lock(struct region_counts *counts)
{
	enum { SPINS_BEFORE_YIELDING = 200 };
	for (int tries = 0; __atomic_exchange_n(&counts->lock, 1, __ATOMIC_ACQUIRE); tries++) {
		if (tries < SPINS_BEFORE_YIELDING)
			__builtin_ia32_pause();
		else
			sys(SYS_sched_yield);
	}
}

static void unlock(struct region_counts *counts)
{
	__atomic_store_n(&counts->lock, 0, __ATOMIC_RELEASE);
}

void region_counts_start(void)
{
	if (region_counts_are_kept())
		return;
	runtime_lock();
	if (!are_kept) {
		blocks_drop_range(0, INTPTR_MAX);
		for (struct thread *thread = thread_first(); thread; thread = thread->next)
			memset(thread->region_counts.flags, 1, flags_in_use());
		__atomic_store_n(&are_kept, true, __ATOMIC_RELEASE);
	}
	runtime_unlock();
}

bool region_counts_are_kept(void)
{
	return __atomic_load_n(&are_kept, __ATOMIC_ACQUIRE);
}

void region_counts_forked(struct thread *thread)
{
	struct region_counts *counts = &thread->region_counts;
	if (!are_kept)
		return;
	memset(count_buckets, 0, sizeof(count_buckets));
	memset(statistics_buckets, 0, sizeof(statistics_buckets));
	if (counts->settled)
		sys(SYS_madvise, counts->settled, THREAD_COUNTER_BYTES, MADV_DONTNEED);
	counts->lock = counts->current.count = counts->buffered.count = 0;
}

void region_counts_settle(struct thread *thread)
{
	if (!thread->region_counts.current.count)
		return;
	lock(&thread->region_counts);
	settle(thread);
	unlock(&thread->region_counts);
}

struct region_set *region_counts_begin_switch(struct thread *thread)
{
	struct region_counts *counts = &thread->region_counts;
	lock(counts);
	settle(thread);
	if (!counts->has_switched)
		counts->switch_cursor = thread->cpu.cursor;
	counts->has_switched = true;
	counts->current.count = 0;
	return &counts->current;
}

void region_counts_end_switch(struct thread *thread)
{
	unlock(&thread->region_counts);
}

static struct region_set current_set(struct thread *thread)
{
	lock(&thread->region_counts);
	struct region_set set = thread->region_counts.current;
	unlock(&thread->region_counts);
	return set;
}

void region_counts_add_time(struct thread *thread, const uint64_t cpu_ns[ACTIVITY_COUNT])
{
	if (!are_kept)
		return;
	struct region_set set = current_set(thread);
	for (int i = 0; i < set.count; i++)
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			atomic_add(&process.data->regions.usage[set.ids[i]].cpu_ns[activity],
				   cpu_ns[activity]);
	process.record->regions_active_at = session_now();
}

void region_counts_add_sample(struct thread *thread, uint32_t block_id, enum version version, uint64_t ns)
{
	if (!are_kept || !ns)
		return;
	struct region_set set = current_set(thread);
	for (int i = 0; i < set.count; i++) {
		struct block_statistics *statistics = region_statistics(set.ids[i], block_id);
		if (statistics)
			atomic_add(&statistics->sampled_ns[version], ns);
	}
}

bool region_counts_lack_trace(struct thread *thread, const struct block *block, uint64_t hot_ns)
{
	if (!are_kept || !block || !process.data->blocks[block->id].entries)
		return false;
	struct region_set set = current_set(thread);
	for (int i = 0; i < set.count; i++) {
		const struct block_statistics *statistics = region_statistics(set.ids[i], block->id);
		if (statistics && statistics->sampled_ns[VERSION_FAST] >= hot_ns &&
		    !block_was_traced(statistics))
			return true;
	}
	return false;
}

void region_counts_add_lines(uint32_t block_id, uint64_t window, const struct line_counts *lines)
{
	const struct region_set *set = &current_thread()->region_counts.buffered;
	for (int i = 0; i < set->count; i++) {
		struct block_statistics *statistics = region_statistics(set->ids[i], block_id);
		if (statistics)
			statistics_add(statistics, window, lines, process.session->window_weights);
	}
}

void region_counts_split_buffer(struct thread *thread)
{
	struct region_counts *counts = &thread->region_counts;
	// Finishing the first part comes back here.
	if (!counts->has_switched || counts->is_splitting)
		return;
	lock(counts);
	struct region_set next = counts->current;
	// The other thread may have read the cursor just before the last drain.
	int64_t end = thread->cpu.cursor, split = MIN(counts->switch_cursor, end);
	counts->has_switched = false;
	unlock(counts);

	counts->is_splitting = true;
	thread->cpu.cursor = split;
	address_buffer_finish(thread);
	memmove(thread->buffer.entries, (char *)(thread->buffer.entries + BUFFER_ENTRIES) + split,
		end - split);
	thread->cpu.cursor += end - split;
	counts->buffered = next;
	counts->is_splitting = false;
}
