#include "instrument/runtime/address_buffer.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"
#include "instrument/runtime/windows.h"
#include "instrument/runtime/x86/zydis_library.h"

enum { LINE_SHIFT = 6, FEW_ENTRIES = 256, LONG_STRING_BYTES = 2048 };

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

static uint64_t publish_lines(struct line_counts *to, struct line_counts *from)
{
	uint64_t dram_lines = 0;
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		atomic_add(&to->l2[direction], from->l2[direction]);
		atomic_add(&to->l3[direction], from->l3[direction]);
		for (int evidence = 0; evidence < EVIDENCE_COUNT; evidence++) {
			atomic_add(&to->dram[evidence][direction], from->dram[evidence][direction]);
			dram_lines += from->dram[evidence][direction];
		}
	}
	return dram_lines;
}

static void publish_block(struct address_buffer *buffer, int slot)
{
	struct pending_block *pending = &buffer->pending[slot];
	// Most blocks run a few times and miss nothing. Their counters say enough.
	bool matters = pending->has_lines || pending->entries >= (buffer->model.is_warm ? 1 : FEW_ENTRIES);
	struct block_statistics *statistics = matters ? process_statistics(pending->id) : NULL;
	if (statistics) {
		int replicate = (int)(buffer->model.window % REPLICATES);
		atomic_add(&statistics->replicates[replicate].entries, pending->entries);
		atomic_add(&statistics->warm_entries, buffer->model.is_warm ? pending->entries : 0);
		if (pending->has_lines)
			atomic_add(&statistics->replicates[replicate].dram_lines,
				   publish_lines(&statistics->lines, &buffer->pending_lines[slot]));
	}
	if (pending->has_lines)
		buffer->pending_lines[slot] = (struct line_counts){0};
	*pending = (struct pending_block){0};
}

static void publish_all(struct address_buffer *buffer)
{
	if (!buffer->has_pending)
		return;
	for (int slot = 0; slot < PENDING_BLOCKS; slot++)
		if (buffer->pending[slot].id)
			publish_block(buffer, slot);
	buffer->has_pending = false;
}

static bool covers_sampled_line(uint64_t address, uint64_t bytes, uint64_t group, int sample_shift)
{
	uint64_t line = (group << sample_shift | sampled_line_in_group(group, sample_shift)) << LINE_SHIFT;
	return line + (LINE_BYTES - 1) - address < bytes + (LINE_BYTES - 1);
}

static __attribute__((noinline)) void simulate(struct address_buffer *buffer, const struct entry *entry)
{
	int sample_shift = (int)process.session->sample_shift, group_shift = sample_shift + LINE_SHIFT;
	int slot = (int)(entry->site >> SITE_BLOCK_SHIFT) % PENDING_BLOCKS;
	uint64_t address = entry->address + (entry->site & SITE_IN_TLS ? read_fs_base() : 0);
	uint64_t bytes = entry->site % MAX_ENTRY_BYTES + 1;
	if (entry->site & SITE_REPEATS) {
		bytes *= entry->repeats;
		buffer->pending[slot].entries += entry->repeats - 1ul;
	}
	enum line_use use = !(entry->site & SITE_STORE)  ? LINE_LOADED
			    : bytes >= LONG_STRING_BYTES ? LINE_OVERWRITTEN
							 : LINE_STORED;
	for (uint64_t group = address >> group_shift; bytes && group <= (address + bytes - 1) >> group_shift;
	     group++) {
		if (!covers_sampled_line(address, bytes, group, sample_shift))
			continue;
		buffer->pending[slot].has_lines = true;
		if (entry->site & SITE_NONTEMPORAL)
			cache_model_evict(&buffer->model, group);
		else
			cache_model_access(&buffer->model, group, use, &buffer->pending_lines[slot]);
	}
}

// Nearly all of tracing's cost is in this loop, and nearly every entry covers no simulated line.
static inline __attribute__((always_inline)) void filter(struct address_buffer *buffer,
							 const struct entry *end, const int sample_shift)
{
	const int group_shift = sample_shift + LINE_SHIFT;
	for (const struct entry *entry = buffer->entries; entry < end; entry++) {
		uint32_t site = entry->site, id = site >> SITE_BLOCK_SHIFT;
		struct pending_block *pending = &buffer->pending[id % PENDING_BLOCKS];
		if (__builtin_expect(pending->id != id, 0)) {
			publish_block(buffer, (int)(id % PENDING_BLOCKS));
			pending->id = id;
		}
		pending->entries++;
		uint64_t address = entry->address, bytes = site % MAX_ENTRY_BYTES + 1,
			 group = address >> group_shift;
		if (__builtin_expect(covers_sampled_line(address, bytes, group, sample_shift) ||
					     (address + bytes - 1) >> group_shift != group ||
					     (site & (SITE_REPEATS | SITE_IN_TLS)),
				     0))
			simulate(buffer, entry);
	}
}

static void begin_batch(struct address_buffer *buffer)
{
	const struct session *session = process.session;
	struct cache_model *model = &buffer->model;
	uint64_t window = window_number();
	bool is_warm = window_is_warm(buffer->last_cache);
	if (window != model->window || is_warm != model->is_warm)
		publish_all(buffer);
	model->window = window;
	model->is_warm = is_warm;
	model->trusted_age = session->window.trusted_age;
	model->salt = process.address_space * 0x9e3779b97f4a7c15ul;
	model->last = process.last_caches + buffer->last_cache * last_cache_lines(session);
	model->touched = model->missed = model->recaptured = 0;
	buffer->has_pending = true;
}

void address_buffer_drain(struct thread *thread)
{
	struct address_buffer *buffer = &thread->buffer;
	const struct entry *end =
		buffer->entries + BUFFER_ENTRIES + thread->cpu.cursor / (int64_t)sizeof(struct entry);
	if (end == buffer->entries)
		return;
	uint64_t start = read_cycles();
	begin_batch(buffer);
	if (process.session->sample_shift == SAMPLE_SHIFT)
		filter(buffer, end, SAMPLE_SHIFT);
	else
		filter(buffer, end, (int)process.session->sample_shift);
	address_buffer_reset(thread);
	uint64_t cycles = read_cycles() - start;
	thread->sampler.simulating_cycles += cycles;
	window_add_batch(thread, cycles);
}

void address_buffer_finish(struct thread *thread)
{
	address_buffer_drain(thread);
	publish_all(&thread->buffer);
}
