#include "instrument/runtime/x86/recorder.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"
#include "instrument/runtime/x86/relocate.h"
#include "instrument/runtime/x86/units.h"

enum { TILE_ROWS = 16, TILE_ROW_BYTES = 64, MIN_PREFETCH_DISTANCE = 256 };

// Stack frames and variables at fixed addresses are a third of all accesses, and stay in the first cache.
static bool is_worth_tracing(const struct shape *shape, const struct access *access)
{
	bool has_index = shape->index_bytes || access->form.index != NO_REGISTER;
	return access->bytes && (has_index || (access->form.base != NO_REGISTER && access->form.base != RSP));
}

static unsigned address_registers(struct memory address)
{
	return (REGISTER_BIT(address.base) | REGISTER_BIT(address.index)) & ~REGISTER_BIT(NO_REGISTER);
}

static bool use_same_registers(struct memory a, struct memory b)
{
	return a.base == b.base && a.index == b.index && a.scale == b.scale && a.segment == b.segment &&
	       a.is_32_bit == b.is_32_bit;
}

// Where `later` starts, as a displacement from the registers as they were at `earlier`. Returns false if
// they have changed by anything but constants.
static bool displacement_at(const struct recorder *recorder, const struct planned_entry *earlier,
			    const struct planned_entry *later, int64_t *displacement)
{
	*displacement = later->address.displacement;
	for (int i = earlier->instruction; i < later->instruction; i++) {
		const struct instruction *between = &recorder->listing->instructions[i];
		const struct shape *shape = between->shape;
		if (!(shape->registers_written & address_registers(later->address)))
			continue;
		if (!shape->step_sign)
			return false;
		int weight = (shape->register_operand == later->address.base) +
			     (shape->register_operand == later->address.index) * later->address.scale;
		*displacement += instruction_immediate(between) * shape->step_sign * weight;
	}
	return true;
}

static bool try_to_widen(struct planned_entry *into, int64_t start, int bytes)
{
	int64_t low = MIN(into->address.displacement, start),
		high = MAX((int64_t)into->address.displacement + into->bytes, start + bytes);
	// A gap of less than a line holds no line that neither touches.
	if (high - low > MAX_ENTRY_BYTES || high - low - into->bytes - bytes >= LINE_BYTES ||
	    !fits_32_bits(low))
		return false;
	into->address.displacement = (int32_t)low;
	into->bytes = (int)(high - low);
	return true;
}

static bool merge_with_earlier(struct recorder *recorder, const struct planned_entry *entry)
{
	for (struct planned_entry *earlier = recorder->entries + recorder->count;
	     earlier-- > recorder->entries;) {
		int64_t start;
		if (use_same_registers(earlier->address, entry->address) &&
		    entry_kind(earlier->access->kinds) == entry_kind(entry->access->kinds) &&
		    displacement_at(recorder, earlier, entry, &start) &&
		    try_to_widen(earlier, start, entry->bytes))
			return true;
	}
	return false;
}

// A prefetch just ahead of what the block loads or stores brings in lines that those will count.
static bool only_runs_ahead(const struct listing *listing, const struct planned_entry *entry)
{
	for (int i = 0; entry->access->kinds == ACCESS_PREFETCH && i < listing->count; i++) {
		const struct shape *shape = listing->instructions[i].shape;
		if (!shape->access_count || shape->index_bytes ||
		    (shape->accesses[0].kinds & (ACCESS_PREFETCH | ACCESS_NONTEMPORAL)))
			continue;
		struct memory other = access_memory(&listing->instructions[i], &shape->accesses[0]);
		int64_t distance = (int64_t)entry->address.displacement - other.displacement;
		if (use_same_registers(other, entry->address) && distance >= MIN_PREFETCH_DISTANCE &&
		    distance <= PAGE_BYTES)
			return true;
	}
	return false;
}

static int entry_bytes(const struct shape *shape, const struct access *access)
{
	if (shape->units == UNITS_TILE_BYTES)
		return TILE_ROW_BYTES;
	bool is_masked_vector = access->is_per_unit && shape->lanes && !shape->index_bytes;
	return MIN(is_masked_vector ? access->bytes * shape->lanes : access->bytes, MAX_ENTRY_BYTES);
}

void recorder_plan(struct recorder *recorder, const struct listing *listing)
{
	recorder->listing = listing;
	recorder->count = recorder->next = recorder->stretch_end = recorder->total_written = 0;
	for (int i = 0; i < listing->count; i++) {
		const struct shape *shape = listing->instructions[i].shape;
		for (const struct access *access = shape->accesses;
		     access < shape->accesses + shape->access_count; access++) {
			if (!is_worth_tracing(shape, access))
				continue;
			struct planned_entry entry = {i, access,
						      access_memory(&listing->instructions[i], access),
						      entry_bytes(shape, access)};
			if (shape->units ||
			    !(only_runs_ahead(listing, &entry) || merge_with_earlier(recorder, &entry)))
				recorder->entries[recorder->count++] = entry;
		}
	}
}

static bool has_two_bits(unsigned set)
{
	return set & (set - 1);
}

static void open_stretch(struct recorder *recorder, struct draft *draft)
{
	const struct instruction *instructions = recorder->listing->instructions;
	unsigned free = 0xffff & ~REGISTER_BIT(RSP), chosen = free;
	int end = recorder->next;
	for (int i = recorder->entries[end].instruction; end < recorder->count; i++) {
		free &= ~instructions[i].shape->registers_used;
		if (!has_two_bits(free))
			break;
		for (; end < recorder->count && recorder->entries[end].instruction == i; end++)
			chosen = free;
	}
	recorder->stretch_end = end;
	recorder->written = 0;
	recorder->cursor = 31 - __builtin_clz(chosen);
	recorder->address = 31 - __builtin_clz(chosen & ~REGISTER_BIT(recorder->cursor));
	draft_spill(draft, recorder->cursor);
	draft_spill(draft, recorder->address);
	asm_load(inserted(draft), recorder->cursor, at_thread(THREAD_OFFSET(cpu.cursor)));
}

static void close_stretch(const struct recorder *recorder, struct draft *draft)
{
	asm_lea(inserted(draft), recorder->cursor,
		at_register(recorder->cursor, recorder->written * (int)sizeof(struct entry)));
	asm_store(inserted(draft), at_thread(THREAD_OFFSET(cpu.cursor)), recorder->cursor);
	draft_restore_all(draft);
}

static struct memory entry_field(const struct recorder *recorder, size_t field_offset)
{
	size_t offset = (BUFFER_ENTRIES + recorder->written) * sizeof(struct entry) + field_offset;
	return at_thread_indexed(recorder->cursor, THREAD_OFFSET(buffer.entries) + (int32_t)offset);
}

static void emit_entry(struct recorder *recorder, struct draft *draft, struct memory address, uint32_t site)
{
	int reg = address.base;
	if (address.index != NO_REGISTER || address.displacement || address.is_32_bit) {
		reg = recorder->address;
		address.segment = SEGMENT_NONE;
		asm_lea(inserted(draft), reg, address);
	}
	asm_store(inserted(draft), entry_field(recorder, offsetof(struct entry, address)), reg);
	asm_store_constant_32(inserted(draft), entry_field(recorder, offsetof(struct entry, site)), site);
	recorder->written++;
}

// Idle lanes keep index 0. Together they cost a line at most, and none while the base stays the same.
static void emit_clear_indices(const struct recorder *recorder, struct draft *draft,
			       const struct shape *shape)
{
	asm_move_constant(inserted(draft), recorder->address, 0);
	for (int offset = 0; offset < shape->lanes * shape->index_bytes; offset += sizeof(uint64_t))
		asm_store(inserted(draft), at_thread(THREAD_OFFSET(cpu.gather_indices) + offset),
			  recorder->address);
}

static void emit_store_indices(struct draft *draft, const struct shape *shape, int index_register)
{
	int bytes = MAX(shape->lanes * shape->index_bytes, 16);
	bool is_wide = shape->index_bytes == 8;
	ZydisEncoderRequest request = {
		.prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS,
		.operand_count = 3,
		.operands = {{.type = ZYDIS_OPERAND_TYPE_MEMORY,
			      .mem = {.displacement = THREAD_OFFSET(cpu.gather_indices), .size = bytes}},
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
	asm_encode(inserted(draft), &request);
}

static void emit_gather(struct recorder *recorder, struct draft *draft, const struct shape *shape,
			struct memory address, uint32_t site)
{
	emit_clear_indices(recorder, draft, shape);
	emit_store_indices(draft, shape, address.index);
	address.index = recorder->address;
	for (int lane = 0; lane < shape->lanes; lane++) {
		struct memory index =
			at_thread(THREAD_OFFSET(cpu.gather_indices) + lane * shape->index_bytes);
		(shape->index_bytes == 8 ? asm_load : asm_load_signed_32)(inserted(draft), recorder->address,
									  index);
		emit_entry(recorder, draft, address, site);
	}
}

// A tile operand's index is the stride between its rows.
static void emit_tile_rows(struct recorder *recorder, struct draft *draft, struct memory address,
			   uint32_t site)
{
	asm_lea(inserted(draft), recorder->address, at_register(address.base, address.displacement));
	for (int row = 0; row < TILE_ROWS; row++)
		emit_entry(recorder, draft,
			   at_sum(recorder->address, row ? address.index : NO_REGISTER, address.scale, 0),
			   site);
}

static void emit_planned(struct recorder *recorder, struct draft *draft, const struct planned_entry *entry)
{
	const struct shape *shape = recorder->listing->instructions[entry->instruction].shape;
	const struct block *block = draft_block(draft);
	uint32_t kind = entry_kind(entry->access->kinds) | (entry->address.segment ? SITE_IN_TLS : 0);
	if (shape->units == UNITS_REPEAT) {
		asm_store_32(inserted(draft), entry_field(recorder, offsetof(struct entry, repeats)), RCX);
		emit_entry(recorder, draft, entry->address,
			   make_site(block->units->id, entry->bytes, kind | SITE_REPEATS));
		process.data->blocks[block->units->id].entries = shape->access_count;
		return;
	}
	uint32_t site = make_site(block->id, entry->bytes, kind);
	int written_before = recorder->written;
	if (shape->index_bytes)
		emit_gather(recorder, draft, shape, entry->address, site);
	else if (shape->units == UNITS_TILE_BYTES)
		emit_tile_rows(recorder, draft, entry->address, site);
	else
		emit_entry(recorder, draft, entry->address, site);
	recorder->total_written += recorder->written - written_before;
	process.data->blocks[block->id].entries = recorder->total_written;
}

void recorder_emit(struct recorder *recorder, struct draft *draft, int instruction)
{
	while (recorder->next < recorder->count &&
	       recorder->entries[recorder->next].instruction == instruction) {
		if (recorder->next == recorder->stretch_end)
			open_stretch(recorder, draft);
		emit_planned(recorder, draft, &recorder->entries[recorder->next++]);
		if (recorder->next == recorder->stretch_end)
			close_stretch(recorder, draft);
	}
}
