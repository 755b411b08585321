#include "runtime/x86/excerpt_words.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/recorder.h"
#include "runtime/x86/relocate.h"
#include "runtime/x86/units.h"

static int addresses_of(const struct shape *shape)
{
	return shape->index_bytes ? shape->lanes : 1;
}

static enum excerpt_value value_of(const struct shape *shape)
{
	if (shape_repeats(shape))
		return VALUE_ELEMENTS;
	if (shape->result == RESULT_QUOTIENT)
		return VALUE_QUOTIENT;
	return shape->result == RESULT_OTHER ? VALUE_NONE : VALUE_RESULT;
}

static struct excerpt_operand describe_operand(const struct shape *shape, const struct memory_access *access)
{
	bool is_masked_vector = access->is_per_unit && shape->lanes && !shape->index_bytes;
	return (struct excerpt_operand){.loads = access->kinds & ACCESS_LOAD,
					.stores = access->kinds & ACCESS_STORE,
					.is_nontemporal = access->kinds & ACCESS_NONTEMPORAL,
					.is_prefetch = access->kinds & ACCESS_PREFETCH,
					.in_tls = access->form.in_tls,
					.addresses = addresses_of(shape),
					.bytes = access->bytes * (is_masked_vector ? shape->lanes : 1)};
}

static void describe_instruction(struct excerpt_instruction *description,
				 const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	memcpy(description->bytes, instruction->bytes, shape->length);
	description->length = shape->length;
	for (int i = 0; i < shape->access_count; i++)
		description->operands[i] = describe_operand(shape, &shape->accesses[i]);
	description->value = value_of(shape);
	description->flop_kind = shape->flop_kind;
	description->flops = shape->flops * (shape->units ? shape->lanes : 1);
}

struct excerpt_block *excerpt_words_describe(const struct block *block, const struct listing *listing)
{
	struct excerpt_block *description = arena_allocate(excerpt_block_bytes(listing->count));
	*description = (struct excerpt_block){block->pc, block->id, listing->count, 0};
	for (int i = 0; i < listing->count; i++) {
		describe_instruction(&description->instructions[i], &listing->instructions[i]);
		description->word_count += excerpt_instruction_words(&description->instructions[i]);
	}
	return description;
}

static struct memory_operand next_word(struct emitter *emitter)
{
	return at_thread(THREAD_OFFSET(cpu.excerpt_words) +
			 emitter->excerpt_words++ * (int32_t)sizeof(uint64_t));
}

static void emit_word(struct emitter *emitter, int reg)
{
	asm_store(inserted(emitter), next_word(emitter), reg);
}

static void emit_addresses(struct emitter *emitter, const struct instruction *instruction,
			   const struct memory_access *access)
{
	const struct shape *shape = instruction->shape;
	struct memory_operand address = access_memory(instruction, access);
	address.segment = SEGMENT_NONE;
	int scratch = emitter_borrow(emitter, shape->registers_used, 0);
	if (shape->index_bytes)
		recorder_emit_copy_indices(emitter, shape, address.index, scratch);
	for (int lane = 0; lane < addresses_of(shape); lane++) {
		struct memory_operand own =
			shape->index_bytes ? recorder_emit_lane(emitter, shape, address, lane, scratch)
					   : address;
		if (shape->is_rip_relative && access->is_explicit)
			asm_move_constant(inserted(emitter), scratch, instruction_data_address(instruction));
		else
			asm_lea(inserted(emitter), scratch, own);
		emit_word(emitter, scratch);
	}
	emitter_restore(emitter, scratch);
}

void excerpt_words_emit_before(struct emitter *emitter, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	for (int i = 0; i < shape->access_count; i++)
		emit_addresses(emitter, instruction, &shape->accesses[i]);
	if (value_of(shape) == VALUE_ELEMENTS)
		emit_word(emitter, RCX);
}

static void emit_low_half(struct emitter *emitter, const struct shape *shape)
{
	ZydisEncoderRequest request = {
		.mnemonic = shape->result == RESULT_SSE ? ZYDIS_MNEMONIC_MOVLPS : ZYDIS_MNEMONIC_VMOVLPS,
		.prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS,
		.operand_count = 2,
		.operands = {
			{.type = ZYDIS_OPERAND_TYPE_MEMORY,
			 .mem = {.displacement = next_word(emitter).displacement, .size = sizeof(uint64_t)}},
			vector_operand(shape->result_register, 16)}};
	asm_encode(inserted(emitter), &request);
}

void excerpt_words_emit_after(struct emitter *emitter, const struct shape *shape)
{
	if (value_of(shape) == VALUE_QUOTIENT)
		emit_word(emitter, RAX);
	else if (value_of(shape) == VALUE_RESULT)
		emit_low_half(emitter, shape);
}
