#include "runtime/translation/blocks.h"

#include "runtime/base/base.h"
#include "runtime/process/code_files.h"
#include "runtime/process/process.h"
#include "runtime/recording/allocators.h"
#include "runtime/translation/code_cache.h"
#include "runtime/translation/code_map.h"
#include "runtime/translation/overwritten.h"

enum { BUCKETS = 1 << 19, PAGE_BUCKETS = 1 << 12, ID_MARGIN = 1024 };

static uint32_t buckets[BUCKETS], page_buckets[PAGE_BUCKETS];

// Translating a block follows decoding it, so the latest decoding is kept.
static struct decoded_block decoded;
static const struct block *decoded_for;

static uint32_t *bucket_for(uintptr_t pc)
{
	// Blocks seldom start within 16 bytes of each other, and neighbours share the table's lines and
	// pages. The high bits set apart generated functions that each start a page.
	return &buckets[((pc >> 4) + (pc >> 23)) % BUCKETS];
}

static uint32_t *page_bucket_for(uintptr_t address)
{
	return &page_buckets[address / PAGE_BYTES % PAGE_BUCKETS];
}

static struct block *block_at(const uint32_t *link)
{
	uint32_t offset = __atomic_load_n(link, __ATOMIC_ACQUIRE);
	return offset ? arena_object(offset) : NULL;
}

// The link to the newest block at `pc`, dropped or not. For a remainder, `end` must match too.
static uint32_t *find_link(uintptr_t pc, uintptr_t remainder_end)
{
	uint32_t *link = bucket_for(pc);
	for (struct block *block; (block = block_at(link)); link = &block->next_in_bucket)
		if (block->pc == pc &&
		    (block->is_remainder ? block_end(block) == remainder_end : !remainder_end))
			break;
	return link;
}

struct block *block_find(uintptr_t pc)
{
	for (struct block *block = block_at(bucket_for(pc)); block; block = block_at(&block->next_in_bucket))
		if (block->pc == pc && !block->is_remainder)
			return block->is_dropped ? NULL : block;
	return NULL;
}

static enum block_exit exit_of(enum flow flow)
{
	switch (flow) {
	case FLOW_JUMP:
		return BLOCK_JUMPS;
	case FLOW_BRANCH:
	case FLOW_SHORT_BRANCH:
		return BLOCK_BRANCHES;
	case FLOW_INDIRECT_JUMP:
		return BLOCK_SWITCHES;
	case FLOW_RETURN:
		return BLOCK_RETURNS;
	default:
		return BLOCK_GOES_ON;
	}
}

static bool does_work(const struct block *block, const struct block_work *work)
{
	return !memcmp(&process.data->blocks[block->id].work, work, sizeof(*work));
}

// Code that a JIT writes again usually does the same work. It keeps its record, so that records last.
static void assign_record(struct block *block, const struct block_work *work, const struct block *predecessor)
{
	uint16_t mapping = code_files_mapping_at(block->pc);
	if (predecessor && process.data->blocks[predecessor->id].mapping == mapping &&
	    predecessor->length == block->length && does_work(predecessor, work)) {
		block->id = predecessor->id;
		memcpy(block->counters, predecessor->counters, sizeof(block->counters));
		return;
	}
	block->id = process.record->block_count;
	process.data->blocks[block->id] =
		(struct block_record){.address = block->pc,
				      .work = *work,
				      .mapping = mapping,
				      .length = block->length,
				      .exit = block->length ? exit_of(block->flow) : BLOCK_COUNTS_UNITS,
				      .target_distance = block->target_distance};
	__atomic_store_n(&process.record->block_count, block->id + 1, __ATOMIC_RELEASE);
}

static void describe(struct block *block)
{
	block->pc = decoded.pc;
	block->length = decoded.length;
	block->instruction_count = decoded.instruction_count;
	block->flow = decoded.flow;
	block->checksum = decoded.checksum;
	decode_describe_block(block);
}

// Lets other threads find the block. It replaces the dropped block at `link`, if there is one.
static void publish(struct block *block, uint32_t *link)
{
	const struct block *predecessor = block_at(link);
	decoded_for = block;
	if (!block->is_in_page_bucket) {
		block->is_in_page_bucket = true;
		block->next_in_page = *page_bucket_for(block->pc);
		*page_bucket_for(block->pc) = arena_offset(block);
	}
	block->next_in_bucket = predecessor ? predecessor->next_in_bucket : 0;
	__atomic_store_n(link, arena_offset(block), __ATOMIC_RELEASE);
}

// Makes a block of the latest decoding, in place of the dropped one at `link`, if any.
static struct block *add_block(uint32_t *link, bool is_volatile, bool is_remainder)
{
	const struct block *predecessor = block_at(link);
	struct block *block = arena_allocate(sizeof(*block));
	block->is_volatile = is_volatile;
	block->is_remainder = is_remainder;
	block->was_rewritten = predecessor && predecessor->is_volatile;
	describe(block);
	assign_record(block, decoded.work, predecessor);
	process.data->blocks[block->id].instructions = decoded.instruction_count;
	process.data->blocks[block->id].pauses = block->pauses;
	if (decoded.unit_work && !is_remainder) {
		block->units = arena_allocate(sizeof(*block));
		block->units->pc = decoded.last_pc;
		assign_record(block->units, decoded.unit_work, predecessor ? predecessor->units : NULL);
	}
	publish(block, link);
	return block;
}

// Code that is often rewritten may have been at this address before, and its old block is then used again.
static struct block *add_volatile_block(uint32_t *link)
{
	struct block *block = overwritten_revive(decoded.pc, decoded.length, decoded.checksum);
	if (!block)
		return add_block(link, true, false);
	publish(block, link);
	return block;
}

static enum decode_status decode(uintptr_t pc, uintptr_t end, bool is_volatile)
{
	decoded_for = NULL;
	return decode_block(&decoded, pc, end, is_volatile);
}

struct block *block_get(uintptr_t pc, enum block_failure *failure)
{
	uint32_t *link = find_link(pc, 0);
	struct block *block = block_at(link);
	if (block && !block->is_dropped)
		return block;
	struct code_range range;
	enum decode_status status = DECODE_TRUNCATED;
	if (code_map_find_code(pc, &range))
		status = decode(pc, range.end, range.is_volatile);
	if (status == DECODE_OK)
		return range.is_volatile ? add_volatile_block(link) : add_block(link, false, false);
	*failure = status == DECODE_UNKNOWN ? BLOCK_UNKNOWN_INSTRUCTION : BLOCK_NOT_CODE;
	return NULL;
}

bool block_decode_again(const struct block *block)
{
	if (block->is_dropped)
		return false;
	if (block == decoded_for)
		return true;
	if (decode(block->pc, block_end(block), block->is_volatile) != DECODE_OK ||
	    decoded.length != block->length || decoded.flow != block->flow ||
	    decoded.checksum != block->checksum)
		return false;
	decoded_for = block;
	return true;
}

struct block *block_remainder(struct block *block, int offset)
{
	if (offset == 0)
		return block;
	uint32_t *link = find_link(block->pc + offset, block_end(block));
	struct block *remainder = block_at(link);
	bool is_known = remainder && !remainder->is_dropped;
	if (is_known && !block->is_volatile)
		return remainder;
	if (blocks_nearly_exhausted() || arena_nearly_full() || !block_decode_again(block) ||
	    decode(block->pc + offset, block_end(block), false) != DECODE_OK ||
	    decoded.length != block->length - offset)
		return NULL;
	if (is_known && does_work(remainder, decoded.work))
		return remainder;
	if (is_known)
		remainder->is_dropped = true;
	return add_block(link, false, true);
}

static uint32_t add_counter(struct counter_record record)
{
	uint32_t counter = MAX(process.record->counter_count, 1u);
	process.data->counters[counter] = record;
	__atomic_store_n(&process.record->counter_count, counter + 1, __ATOMIC_RELEASE);
	return counter;
}

uint32_t block_counter(struct block *block, enum version version)
{
	if (!block->counters[version])
		block->counters[version] = blocks_add_counters(&block, 1, version);
	return block->counters[version];
}

uint32_t blocks_add_counters(struct block *const steps[], int count, enum version version)
{
	struct counter_record record = {.version = version};
	uint32_t last = 0;
	for (int step = 0; step < count; step++) {
		record.block = steps[step]->id;
		record.includes_previous = step > 0;
		record.retired += steps[step]->instruction_count;
		last = add_counter(record);
	}
	return last + 1 - count;
}

uint32_t block_overhead_counter(const struct block *block)
{
	return add_counter(
		(struct counter_record){.block = block->id, .version = VERSION_TRACED, .is_overhead = true});
}

bool blocks_nearly_exhausted(void)
{
	return process.record->block_count > MAX_BLOCKS - ID_MARGIN ||
	       process.record->counter_count > MAX_COUNTERS - ID_MARGIN;
}

void block_add_dependent(struct block *block, struct fragment *superblock)
{
	if (block->dependents && block->dependents->fragment == superblock)
		return;
	struct fragment_list *node = arena_allocate(sizeof(*node));
	*node = (struct fragment_list){superblock, block->dependents};
	block->dependents = node;
}

static void block_drop(struct block *block)
{
	block->is_dropped = true;
	memset(block->excerpt_codes, 0, sizeof(block->excerpt_codes));
	for (int version = 0; version < VERSION_COUNT; version++)
		if (block->fragments[version])
			fragment_retire(block->fragments[version]);
	for (const struct fragment_list *node = block->dependents; node; node = node->next)
		fragment_retire(node->fragment);
	block->dependents = NULL;
}

void blocks_drop_changed(struct block *const blocks[], int count)
{
	decoded_for = NULL;
	for (int i = 0; i < count; i++) {
		if (blocks[i]->is_dropped || block_decode_again(blocks[i]))
			continue;
		if (blocks[i]->is_volatile)
			overwritten_keep(blocks[i]);
		block_drop(blocks[i]);
	}
}

static bool is_step_of(const struct fragment *fragment, const struct block *block)
{
	for (int step = 0; step < fragment->step_count; step++)
		if (fragment->steps[step] == block)
			return true;
	return false;
}

static void end_blocks_in_page(uintptr_t page, const struct fragment *loop)
{
	uintptr_t head = loop->steps[0]->pc;
	for (struct block *block = block_at(page_bucket_for(page)); block;
	     block = block_at(&block->next_in_page)) {
		if (block->pc >= head || block_end(block) <= head || block->is_dropped ||
		    block->is_volatile || block->is_remainder || is_step_of(loop, block))
			continue;
		if (decode(block->pc, head, false) != DECODE_OK || block->pc + decoded.length != head)
			continue;
		block_drop(block);
		add_block(find_link(block->pc, 0), false, false);
	}
}

void blocks_end_at_loop(const struct fragment *loop)
{
	end_blocks_in_page(loop->steps[0]->pc, loop);
	end_blocks_in_page(loop->steps[0]->pc - PAGE_BYTES, loop);
}

static void drop_from_page_bucket(uint32_t *link, uintptr_t start, uintptr_t end)
{
	for (struct block *block; (block = block_at(link));) {
		if (block->pc < end && block_end(block) > start)
			block_drop(block);
		block->is_in_page_bucket = !block->is_dropped;
		if (block->is_dropped)
			*link = block->next_in_page;
		else
			link = &block->next_in_page;
	}
}

void blocks_drop_at(uintptr_t pc)
{
	struct block *block = block_find(pc);
	if (block)
		block_drop(block);
}

void blocks_drop_range(uintptr_t start, uintptr_t end)
{
	allocators_forget_range(start, end);
	call_sites_forget_range(start, end);
	// A block that starts on the page before may reach in.
	uintptr_t pages = MIN((end - start) / PAGE_BYTES + 1, (uintptr_t)PAGE_BUCKETS);
	for (uintptr_t page = 0; page < pages; page++)
		drop_from_page_bucket(page_bucket_for(start + (page - 1) * PAGE_BYTES), start, end);
}
