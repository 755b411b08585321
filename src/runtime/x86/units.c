#include "runtime/x86/units.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"

static struct memory_operand unit_counter(const struct emitter *emitter)
{
	return counter_memory(block_counter(current_block(emitter)->units, emitter->version));
}

static void flag_unit_counter(struct emitter *emitter)
{
	emitter_flag_counter(emitter, block_counter(current_block(emitter)->units, emitter->version));
}

static void emit_mask_to_rcx(struct emitter *emitter, const struct shape *shape)
{
	ZydisEncoderRequest request = {.operand_count = 2,
				       .operands[0] = register_operand(ZYDIS_REGISTER_ECX)};
	if (shape->units == UNITS_VECTOR_MASK) {
		request.mnemonic =
			shape->lane_bytes == 8 ? ZYDIS_MNEMONIC_VMOVMSKPD : ZYDIS_MNEMONIC_VMOVMSKPS;
		request.operands[1] = vector_operand(shape->unit_register, shape->lanes * shape->lane_bytes);
	} else {
		request.mnemonic = ZYDIS_MNEMONIC_KMOVW;
		request.operands[1] = register_operand(ZYDIS_REGISTER_K0 + shape->unit_register);
		if (shape->lanes > 16) { // only CPUs that have kmovq have that many
			request.mnemonic = ZYDIS_MNEMONIC_KMOVQ;
			request.operands[0] = register_operand(ZYDIS_REGISTER_RCX);
		}
	}
	asm_encode(inserted(emitter), &request);
}

static void emit_rotate_rcx(struct emitter *emitter, int bits)
{
	ZydisEncoderOperand rcx = register_operand(ZYDIS_REGISTER_RCX);
	ZydisEncoderRequest request = {
		.mnemonic = ZYDIS_MNEMONIC_RORX,
		.operand_count = 3,
		.operands = {rcx, rcx, {.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = bits}}};
	asm_encode(inserted(emitter), &request);
}

// popcnt would change the flags, so the mask is looked up a byte at a time.
static void emit_active_lanes_to_r11(struct emitter *emitter, const struct shape *shape)
{
	int32_t table = THREAD_OFFSET(cpu.arch.set_bits) + 256 * __builtin_ctz(MIN(shape->lanes, 8));
	for (int lane = 0; lane < shape->lanes; lane += 8) {
		emit_mask_to_rcx(emitter, shape);
		if (lane)
			emit_rotate_rcx(emitter, lane);
		asm_zero_extend(inserted(emitter), RCX, RCX, 8);
		asm_load_byte(inserted(emitter), lane ? RCX : R11, at_thread_indexed(RCX, table));
		if (lane)
			asm_lea(inserted(emitter), R11, at_sum(R11, RCX, 1, 0));
	}
}

static void emit_units_to_r11(struct emitter *emitter, const struct shape *shape)
{
	int32_t element = shape->unit_register * (int32_t)sizeof(uint64_t);
	if (shape->units == UNITS_TILE_BYTES)
		asm_load(inserted(emitter), R11, at_thread(THREAD_OFFSET(cpu.arch.tile_bytes) + element));
	else if (shape->units == UNITS_TILE_PRODUCT)
		asm_load(inserted(emitter), R11, at_thread(THREAD_OFFSET(cpu.arch.tile_products) + element));
	else
		emit_active_lanes_to_r11(emitter, shape);
}

// Units are counted first, since a gather clears its mask and rep clears %rcx. If a signal comes before the
// instruction has finished, recovery takes back %rcx or cpu.arch.last_units.
void units_emit_before(struct emitter *emitter, const struct shape *shape)
{
	int units = RCX, sum = R11;
	emitter_spill(emitter, R11);
	if (!current_block(emitter)->repeats) {
		units = R11;
		sum = RCX;
		emitter_spill(emitter, RCX);
		emit_units_to_r11(emitter, shape);
		asm_store(inserted(emitter), at_thread(THREAD_OFFSET(cpu.arch.last_units)), units);
	}
	asm_load(inserted(emitter), sum, unit_counter(emitter));
	asm_lea(inserted(emitter), sum, at_sum(sum, units, 1, 0));
	asm_store(inserted(emitter), unit_counter(emitter), sum);
	emitter->state.flags |= STATE_UNITS_COUNTED;
	flag_unit_counter(emitter);
	emitter_restore_all(emitter);
}

void units_emit_after(struct emitter *emitter, const struct shape *shape)
{
	if (shape->units != UNITS_REPEAT_UNTIL)
		return;
	// Take back what is left in %rcx. a - b is ~(~a + b), and `not` spares the flags.
	emitter_spill(emitter, R11);
	asm_load(inserted(emitter), R11, unit_counter(emitter));
	asm_not(inserted(emitter), R11);
	asm_lea(inserted(emitter), R11, at_sum(R11, RCX, 1, 0));
	asm_not(inserted(emitter), R11);
	asm_store(inserted(emitter), unit_counter(emitter), R11);
	emitter->state.flags &= ~STATE_UNITS_COUNTED;
	flag_unit_counter(emitter);
	emitter_restore(emitter, R11);
}
