#include "runtime/x86/relocate.h"

#include "runtime/base/base.h"

enum { MODRM_REG_FIELD = 0x38, MODRM_SIB = 0x04, MODRM_BASE_AND_32_BITS = 0x80, SIB_ABSOLUTE = 0x25 };

struct memory_operand access_memory(const struct instruction *instruction, const struct memory_access *access)
{
	const struct address_form *form = &access->form;
	return (struct memory_operand){
		.base = form->base,
		.index = form->index,
		.scale = form->scale,
		.segment = form->in_tls ? SEGMENT_FS : SEGMENT_NONE,
		.is_32_bit = form->is_32_bit,
		.displacement = access->is_explicit ? (int32_t)instruction_displacement(instruction) : 0};
}

static void copy_changed(struct emitter *emitter, const struct instruction *instruction, int modrm,
			 int32_t displacement)
{
	const struct shape *shape = instruction->shape;
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
	memcpy(bytes, instruction->bytes, shape->length);
	bytes[shape->modrm_offset] = modrm;
	memcpy(bytes + shape->displacement_offset, &displacement, sizeof(displacement));
	emitter_copy(emitter, bytes, shape->length);
}

// Programs linked at a fixed address are far from the cache, but within reach of an absolute operand.
static void copy_as_absolute(struct emitter *emitter, const struct instruction *instruction, int32_t address)
{
	const struct shape *shape = instruction->shape;
	const uint8_t operand[] = {(instruction->bytes[shape->modrm_offset] & MODRM_REG_FIELD) | MODRM_SIB,
				   SIB_ABSOLUTE};
	int rest = shape->displacement_offset + (int)sizeof(address);
	struct assembler *a = programs(emitter);
	asm_bytes(a, instruction->bytes, shape->modrm_offset);
	asm_bytes(a, operand, sizeof(operand));
	asm_bytes(a, &address, sizeof(address));
	asm_bytes(a, instruction->bytes + rest, shape->length - rest);
}

// The prefix bit that extends a base register stays as it is, so it decides the bank to choose from.
static int spare_base_register(const struct emitter *emitter, const struct shape *shape)
{
	unsigned bank = shape->extends_base ? 0xff00 : 0x00ff;
	unsigned need_sib = REGISTER_BIT(RSP) | REGISTER_BIT(R12);
	return highest_register(bank & ~(need_sib | shape->registers_used | emitter->state.spilled));
}

static void advance(struct emitter *emitter, const struct shape *shape)
{
	emitter->state.pc_offset += shape->length;
	emitter_note_copied(emitter, shape);
	if (shape->units != UNITS_REPEAT_UNTIL)
		emitter->state.flags &= ~STATE_UNITS_COUNTED;
}

static void copy_with_spare_base(struct emitter *emitter, const struct instruction *instruction,
				 uintptr_t address)
{
	const struct shape *shape = instruction->shape;
	int base = spare_base_register(emitter, shape);
	emitter_spill(emitter, base);
	asm_move_constant(inserted(emitter), base, address);
	int reg_field = instruction->bytes[shape->modrm_offset] & MODRM_REG_FIELD;
	copy_changed(emitter, instruction, MODRM_BASE_AND_32_BITS | reg_field | (base & 7), 0);
	advance(emitter, shape);
	emitter_restore(emitter, base);
}

void relocate_instruction(struct emitter *emitter, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	if (!shape->is_rip_relative) {
		emitter_copy(emitter, instruction->bytes, shape->length);
		advance(emitter, shape);
		return;
	}
	uintptr_t address = instruction_data_address(instruction);
	int64_t distance = (int64_t)(address - (uintptr_t)asm_here(&emitter->assembler)) - shape->length;
	if (fits_32_bits(distance)) {
		copy_changed(emitter, instruction, instruction->bytes[shape->modrm_offset],
			     (int32_t)distance);
	} else if (shape->arithmetic == ARITHMETIC_LEA) {
		asm_move_constant(programs(emitter), shape->register_operand, address);
	} else if (fits_32_bits((int64_t)address) && !shape->extends_index &&
		   shape->length < MAX_INSTRUCTION_BYTES) {
		copy_as_absolute(emitter, instruction, (int32_t)address);
	} else {
		copy_with_spare_base(emitter, instruction, address);
		return;
	}
	advance(emitter, shape);
}
