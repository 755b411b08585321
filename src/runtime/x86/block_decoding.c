// Tells the generic files what they need to know of a block's instructions.
#include "runtime/base/base.h"
#include "runtime/translation/blocks.h"
#include "runtime/translation/code_map.h"
#include "runtime/x86/accesses.h"
#include "runtime/x86/guard.h"
#include "runtime/x86/relocate.h"

static struct listing latest;

enum decode_status decode_block(struct decoded_block *decoded, uintptr_t pc, uintptr_t end, bool is_volatile)
{
	enum decode_status status = listing_read(&latest, pc, end, is_volatile);
	if (status != DECODE_OK)
		return status;
	const struct instruction *last = listing_last(&latest);
	*decoded = (struct decoded_block){.pc = pc,
					  .last_pc = last->pc,
					  .length = latest.length,
					  .instruction_count = latest.count,
					  .flow = last->shape->flow,
					  .checksum = is_volatile ? guard_checksum(&latest) : 0,
					  .work = &latest.work,
					  .unit_work = last->shape->units ? &latest.unit_work : NULL};
	return DECODE_OK;
}

const struct listing *block_listing(const struct block *block)
{
	return block_decode_again(block) ? &latest : NULL;
}

static bool stores_to_code(const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	struct code_range range;
	return shape->is_rip_relative && (shape->accesses[0].kinds & ACCESS_STORE) &&
	       code_map_find_code(instruction_data_address(instruction), &range);
}

void decode_describe_block(struct block *block)
{
	const struct instruction *last = listing_last(&latest);
	block->target_distance = (int32_t)instruction_immediate(last);
	block->dead_flags = listing_dead_flags(&latest, 0, 0);
	block->traced_accesses = accesses_to_trace(&latest);
	block->repeats = shape_repeats(last->shape) ? last->shape->access_count : 0;
	for (int i = 0; i < latest.count; i++) {
		block->pauses |= latest.instructions[i].shape->is_pause;
		block->registers_used |= latest.instructions[i].shape->registers_used;
	}
	block->ends_superblock = block->is_volatile && stores_to_code(last);
}

uintptr_t block_pointer_target(const struct block *block)
{
	const struct listing *listing = block_listing(block);
	uintptr_t target = 0;
	if (listing && listing_last(listing)->shape->is_rip_relative)
		guest_copy(&target, (const void *)instruction_data_address(listing_last(listing)),
			   sizeof(target));
	return target;
}

static uint64_t value_of(const struct cpu *cpu, int reg)
{
	return reg == NO_REGISTER ? 0 : cpu->registers.general[reg];
}

int block_last_store(const struct block *block, const struct cpu *cpu, uintptr_t *address)
{
	const struct listing *listing = block_listing(block);
	if (!listing)
		return 0;
	const struct instruction *last = listing_last(listing);
	const struct memory_access *access = &last->shape->accesses[0];
	if (!(access->kinds & ACCESS_STORE) || last->shape->index_bytes)
		return 0;
	struct memory_operand to = access_memory(last, access);
	*address = value_of(cpu, to.base) + value_of(cpu, to.index) * to.scale + to.displacement;
	return access->bytes;
}
