#include "runtime/x86/lookup.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/x86/cpu.h"

enum { TABLE_ENTRIES = 1 << 16, LANDING_INSTRUCTIONS = 5, LANDING_BYTES = 30, BELOW_PROGRAMS = 1 << 20 };

struct lookup_table {
	uint8_t *entries[TABLE_ENTRIES];
};

static struct lookup_table *tables; // by version
static bool is_filled[VERSION_COUNT];
static uint8_t *end_of_chain;

// The tables need 32-bit addresses, so that a jump through them needs no third register. Linkers leave the
// second megabyte free.
static struct lookup_table *map_tables(void)
{
	size_t bytes = VERSION_COUNT * sizeof(struct lookup_table);
	long address = sys(SYS_mmap, BELOW_PROGRAMS, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1);
	return sys_failed(address) ? NULL : (struct lookup_table *)address;
}

uint8_t *lookup_init(uint8_t *code)
{
	tables = map_tables();
	end_of_chain = code;
	struct assembler a = {code, code, 0};
	asm_move_constant(&a, RCX, (uintptr_t)lookup_missed);
	asm_bytes(&a, "\xff\xe1", 2); // jmp *%rcx
	return tables ? emitter_init(asm_here(&a)) : NULL;
}

bool lookup_tables_overlap(uintptr_t start, size_t bytes)
{
	return start < (uintptr_t)(tables + VERSION_COUNT) && start + bytes > (uintptr_t)tables;
}

// A short program never needs the second table.
static struct lookup_table *table_for(enum version version)
{
	struct lookup_table *table = &tables[version];
	if (!is_filled[version]) {
		sys(SYS_madvise, table, sizeof(*table), MADV_POPULATE_WRITE);
		for (int i = 0; i < TABLE_ENTRIES; i++)
			table->entries[i] = end_of_chain;
		is_filled[version] = true;
	}
	return table;
}

void lookup_emit_jump(struct emitter *emitter)
{
	if (emitter->kind == FRAGMENT_EXCERPT) {
		asm_resolve(&emitter->assembler, asm_jump(programs(emitter), CONDITION_ALWAYS), end_of_chain);
		return;
	}
	int32_t table = (int32_t)(uintptr_t)table_for(emitter->version);
	asm_zero_extend(inserted(emitter), RCX, R11, 16);
	asm_jump_via(programs(emitter), at_sum(NO_REGISTER, RCX, sizeof(uint8_t *), table));
	emitter->inserted_count += LANDING_INSTRUCTIONS;
	emitter->way_offset -= LANDING_BYTES;
}

static int emit_long_check(struct emitter *emitter, uintptr_t pc)
{
	asm_move_constant_64(inserted(emitter), RCX, -pc);
	asm_lea(inserted(emitter), RCX, at_sum(RCX, R11, 1, 0));
	return emitter_jump_unless_rcx_zero(emitter);
}

int lookup_emit_check(struct emitter *emitter, uintptr_t pc)
{
	if (pc > INT32_MAX)
		return emit_long_check(emitter, pc);
	asm_lea(inserted(emitter), RCX, at_register(R11, -(int32_t)pc));
	return emitter_jump_unless_rcx_zero(emitter);
}

int lookup_landing_bytes(struct block *const steps[], int step_count)
{
	enum { RELOAD_BYTES = 9 };
	return LANDING_BYTES +
	       (blocks_registers_used(steps, step_count) & PARKABLE_REGISTERS ? RELOAD_BYTES : 0);
}

void lookup_emit_landing(struct emitter *emitter)
{
	// The fragment that branched here has been counted, and this one has not begun.
	emitter->state = (struct recovery_point){.spilled = REGISTER_BIT(RCX) | REGISTER_BIT(R11),
						 .flags = STATE_PC_IN_REGISTER | STATE_COUNTED};
	asm_resolve(&emitter->assembler, emit_long_check(emitter, emitter->steps[0]->pc), end_of_chain);
	emitter_restore(emitter, RCX);
}

int lookup_landing_padding(uintptr_t start)
{
	int overhang = (int)((start + NEXT_LANDING_OFFSET) % ATOMIC_BYTES + sizeof(int32_t)) - ATOMIC_BYTES;
	return MAX(overhang, 0);
}

static uint8_t *translate_landing(const struct fragment *target)
{
	enum { ALIGNMENT = sizeof(int32_t) }; // of the jump to the next landing
	struct emitter *emitter =
		emitter_begin(&(struct fragment_outline){FRAGMENT_LANDING, target->version, target->steps, 1,
							 .first_counter = target->first_counter},
			      ALIGNMENT, -NEXT_LANDING_OFFSET & (ALIGNMENT - 1));
	lookup_emit_landing(emitter);
	asm_resolve(&emitter->assembler, asm_jump(inserted(emitter), CONDITION_ALWAYS),
		    fragment_entry(target) - target->reload_bytes);
	return emitter_finish(emitter)->start;
}

static uint8_t **chain_for(const struct fragment *fragment)
{
	return &table_for(fragment->version)->entries[fragment->steps[0]->pc % TABLE_ENTRIES];
}

// Returns the last of the superblocks' landings, with which a chain starts, or NULL.
static uint8_t *last_hot_landing(uint8_t *first)
{
	uint8_t *last = NULL;
	for (uint8_t *landing = first; code_cache_is_hot(landing);
	     landing = asm_jump_target(landing + NEXT_LANDING_OFFSET))
		last = landing;
	return last;
}

// A large program has as many cold landings as the table has entries, and they must not delay hot branches.
void lookup_add(struct fragment *fragment)
{
	if (fragment->is_in_lookup)
		return;
	fragment->is_in_lookup = true;
	if (!fragment->landing)
		fragment->landing = translate_landing(fragment);
	uint8_t **chain = chain_for(fragment);
	uint8_t *previous = is_superblock(fragment->kind) ? NULL : last_hot_landing(*chain);
	if (previous) {
		patch_jump(fragment->landing + NEXT_LANDING_OFFSET,
			   asm_jump_target(previous + NEXT_LANDING_OFFSET));
		patch_jump(previous + NEXT_LANDING_OFFSET, fragment->landing);
	} else {
		patch_jump(fragment->landing + NEXT_LANDING_OFFSET, *chain);
		__atomic_store_n(chain, fragment->landing, __ATOMIC_RELEASE);
	}
}

void lookup_remove(struct fragment *fragment)
{
	if (!fragment->is_in_lookup)
		return;
	fragment->is_in_lookup = false;
	uint8_t **chain = chain_for(fragment),
		*next = asm_jump_target(fragment->landing + NEXT_LANDING_OFFSET);
	if (*chain == fragment->landing) {
		__atomic_store_n(chain, next, __ATOMIC_RELEASE);
		return;
	}
	uint8_t *previous = *chain;
	while (asm_jump_target(previous + NEXT_LANDING_OFFSET) != fragment->landing)
		previous = asm_jump_target(previous + NEXT_LANDING_OFFSET);
	patch_jump(previous + NEXT_LANDING_OFFSET, next);
}
