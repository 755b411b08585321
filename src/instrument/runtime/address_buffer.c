#include "instrument/runtime/address_buffer.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"
#include "instrument/runtime/windows.h"
#include "instrument/runtime/x86/zydis_library.h"

enum { LINE_SHIFT = 6, FEW_ENTRIES = 256, COUNT_STRIDE = 13, LONG_STRING_BYTES = 2048 };
// L1 and L2 warm up quickly, so they are simulated only for a part of each window.
enum { NEAR_BATCHES = 128, NEAR_PERIOD = 2048 };

void address_buffer_reset(struct thread *thread)
{
	thread->cpu.cursor = -(int64_t)(BUFFER_ENTRIES * sizeof(struct entry));
}

void address_buffer_locate(struct thread *thread)
{
	unsigned cpu = 0;
	if (process.session->last_cache_count > 1 && sys(SYS_getcpu, &cpu) == 0)
		thread->buffer.last_cache = process.session->last_cache_of_cpu[cpu % MAX_CPUS];
}

static void publish_block(struct address_buffer *buffer, int slot)
{
	struct line_counts *pending = &buffer->pending[slot];
	uint64_t lines = 0;
	for (const uint64_t *field = pending->l2; field < (const uint64_t *)(pending + 1); field++)
		lines += *field;
	// Most blocks run a few times and miss nothing. Their counters say enough.
	struct block_statistics *statistics = lines || pending->entries >= FEW_ENTRIES
						      ? process_statistics(buffer->pending_ids[slot])
						      : NULL;
	if (statistics) {
		pending->entries = MAX(pending->entries, 1u);
		pending->near_entries = buffer->is_near ? pending->entries : 0;
		pending->settled_entries = buffer->model.stage == STAGE_SETTLED ? pending->entries : 0;
		statistics_add(statistics, buffer->model.window, pending, process.session->window_weights);
		region_counts_add_lines(buffer->pending_ids[slot], buffer->model.window, pending);
	}
	*pending = (struct line_counts){0};
	buffer->pending_ids[slot] = NO_BLOCK;
}

static void publish_all(struct address_buffer *buffer)
{
	for (int slot = 0; buffer->has_pending && slot < PENDING_BLOCKS; slot++)
		if (buffer->pending_ids[slot] != NO_BLOCK)
			publish_block(buffer, slot);
	buffer->has_pending = false;
}

static struct line_counts *pending_for(struct address_buffer *buffer, const struct entry *entry)
{
	uint32_t id = entry->site >> SITE_BLOCK_SHIFT, slot = id % PENDING_BLOCKS;
	if (buffer->pending_ids[slot] != id && buffer->pending_ids[slot] != NO_BLOCK)
		publish_block(buffer, (int)slot);
	buffer->pending_ids[slot] = id;
	return &buffer->pending[slot];
}

// Counting every entry would double the cost of a batch. The start moves on, so that no loop falls into step.
static void count_entries(struct address_buffer *buffer, const struct entry *end)
{
	for (const struct entry *entry = buffer->entries + buffer->batches % COUNT_STRIDE; entry < end;
	     entry += COUNT_STRIDE)
		if (!(entry->site & SITE_REPEATS))
			pending_for(buffer, entry)->entries += COUNT_STRIDE;
}

// One of the two models, and which lines it sees.
struct sieve {
	int group_shift;
	uint64_t multiplier;
	bool is_near;
};

// The multiplier is the fraction of the square root of 2, so that any stride meets the simulated lines at an
// even rate. It applies to the group's number.
static struct sieve sieve_for(struct cache_geometry geometry, bool is_near)
{
	int group_shift = (int)geometry.shift + LINE_SHIFT;
	return (struct sieve){group_shift, 0x6a09e667f3bcc909ul >> group_shift, is_near};
}

static inline bool covers_simulated_line(struct sieve sieve, uint64_t group_start, uint64_t address,
					 uint64_t bytes)
{
	uint64_t last_byte = group_start * sieve.multiplier >> (64 - sieve.group_shift) | (LINE_BYTES - 1);
	return group_start + last_byte - address < bytes + (LINE_BYTES - 1);
}

static enum line_use use_of(const struct entry *entry, uint64_t bytes)
{
	if (entry->site & SITE_NONTEMPORAL)
		return LINE_BYPASSED;
	if (entry->site & SITE_STORE)
		return bytes >= LONG_STRING_BYTES ? LINE_OVERWRITTEN : LINE_STORED;
	return LINE_LOADED;
}

static __attribute__((noinline)) void simulate(struct address_buffer *buffer, const struct sieve *sieve,
					       const struct entry *entry)
{
	struct line_counts *counts = pending_for(buffer, entry);
	uint64_t address = entry->address + (entry->site & SITE_IN_TLS ? read_fs_base() : 0);
	uint64_t bytes = entry->site % MAX_ENTRY_BYTES + 1;
	if (entry->site & SITE_REPEATS) {
		bytes *= entry->repeats;
		counts->entries += sieve->is_near ? 0 : entry->repeats;
	}
	uint64_t last_group = (address + bytes - 1) >> sieve->group_shift;
	for (uint64_t group = address >> sieve->group_shift; bytes && group <= last_group; group++)
		if (covers_simulated_line(*sieve, group << sieve->group_shift, address, bytes))
			(sieve->is_near ? cache_model_access_near : cache_model_access_last)(
				&buffer->model, group, use_of(entry, bytes), counts);
}

// Most of tracing's cost is in this loop, and nearly every entry covers no simulated line.
static void sift(struct address_buffer *buffer, const struct entry *end, const struct sieve sieve)
{
	const uint64_t group_mask = ~0ul << sieve.group_shift;
	const struct sieve shared = sieve; // taking its address would keep `sieve` out of registers
	for (const struct entry *entry = buffer->entries; entry < end; entry++) {
		uint64_t address = entry->address, group_start = address & group_mask,
			 extent = entry->site % MAX_ENTRY_BYTES;
		bool needs_look = covers_simulated_line(sieve, group_start, address, extent + 1) ||
				  ((address + extent) & group_mask) != group_start ||
				  (entry->site & (SITE_REPEATS | SITE_IN_TLS));
		if (__builtin_expect(needs_look, 0))
			simulate(buffer, &shared, entry);
	}
}

static void begin_batch(struct address_buffer *buffer)
{
	const struct session *session = process.session;
	struct cache_model *model = &buffer->model;
	uint64_t window = window_number();
	buffer->batches = window == model->window ? buffer->batches + 1 : 0;
	enum stage stage = window_stage(buffer->last_cache);
	bool is_near = session->trace_everything || buffer->batches % NEAR_PERIOD < NEAR_BATCHES;
	if (window != model->window || stage != model->stage || is_near != buffer->is_near)
		publish_all(buffer);
	buffer->is_near = is_near;
	buffer->has_pending = true;
	model->window = window;
	model->stage = stage;
	model->trusted_age = session->window.trusted_age;
	model->salt = process.address_space * 0x9e3779b97f4a7c15ul;
	model->last = process.last_caches + buffer->last_cache * last_cache_lines(session);
	model->touched = model->missed = model->doubted = model->recaptured = 0;
}

void address_buffer_drain(struct thread *thread)
{
	region_counts_split_buffer(thread);
	struct address_buffer *buffer = &thread->buffer;
	const struct entry *end =
		buffer->entries + BUFFER_ENTRIES + thread->cpu.cursor / (int64_t)sizeof(struct entry);
	if (end == buffer->entries)
		return;
	uint64_t start = read_cycles();
	begin_batch(buffer);
	count_entries(buffer, end);
	sift(buffer, end, sieve_for(process.session->last, false));
	uint64_t last_cache_cycles = read_cycles() - start;
	if (buffer->is_near)
		sift(buffer, end, sieve_for(process.session->l1, true));
	address_buffer_reset(thread);
	uint64_t cycles = read_cycles() - start;
	thread->sampler.simulating_cycles += cycles;
	window_add_batch(thread, last_cache_cycles, cycles - last_cache_cycles);
}

void address_buffer_finish(struct thread *thread)
{
	address_buffer_drain(thread);
	publish_all(&thread->buffer);
}
