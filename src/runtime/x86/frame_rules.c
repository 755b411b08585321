#include "runtime/x86/frame_rules.h"

#include <dwarf.h>

#include "runtime/base/base.h"
#include "runtime/base/peek.h"

enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_RETURN_ADDRESS = 16 };
enum { MOST_REMEMBERED = 8, MOST_ENTRY_BYTES = 1 << 20, OPCODE_BITS = 0xc0, FORMAT_BITS = 0x0f };

// Reading past the end yields zeros.
struct dwarf_reader {
	const uint8_t *next, *end;
};

static uint64_t read_fixed(struct dwarf_reader *reader, int bytes)
{
	uint64_t value = 0;
	for (int i = 0; i < bytes && reader->next < reader->end; i++)
		value |= (uint64_t)*reader->next++ << 8 * i;
	return value;
}

static int64_t read_leb128(struct dwarf_reader *reader, bool is_signed)
{
	uint64_t value = 0, byte;
	int shift = 0;
	do {
		byte = read_fixed(reader, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while ((byte & 0x80) && shift < 64);
	return (int64_t)(is_signed && (byte & 0x40) && shift < 64 ? value | ~0ul << shift : value);
}

static int64_t read_unsigned(struct dwarf_reader *reader)
{
	return read_leb128(reader, false);
}

static int64_t read_signed(struct dwarf_reader *reader)
{
	return read_leb128(reader, true);
}

// Compilers for x86-64 use four bytes, or eight in the large code model.
static uint64_t read_encoded(struct dwarf_reader *reader, int encoding)
{
	int format = encoding & FORMAT_BITS;
	return read_fixed(reader, format == DW_EH_PE_sdata4 || format == DW_EH_PE_udata4 ? 4 : 8);
}

static struct dwarf_reader read_block(struct dwarf_reader *reader)
{
	uint64_t bytes = read_unsigned(reader);
	struct dwarf_reader block = {reader->next,
				     reader->next + MIN(bytes, (uint64_t)(reader->end - reader->next))};
	reader->next = block.end;
	return block;
}

// A CIE or an FDE, after its length. It is empty if it cannot be read.
static struct dwarf_reader open_entry(uintptr_t address)
{
	uint32_t bytes = 0;
	const uint8_t *start = (const uint8_t *)address + sizeof(bytes);
	bool is_readable = peek(&bytes, address, sizeof(bytes)) && bytes < MOST_ENTRY_BYTES &&
			   peek_is_readable((uintptr_t)start, bytes);
	return (struct dwarf_reader){start, is_readable ? start + bytes : start};
}

// What a common information entry (CIE) says of the functions that share it.
struct common {
	int64_t code_factor, data_factor;
	int address_encoding;
	bool has_augmentation_data;
	struct dwarf_reader instructions;
};

static struct common read_common(uintptr_t address)
{
	struct dwarf_reader reader = open_entry(address);
	read_fixed(&reader, sizeof(uint32_t) + 1); // its id and version
	struct dwarf_reader letters = reader;
	while (read_fixed(&reader, 1))
		continue;
	struct common common = {.address_encoding = DW_EH_PE_absptr};
	common.code_factor = read_unsigned(&reader);
	common.data_factor = read_signed(&reader);
	read_unsigned(&reader); // the return address's column
	common.has_augmentation_data = read_fixed(&letters, 1) == 'z';
	if (common.has_augmentation_data) {
		struct dwarf_reader data = read_block(&reader);
		for (uint64_t letter; (letter = read_fixed(&letters, 1));) {
			int encoding = (int)read_fixed(&data, letter == 'S' ? 0 : 1);
			if (letter == 'R')
				common.address_encoding = encoding;
			else if (letter == 'P')
				read_encoded(&data, encoding);
		}
	}
	common.instructions = reader;
	return common;
}

struct cfa_machine {
	struct common common;
	uint64_t bytes_to_go; // until the instruction whose rule is wanted
	bool is_past, is_outermost;
	struct frame_rule rule, remembered[MOST_REMEMBERED];
	unsigned depth;
};

static void advance(struct cfa_machine *machine, uint64_t units)
{
	uint64_t bytes = units * machine->common.code_factor;
	machine->is_past = bytes > machine->bytes_to_go;
	machine->bytes_to_go -= bytes;
}

static void set_base(struct cfa_machine *machine, int64_t reg)
{
	machine->rule.base = reg == DWARF_SP   ? FRAME_FROM_SP
			     : reg == DWARF_BP ? FRAME_FROM_BP
					       : FRAME_UNKNOWN;
}

static void set_saved(struct cfa_machine *machine, int64_t reg, enum saved_bp place, int64_t offset)
{
	if (reg != DWARF_BP)
		return;
	machine->rule.saved_bp = place;
	machine->rule.bp_offset = (int32_t)offset;
}

static void define_cfa_by_expression(struct cfa_machine *machine, struct dwarf_reader expression)
{
	bool is_by_bp = read_fixed(&expression, 1) == DW_OP_breg0 + DWARF_BP;
	machine->rule.cfa_offset = (int32_t)read_signed(&expression);
	bool is_stored = read_fixed(&expression, 1) == DW_OP_deref && expression.next == expression.end;
	machine->rule.base = is_by_bp && is_stored ? FRAME_STORED_BY_BP : FRAME_UNKNOWN;
}

// Returns false if the instruction is of another kind.
static bool run_cfa_instruction(struct cfa_machine *machine, int opcode, struct dwarf_reader *reader)
{
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register)
		set_base(machine, read_unsigned(reader));
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		machine->rule.cfa_offset = (int32_t)read_unsigned(reader);
	else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
		machine->rule.cfa_offset =
			(int32_t)((uint64_t)read_signed(reader) * machine->common.data_factor);
	else if (opcode == DW_CFA_def_cfa_expression)
		define_cfa_by_expression(machine, read_block(reader));
	else
		return opcode == DW_CFA_def_cfa_register;
	return true;
}

// For the instructions that say where register `reg` is saved.
static void run_register_instruction(struct cfa_machine *machine, int opcode, int64_t reg,
				     struct dwarf_reader *reader)
{
	switch (opcode) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf: {
		uint64_t units = read_leb128(reader, opcode == DW_CFA_offset_extended_sf);
		set_saved(machine, reg, BP_BY_CFA, (int64_t)(units * machine->common.data_factor));
		break;
	}
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
	case DW_CFA_same_value:
		set_saved(machine, reg, BP_UNCHANGED, 0);
		break;
	case DW_CFA_undefined:
		machine->is_outermost |= reg == DWARF_RETURN_ADDRESS;
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression: {
		struct dwarf_reader expression = read_block(reader);
		if (read_fixed(&expression, 1) == DW_OP_breg0 + DWARF_BP)
			set_saved(machine, reg, BP_BY_BP, read_signed(&expression));
		break;
	}
	default: // the others have one more number
		read_unsigned(reader);
		break;
	}
}

static void run_instruction(struct cfa_machine *machine, struct dwarf_reader *reader)
{
	int opcode = (int)read_fixed(reader, 1), operand = opcode & ~OPCODE_BITS;
	if ((opcode & OPCODE_BITS) == DW_CFA_advance_loc)
		advance(machine, operand);
	else if (opcode & OPCODE_BITS)
		run_register_instruction(machine, opcode & OPCODE_BITS, operand, reader);
	else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
		advance(machine, read_fixed(reader, 1 << (opcode - DW_CFA_advance_loc1)));
	else if (opcode == DW_CFA_remember_state)
		machine->remembered[machine->depth++ % MOST_REMEMBERED] = machine->rule;
	else if (opcode == DW_CFA_restore_state)
		machine->rule = machine->remembered[--machine->depth % MOST_REMEMBERED];
	else if (opcode == DW_CFA_GNU_args_size)
		read_unsigned(reader);
	else if (opcode != DW_CFA_nop && !run_cfa_instruction(machine, opcode, reader))
		run_register_instruction(machine, opcode, read_unsigned(reader), reader);
}

static void run(struct cfa_machine *machine, struct dwarf_reader instructions)
{
	while (instructions.next < instructions.end && !machine->is_past)
		run_instruction(machine, &instructions);
}

// `entry` is the address of the frame description entry (FDE) of the function `offset` bytes before the pc.
static struct frame_rule rule_in_function(uintptr_t entry, uint64_t offset)
{
	struct dwarf_reader reader = open_entry(entry);
	uintptr_t after_length = (uintptr_t)reader.next;
	struct cfa_machine machine = {
		.common = read_common(after_length - read_fixed(&reader, sizeof(uint32_t))),
		.bytes_to_go = offset};
	read_encoded(&reader, machine.common.address_encoding); // the function's start
	if (offset >= read_encoded(&reader, machine.common.address_encoding))
		return (struct frame_rule){.base = FRAME_UNKNOWN};
	if (machine.common.has_augmentation_data)
		read_block(&reader);
	run(&machine, machine.common.instructions);
	run(&machine, reader);
	return machine.is_outermost ? (struct frame_rule){.base = FRAME_OUTERMOST} : machine.rule;
}

// The header of .eh_frame_hdr, as every linker writes it. Its table is sorted, and holds distances from the
// header.
struct index_header {
	uint8_t version, section_encoding, count_encoding, table_encoding;
	int32_t section;
	uint32_t count;
};

struct index_entry {
	int32_t function, description;
};

static struct frame_rule rule_by_index(uintptr_t index, uintptr_t pc)
{
	struct index_header header = {0};
	peek(&header, index, sizeof(header));
	if (header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return (struct frame_rule){.base = FRAME_UNKNOWN};
	struct index_entry found = {0}, entry;
	for (uint64_t low = 0, high = header.count; low < high;) {
		uint64_t middle = (low + high) / 2;
		if (peek(&entry, index + sizeof(header) + middle * sizeof(entry), sizeof(entry)) &&
		    index + entry.function <= pc) {
			found = entry;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found.description ? rule_in_function(index + found.description, pc - (index + found.function))
				 : (struct frame_rule){.base = FRAME_UNKNOWN};
}

// An FDE has the distance back to its CIE, where that has 0, and then the distance to its function and the
// length.
static struct frame_rule rule_by_search(uintptr_t entries, uintptr_t pc)
{
	struct {
		uint32_t bytes, common;
		int32_t function;
		uint32_t length;
	} entry;
	for (; peek(&entry, entries, sizeof(entry)) && entry.bytes;
	     entries += sizeof(entry.bytes) + entry.bytes) {
		uint64_t offset = pc - (entries + offsetof(typeof(entry), function) + entry.function);
		if (entry.common && offset < entry.length)
			return rule_in_function(entries, offset);
	}
	return (struct frame_rule){.base = FRAME_UNKNOWN};
}

struct frame_rule frame_rule_at(struct frame_tables tables, uintptr_t pc)
{
	return tables.index ? rule_by_index(tables.index, pc) : rule_by_search(tables.entries, pc);
}

// No segment says where a static program's .eh_frame is, but it starts with the CIE that all compilers write.
static uintptr_t find_entries(uintptr_t start, uintptr_t end)
{
	static const char after_length[] = "\0\0\0\0\1zR\0\1\x78\x10\1\x1b";
	for (uintptr_t at = align_up(start, sizeof(uint32_t)); at < end; at += sizeof(uint32_t))
		if (peek_word(at + sizeof(uint32_t)) == *(const uint64_t *)after_length &&
		    peek_is_readable(at, sizeof(uint32_t) + sizeof(after_length)) &&
		    memcmp((const char *)at + sizeof(uint32_t), after_length, sizeof(after_length) - 1) == 0)
			return at;
	return 0;
}

struct frame_tables frame_tables_find(const struct loaded_elf *elf)
{
	struct frame_tables tables = {.index = loaded_elf_segment(elf, PT_GNU_EH_FRAME)};
	// It is in the last segment that is not writable.
	for (const Elf64_Phdr *segment = elf->segments + elf->segment_count;
	     !tables.index && segment-- > elf->segments;) {
		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) {
			uintptr_t start = elf->bias + segment->p_vaddr;
			tables.entries = find_entries(start, start + segment->p_filesz);
			break;
		}
	}
	return tables;
}
