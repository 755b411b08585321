#include "runtime/x86/recorder.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/units.h"

void recorder_emit_room_check(struct emitter *emitter, int dead_flags)
{
	struct memory_operand is_full = at_thread(THREAD_OFFSET(cpu.cursor) + CURSOR_FULL_BYTE);
	if (dead_flags == FLAGS_ALL) {
		asm_compare_byte(inserted(emitter), is_full, 1);
		emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_ZERO), EXIT_BUFFER_FULL, 0,
				 emitter->state);
		return;
	}
	emitter_spill(emitter, RCX);
	asm_load_byte(inserted(emitter), RCX, is_full);
	emitter_add_exit(emitter, emitter_jump_unless_rcx_zero(emitter), EXIT_BUFFER_FULL, 0, emitter->state);
	emitter_restore(emitter, RCX);
}

struct entry_batch recorder_open(struct emitter *emitter, unsigned in_use, int address)
{
	struct entry_batch batch = {.cursor = emitter_borrow(emitter, in_use, 0), .address = address};
	if (address == NO_REGISTER)
		batch.address = emitter_borrow(emitter, in_use, 0);
	asm_load(inserted(emitter), batch.cursor, at_thread(THREAD_OFFSET(cpu.cursor)));
	return batch;
}

void recorder_close(struct emitter *emitter, const struct entry_batch *batch)
{
	asm_lea(inserted(emitter), batch->cursor, at_register(batch->cursor, batch->bytes));
	asm_store(inserted(emitter), at_thread(THREAD_OFFSET(cpu.cursor)), batch->cursor);
	if (batch->ends_open)
		emitter->state.flags |= STATE_ENTRY_OPEN;
	emitter_restore(emitter, batch->cursor);
}

struct memory_operand recorder_field(int cursor, size_t offset)
{
	return at_thread_indexed(cursor, THREAD_OFFSET(buffer.bytes) + (int32_t)offset);
}

static void emit_entry(struct emitter *emitter, struct entry_batch *batch, struct memory_operand address,
		       uint32_t site)
{
	int reg = address.base;
	if (address.index != NO_REGISTER || address.displacement || address.is_32_bit) {
		reg = batch->address;
		address.segment = SEGMENT_NONE;
		asm_lea(inserted(emitter), reg, address);
	}
	asm_store(inserted(emitter),
		  recorder_field(batch->cursor, batch->bytes + offsetof(struct buffer_entry, address)), reg);
	asm_store_constant_32(inserted(emitter), recorder_field(batch->cursor, batch->bytes), site);
	batch->bytes += sizeof(struct buffer_entry);
}

static void emit_store_indices(struct emitter *emitter, const struct shape *shape, int index_register)
{
	int bytes = MAX(shape->lanes * shape->index_bytes, 16);
	bool is_wide = shape->index_bytes == 8;
	ZydisEncoderRequest request = {
		.prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS,
		.operand_count = 3,
		.operands = {{.type = ZYDIS_OPERAND_TYPE_MEMORY,
			      .mem = {.displacement = THREAD_OFFSET(cpu.arch.gather_indices), .size = bytes}},
			     vector_operand(shape->unit_register, bytes),
			     vector_operand(index_register, bytes)}};
	if (shape->units == UNITS_OPMASK) {
		request.mnemonic = is_wide ? ZYDIS_MNEMONIC_VMOVDQU64 : ZYDIS_MNEMONIC_VMOVDQU32;
		request.operands[1] = register_operand(ZYDIS_REGISTER_K0 + shape->unit_register);
	} else if (shape->index_bytes == shape->lane_bytes) {
		request.mnemonic = is_wide ? ZYDIS_MNEMONIC_VPMASKMOVQ : ZYDIS_MNEMONIC_VPMASKMOVD;
	} else {
		request.mnemonic = ZYDIS_MNEMONIC_VMOVDQU;
		request.operand_count = 2;
		request.operands[1] = request.operands[2];
	}
	asm_encode(inserted(emitter), &request);
}

// Lanes that are masked off get index 0. They add at most one false line, which stays cached while the base
// is the same.
void recorder_emit_copy_indices(struct emitter *emitter, const struct shape *shape, int index, int scratch)
{
	asm_move_constant(inserted(emitter), scratch, 0);
	for (int offset = 0; offset < shape->lanes * shape->index_bytes; offset += sizeof(uint64_t))
		asm_store(inserted(emitter), at_thread(THREAD_OFFSET(cpu.arch.gather_indices) + offset),
			  scratch);
	emit_store_indices(emitter, shape, index);
}

struct memory_operand recorder_emit_lane(struct emitter *emitter, const struct shape *shape,
					 struct memory_operand address, int lane, int scratch)
{
	struct memory_operand index =
		at_thread(THREAD_OFFSET(cpu.arch.gather_indices) + lane * shape->index_bytes);
	(shape->index_bytes == 8 ? asm_load : asm_load_signed_32)(inserted(emitter), scratch, index);
	address.index = scratch;
	return address;
}

static void append_lanes(struct emitter *emitter, struct entry_batch *batch, const struct shape *shape,
			 struct memory_operand address, uint32_t site)
{
	recorder_emit_copy_indices(emitter, shape, address.index, batch->address);
	for (int lane = 0; lane < shape->lanes; lane++)
		emit_entry(emitter, batch, recorder_emit_lane(emitter, shape, address, lane, batch->address),
			   site);
}

// A tile operand's index is the stride between its rows.
static void append_tile_rows(struct emitter *emitter, struct entry_batch *batch,
			     struct memory_operand address, uint32_t site)
{
	asm_lea(inserted(emitter), batch->address, at_register(address.base, address.displacement));
	for (int row = 0; row < TILE_ROWS; row++)
		emit_entry(emitter, batch,
			   at_sum(batch->address, row ? address.index : NO_REGISTER, address.scale, 0), site);
}

static void append_counts(struct emitter *emitter, struct entry_batch *batch)
{
	size_t start = batch->bytes - sizeof(struct buffer_entry);
	asm_store(inserted(emitter),
		  recorder_field(batch->cursor, start + offsetof(struct string_entry, first_count)), RCX);
	asm_store_constant_64(
		inserted(emitter),
		recorder_field(batch->cursor, start + offsetof(struct string_entry, last_count)), 0);
	batch->bytes = (int)(start + sizeof(struct string_entry));
	batch->ends_open = true;
}

void recorder_append(struct emitter *emitter, struct entry_batch *batch, const struct shape *shape,
		     const struct traced_access *access)
{
	enum entry_form form = access->address.segment ? ENTRY_IN_TLS : ENTRY_PLAIN;
	if (shape_repeats(shape))
		form = ENTRY_REPEATED;
	uint32_t site = make_site(form, access->use, access->bytes, current_block(emitter)->id);
	if (shape->index_bytes)
		append_lanes(emitter, batch, shape, access->address, site);
	else if (shape->units == UNITS_TILE_BYTES)
		append_tile_rows(emitter, batch, access->address, site);
	else
		emit_entry(emitter, batch, access->address, site);
	if (form == ENTRY_REPEATED)
		append_counts(emitter, batch);
}

// An entry starts with a last count of 0, which is right unless the instruction compares and so can stop
// early.
void recorder_complete_strings(struct emitter *emitter, const struct shape *shape)
{
	if (shape->units != UNITS_REPEAT_UNTIL) {
		emitter->state.flags &= ~STATE_ENTRY_OPEN;
		return;
	}
	int cursor = emitter_borrow(emitter, REGISTER_BIT(RCX), 0);
	asm_load(inserted(emitter), cursor, at_thread(THREAD_OFFSET(cpu.cursor)));
	for (size_t back = 1; back <= shape->access_count; back++)
		asm_store(inserted(emitter),
			  recorder_field(cursor, offsetof(struct string_entry, last_count) -
							 back * sizeof(struct string_entry)),
			  RCX);
	emitter->state.flags &= ~STATE_ENTRY_OPEN;
	emitter_restore(emitter, cursor);
}
