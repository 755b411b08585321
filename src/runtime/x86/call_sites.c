#include "runtime/x86/call_sites.h"

#include "runtime/base/base.h"
#include "runtime/base/peek.h"
#include "runtime/process/code_files.h"
#include "runtime/process/process.h"
#include "runtime/recording/python.h"
#include "runtime/translation/blocks.h"
#include "runtime/translation/code_map.h"

enum { BUCKETS = 1 << 15, MAX_SITES = 1 << 17, LONGEST_CALL = 7 };
enum { CALL_DIRECT = 0xe8, INDIRECT = 0xff, CALL_BY_RIP = 0x15, JUMP_BY_RIP_BYTES = 6 };

// Sites are arena objects, so that a thread may go on using one that is forgotten.
static uint32_t buckets[BUCKETS], site_count;
static uintptr_t lowest = UINTPTR_MAX, highest;

static uint32_t *bucket_for(uintptr_t address)
{
	return &buckets[(address ^ address >> 13) % BUCKETS];
}

static const struct unwind_site *find(uintptr_t address)
{
	for (uint32_t link = __atomic_load_n(bucket_for(address), __ATOMIC_ACQUIRE); link;) {
		const struct unwind_site *site = arena_object(link);
		if (site->address == address)
			return site;
		link = site->next;
	}
	return NULL;
}

// `bytes` has the opcode, the ModRM byte and the one after it. Returns 0 for any other instruction.
static int indirect_call_length(const uint8_t *bytes)
{
	enum { CALL = 2, WITH_SIB = 4, NO_BASE = 5, REGISTER_MODE = 3 };
	int mode = bytes[1] >> 6, rm = bytes[1] & 7;
	if (bytes[0] != INDIRECT || (bytes[1] >> 3 & 7) != CALL)
		return 0;
	if (mode == REGISTER_MODE)
		return 2;
	int base = rm == WITH_SIB ? bytes[2] & 7 : rm;
	return 2 + (rm == WITH_SIB) + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

// The target of the instruction that ends at `end` with a 32-bit displacement.
static uintptr_t displaced(uintptr_t end)
{
	int32_t displacement = 0;
	peek(&displacement, end - sizeof(displacement), sizeof(displacement));
	return end + displacement;
}

static bool has_bytes(uintptr_t address, const char *bytes)
{
	return peek_is_readable(address, strlen(bytes)) &&
	       memcmp((const void *)address, bytes, strlen(bytes)) == 0;
}

static bool is_jump_by_rip(uintptr_t address)
{
	return has_bytes(address, "\xff\x25");
}

// A library's function is called through a stub that jumps through a pointer.
static uintptr_t past_stub(uintptr_t target)
{
	static const char endbr64[] = "\xf3\x0f\x1e\xfa", bnd[] = "\xf2";
	uintptr_t jump = target + (has_bytes(target, endbr64) ? strlen(endbr64) : 0);
	jump += has_bytes(jump, bnd);
	return is_jump_by_rip(jump) ? peek_word(displaced(jump + JUMP_BY_RIP_BYTES)) : target;
}

// Sets `callee` to 0 where the call does not name it.
static bool find_call_before(uintptr_t address, uintptr_t *callee)
{
	uint8_t bytes[LONGEST_CALL + 1] = {0}, *end = bytes + LONGEST_CALL;
	struct code_range range;
	peek(bytes, address - LONGEST_CALL, LONGEST_CALL);
	*callee = 0;
	if (end[-5] == CALL_DIRECT && code_map_find_code(displaced(address), &range))
		*callee = past_stub(displaced(address));
	else if (end[-6] == INDIRECT && end[-5] == CALL_BY_RIP)
		*callee = peek_word(displaced(address));
	for (int length = 2; length <= LONGEST_CALL; length++)
		if (indirect_call_length(end - length) == length)
			return true;
	return *callee;
}

// Follows the blocks that have run, as far as a wrapper has any. Other indirect jumps are a `switch`'s.
static bool jumps_away(uintptr_t function)
{
	enum { MOST_BLOCKS = 32 };
	uintptr_t starts[MOST_BLOCKS + 2] = {function};
	for (int next = 0, count = 1; next < count && count <= MOST_BLOCKS; next++) {
		const struct block *block = block_find(starts[next]);
		if (!block || block->flow == FLOW_RETURN)
			continue;
		bool is_direct = block->flow == FLOW_JUMP || block->flow == FLOW_BRANCH;
		if ((block->flow == FLOW_INDIRECT_JUMP &&
		     is_jump_by_rip(block_end(block) - JUMP_BY_RIP_BYTES)) ||
		    (block->flow == FLOW_JUMP && block_target(block) - function > PAGE_BYTES))
			return true;
		if (is_direct && block->target_distance > 0)
			starts[count++] = block_target(block);
		if (block->flow != FLOW_JUMP)
			starts[count++] = block_end(block);
	}
	return false;
}

static uint32_t add_call_before(uintptr_t address)
{
	uintptr_t callee;
	uint32_t number = process.record->call_count + 1;
	if (number == MAX_CALLS || !find_call_before(address, &callee))
		return NO_CALL;
	process.data->calls[number] = (struct call_record){.address = address - 1,
							   .callee = callee,
							   .mapping = code_files_mapping_at(address - 1),
							   .callee_mapping = code_files_mapping_at(callee)};
	__atomic_store_n(&process.record->call_count, number, __ATOMIC_RELEASE);
	return number;
}

// A file is looked into when a walk first meets it.
static struct frame_tables tables_for(uintptr_t pc)
{
	static struct known_file {
		bool is_examined;
		struct frame_tables tables;
	} files[MAX_MAPPINGS];
	uint16_t mapping = code_files_mapping_at(pc);
	struct known_file *file = &files[mapping];
	struct loaded_elf elf;
	if (!file->is_examined && loaded_elf_find(&elf, pc)) {
		file->tables = frame_tables_find(&elf);
		python_examine(&elf, mapping);
		file->is_examined = true;
	}
	return file->tables;
}

static const struct unwind_site *add(uintptr_t address)
{
	struct code_range range;
	if (site_count == MAX_SITES || arena_nearly_full() || !code_map_find_code(address - 1, &range))
		return NULL;
	struct unwind_site *site = arena_allocate(sizeof(*site));
	*site = (struct unwind_site){
		.address = address, .call = add_call_before(address), .next = *bucket_for(address)};
	site->callee_jumps_away = jumps_away(process.data->calls[site->call].callee);
	site->rule = frame_rule_at(tables_for(address - 1), address - 1);
	site_count++;
	lowest = MIN(lowest, address);
	highest = MAX(highest, address);
	__atomic_store_n(bucket_for(address), arena_offset(site), __ATOMIC_RELEASE);
	return site;
}

const struct unwind_site *site_before(uintptr_t address)
{
	const struct unwind_site *site = find(address);
	if (site)
		return site;
	runtime_lock();
	site = find(address) ?: add(address);
	runtime_unlock();
	return site;
}

uint32_t call_before(uintptr_t address)
{
	const struct unwind_site *site = site_before(address);
	return site ? site->call : NO_CALL;
}

static void forget_in_bucket(uint32_t *link, uintptr_t start, uintptr_t end)
{
	while (*link) {
		struct unwind_site *site = arena_object(*link);
		if (site->address > start && site->address <= end)
			__atomic_store_n(link, site->next, __ATOMIC_RELEASE);
		else
			link = &site->next;
	}
}

void call_sites_forget_range(uintptr_t start, uintptr_t end)
{
	if (end < lowest || start > highest)
		return;
	// A JIT drops a page at a time, whose addresses have fewer buckets than there are in all.
	bool is_short = end - start < BUCKETS;
	for (uintptr_t i = 0; i < (is_short ? end - start : BUCKETS); i++)
		forget_in_bucket(is_short ? bucket_for(start + 1 + i) : &buckets[i], start, end);
}

void call_sites_forked(void)
{
	if (site_count)
		discard_memory(buckets, sizeof(buckets));
	site_count = 0;
}
