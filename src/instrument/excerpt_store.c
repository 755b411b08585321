#include "instrument/excerpt_store.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// Reading smaps walks the process's page tables, so it may take only 1 / this of the time.
enum { SMAPS_COST_DIVISOR = 100 };

struct excerpt_process {
	uint32_t number; // 0 until it has an excerpt
	struct huge_pages pages;
	double next_reading;
};

static void read_page_sizes(struct excerpt_process *process, int pid)
{
	double start = monotonic_seconds();
	if (start < process->next_reading || pid <= 0)
		return;
	struct smaps smaps = smaps_read(pid);
	huge_pages_find(&process->pages, smaps);
	free(smaps.items);
	process->next_reading = start + SMAPS_COST_DIVISOR * (monotonic_seconds() - start);
}

static void release_excerpt(struct stored_excerpt *stored)
{
	free(stored->words);
	free(stored->code);
	free(stored->places);
}

// Reservoir sampling. Returns NULL for an excerpt that is not to be kept.
static struct stored_excerpt *make_room(struct excerpt_store *store, size_t most)
{
	if (++store->seen <= most) {
		store->items = xgrow(store->items, store->count, sizeof(*store->items));
		return &store->items[store->count++];
	}
	size_t place = (size_t)nrand48(store->random) % store->seen;
	if (place >= store->count)
		return NULL;
	release_excerpt(&store->items[place]);
	return &store->items[place];
}

static void *copy_of(const void *bytes, size_t size)
{
	return memcpy(xcalloc(size + 1, 1), bytes, size);
}

static void take(struct excerpt_store *store, const struct session *session, int index)
{
	struct excerpt_header header = session->excerpt_headers[index];
	if (header.process >= MAX_PROCESSES || header.word_count > EXCERPT_WORDS ||
	    header.code_bytes > EXCERPT_CODE_BYTES || header.instructions > 2 * EXCERPT_INSTRUCTIONS)
		return;
	struct stored_excerpt *stored = make_room(store, session->excerpt_effort.most_kept);
	if (!stored)
		return;
	if (!store->processes)
		store->processes = xcalloc(MAX_PROCESSES, sizeof(*store->processes));
	struct excerpt_process *process = &store->processes[header.process];
	if (!process->number)
		process->number = ++store->process_count;
	if (session->processes[header.process].state == SLOT_LIVE)
		read_page_sizes(process, session->processes[header.process].pid);
	const struct excerpt_slot *slot = &session->excerpt_slots[index];
	*stored = (struct stored_excerpt){.header = header,
					  .process_number = process->number,
					  .pages = process->pages,
					  .words = copy_of(slot->words, header.word_count * sizeof(uint64_t)),
					  .code = copy_of(slot->code, header.code_bytes)};
}

// The process is cleared first, since the next user of the slot writes its own only after it has claimed the
// slot.
static void free_slot(struct excerpt_header *header)
{
	header->process = 0;
	__atomic_store_n(&header->state, EXCERPT_FREE, __ATOMIC_RELEASE);
}

void excerpt_store_collect(struct excerpt_store *store, const struct session_file *file)
{
	for (int index = 0; index < EXCERPT_SLOTS; index++) {
		struct excerpt_header *header = &file->session->excerpt_headers[index];
		if (__atomic_load_n(&header->state, __ATOMIC_ACQUIRE) != EXCERPT_FULL)
			continue;
		take(store, file->session, index);
		free_slot(header);
	}
}

const struct excerpt_block *stored_excerpt_block(const struct stored_excerpt *stored, uint64_t offset)
{
	uint32_t size = stored->header.code_bytes;
	if (offset % _Alignof(struct excerpt_block) || offset >= size ||
	    size - offset < sizeof(struct excerpt_block))
		return NULL;
	const struct excerpt_block *block = (const struct excerpt_block *)(stored->code + offset);
	return excerpt_block_bytes(block->instruction_count) <= size - offset ? block : NULL;
}

static void place_blocks(struct stored_excerpt *stored, const struct code_place places[], size_t block_count)
{
	free(stored->places);
	stored->places = NULL;
	stored->place_count = 0;
	const struct excerpt_block *block;
	for (uint32_t offset = 0; (block = stored_excerpt_block(stored, offset));
	     offset += excerpt_block_bytes(block->instruction_count)) {
		stored->places = xgrow(stored->places, stored->place_count, sizeof(*stored->places));
		stored->places[stored->place_count++] = (struct excerpt_place){
			offset, places[block->id < block_count ? block->id : NO_BLOCK]};
	}
}

static const struct process_arrays *keep_arrays(struct excerpt_store *store,
						const struct process_arrays *arrays)
{
	store->arrays = xgrow(store->arrays, store->array_count, sizeof(struct process_arrays *));
	return store->arrays[store->array_count++] = copy_of(arrays, sizeof(*arrays));
}

void excerpt_store_place(struct excerpt_store *store, const struct session_file *file, uint32_t slot,
			 const struct code_place places[], size_t block_count, struct process_arrays arrays)
{
	excerpt_store_collect(store, file);
	const struct process_arrays *kept = NULL;
	for (struct stored_excerpt *stored = store->items; stored < store->items + store->count; stored++) {
		if (stored->process_number != store->processes[slot].number)
			continue;
		place_blocks(stored, places, block_count);
		stored->arrays = kept = kept ? kept : keep_arrays(store, &arrays);
	}
	if (!kept)
		process_arrays_release(&arrays);
}

// A process that was killed may have left an excerpt open.
void excerpt_store_end_process(struct excerpt_store *store, const struct session_file *file, uint32_t slot)
{
	struct excerpt_header *headers = file->session->excerpt_headers;
	for (struct excerpt_header *header = headers; header < headers + EXCERPT_SLOTS; header++)
		if (header->state == EXCERPT_OPEN && header->process == slot)
			free_slot(header);
	if (store->processes)
		store->processes[slot] = (struct excerpt_process){0};
}

void excerpt_store_release(struct excerpt_store *store)
{
	for (size_t i = 0; i < store->count; i++)
		release_excerpt(&store->items[i]);
	for (size_t i = 0; i < store->array_count; i++) {
		process_arrays_release(store->arrays[i]);
		free(store->arrays[i]);
	}
	free(store->arrays);
	free(store->items);
	free(store->processes);
	*store = (struct excerpt_store){0};
}
