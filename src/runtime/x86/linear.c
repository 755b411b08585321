#include "runtime/x86/linear.h"

#include "runtime/base/base.h"
#include "runtime/x86/relocate.h"

static const struct linear unknown;

static struct linear constant(uint64_t value)
{
	return (struct linear){.is_known = true, .constant = value};
}

static struct linear input(int number)
{
	struct linear value = constant(0);
	value.factors[number] = 1;
	return value;
}

static void add_multiple(struct linear *sum, const struct linear *addend, uint64_t factor)
{
	sum->is_known &= addend->is_known;
	sum->constant += factor * addend->constant;
	for (int i = 0; i < MAX_INPUTS; i++)
		sum->factors[i] += factor * addend->factors[i];
}

void iteration_begin(struct iteration_state *iteration)
{
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		iteration->registers[reg] = input(reg);
	iteration->has_branched = false;
}

struct linear iteration_address(const struct iteration_state *iteration, struct memory_operand address)
{
	if (address.segment || address.is_32_bit)
		return unknown;
	struct linear sum = constant((int64_t)address.displacement);
	if (address.base != NO_REGISTER)
		add_multiple(&sum, &iteration->registers[address.base], 1);
	if (address.index != NO_REGISTER)
		add_multiple(&sum, &iteration->registers[address.index], address.scale);
	return sum;
}

static bool is_stack_slot(struct memory_operand address)
{
	return address.base == RSP && address.index == NO_REGISTER && !address.segment && !address.is_32_bit;
}

// A loop that is short of registers keeps its pointers and strides on the stack.
static struct linear load(struct iteration_state *iteration, struct memory_operand address)
{
	if (!is_stack_slot(address))
		return unknown;
	int slot = 0;
	while (slot < iteration->slot_count && iteration->slots[slot] != address.displacement)
		slot++;
	if (slot == iteration->slot_count) {
		if (slot == MAX_SLOTS || iteration->has_branched)
			return unknown;
		iteration->slots[iteration->slot_count++] = address.displacement;
	}
	return iteration->changed_slots >> slot & 1 ? unknown : input(REGISTER_COUNT + slot);
}

static void note_stores(struct iteration_state *iteration, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	if (shape->registers_written & REGISTER_BIT(RSP))
		iteration->changed_slots = ~0u;
	for (int k = 0; k < shape->access_count; k++) {
		const struct memory_access *access = &shape->accesses[k];
		struct memory_operand to = access_memory(instruction, access);
		if (!(access->kinds & ACCESS_STORE) || !is_stack_slot(to))
			continue;
		for (int slot = 0; slot < iteration->slot_count; slot++) {
			int64_t distance = (int64_t)iteration->slots[slot] - to.displacement;
			if (distance > -(int64_t)sizeof(uint64_t) && distance < access->bytes)
				iteration->changed_slots |= 1u << slot;
		}
	}
}

static struct linear source_of(struct iteration_state *iteration, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	if (shape->source_register != NO_REGISTER)
		return iteration->registers[shape->source_register];
	if (shape->access_count)
		return load(iteration, access_memory(instruction, &shape->accesses[0]));
	return constant(instruction_constant(instruction));
}

static struct linear effective_address(const struct iteration_state *iteration, const struct instruction *lea)
{
	if (lea->shape->is_rip_relative)
		return constant(instruction_data_address(lea));
	struct memory_access operand = {.form = lea->shape->lea_form, .is_explicit = true};
	return iteration_address(iteration, access_memory(lea, &operand));
}

static struct linear result_of(struct iteration_state *iteration, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	if (shape->arithmetic == ARITHMETIC_LEA)
		return effective_address(iteration, instruction);
	struct linear source = source_of(iteration, instruction);
	struct linear result = iteration->registers[shape->register_operand];
	switch (shape->arithmetic) {
	case ARITHMETIC_ADD:
		add_multiple(&result, &source, 1);
		return result;
	case ARITHMETIC_SUBTRACT:
		add_multiple(&result, &source, -1);
		return result;
	case ARITHMETIC_SHIFT_LEFT: {
		struct linear shifted = constant(0);
		add_multiple(&shifted, &result, 1ul << source.constant % 64);
		return shifted;
	}
	default:
		return source;
	}
}

void iteration_follow(struct iteration_state *iteration, const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	note_stores(iteration, instruction);
	iteration->has_branched |= shape->flow == FLOW_BRANCH;
	if (shape->arithmetic != ARITHMETIC_OTHER) {
		iteration->registers[shape->register_operand] = result_of(iteration, instruction);
		return;
	}
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (shape->registers_written & REGISTER_BIT(reg))
			iteration->registers[reg] = unknown;
}

// What an iteration adds to an input.
static struct linear change_of(const struct iteration_state *iteration, int number)
{
	if (number >= REGISTER_COUNT)
		return constant(0);
	struct linear change = iteration->registers[number];
	change.factors[number]--;
	return change;
}

static bool is_constant(const struct linear *value)
{
	for (int i = 0; i < MAX_INPUTS; i++)
		if (value->factors[i])
			return false;
	return value->is_known;
}

bool iteration_steps_input(const struct iteration_state *iteration, int number, uint64_t *step)
{
	struct linear change = change_of(iteration, number);
	*step = change.constant;
	return is_constant(&change);
}

static struct linear difference(const struct iteration_state *iteration, const struct linear *value)
{
	struct linear sum = value->is_known ? constant(0) : unknown;
	for (int i = 0; i < MAX_INPUTS; i++) {
		if (!value->factors[i])
			continue;
		struct linear change = change_of(iteration, i);
		add_multiple(&sum, &change, value->factors[i]);
	}
	return sum;
}

struct linear iteration_stride(const struct iteration_state *iteration, const struct linear *value)
{
	struct linear stride = difference(iteration, value), acceleration = difference(iteration, &stride);
	return is_constant(&acceleration) && !acceleration.constant ? stride : unknown;
}
