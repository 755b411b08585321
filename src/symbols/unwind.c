#include "symbols/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
enum { DWARF_FP = 29, DWARF_SP = 31 };
// Pointer authentication signs a return address in its upper bits.
static const uint64_t address_mask = (1ul << 48) - 1;
#else
enum { DWARF_FP = 6, DWARF_SP = 7 };
static const uint64_t address_mask = UINT64_MAX;
#endif

static struct frame_value in_register(uint64_t number, uint64_t offset)
{
	enum frame_base base = number == DWARF_SP ? BASE_SP : number == DWARF_FP ? BASE_FP : BASE_UNKNOWN;
	return (struct frame_value){.base = base, .offset = (int64_t)offset};
}

// Knows the expressions that compilers write, including those of a function that realigns its stack.
static struct frame_value reduce(const Dwarf_Op *operations, size_t count)
{
	struct frame_value value = {0};
	for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
		if (value.is_stored)
			return (struct frame_value){0};
		if (operation->atom == DW_OP_call_frame_cfa)
			value = (struct frame_value){.base = BASE_CFA};
		else if (operation->atom == DW_OP_bregx)
			value = in_register(operation->number, operation->number2);
		else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
			value = in_register(operation->atom - DW_OP_breg0, operation->number);
		else if (operation->atom == DW_OP_plus_uconst)
			value.offset = (int64_t)(value.offset + operation->number);
		else if (operation->atom == DW_OP_deref)
			value.is_stored = true;
		else
			return (struct frame_value){0};
	}
	return value;
}

static struct frame_value saved_register(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *operations;
	size_t count;
	if (dwarf_frame_register(frame, number, room, &operations, &count) < 0)
		return (struct frame_value){0};
	if (count == 0)
		return (struct frame_value){.base = operations ? BASE_UNDEFINED : BASE_UNCHANGED};
	struct frame_value place = reduce(operations, count);
	return place.is_stored ? (struct frame_value){0}
			       : (struct frame_value){place.base, place.offset, true};
}

struct unwind_rule unwind_rule_at(Dwarf_CFI *cfi, uint64_t address)
{
	struct unwind_rule rule = {0};
	Dwarf_Frame *frame;
	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) < 0)
		return rule;
	Dwarf_Op *operations;
	size_t count;
	bool is_signal_frame;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	if (return_register >= 0 && !is_signal_frame && dwarf_frame_cfa(frame, &operations, &count) == 0)
		rule = (struct unwind_rule){reduce(operations, count), saved_register(frame, return_register),
					    saved_register(frame, DWARF_FP)};
	free(frame);
	return rule;
}

// Returns 0 if the value is unknown.
static uint64_t evaluate(struct frame_value value, const struct stack_copy *stack,
			 const struct frame_registers *registers, uint64_t cfa)
{
	const uint64_t bases[] = {[BASE_CFA] = cfa, [BASE_SP] = registers->sp, [BASE_FP] = registers->fp};
	if (!bases[value.base])
		return 0;
	uint64_t result = bases[value.base] + value.offset, place = result - stack->address;
	if (!value.is_stored)
		return result;
	if (stack->size < sizeof(result) || place > stack->size - sizeof(result))
		return 0;
	memcpy(&result, stack->bytes + place, sizeof(result));
	return result;
}

enum unwound unwind_step(const struct unwind_rule *rule, const struct stack_copy *stack,
			 struct frame_registers *registers)
{
	if (rule->return_address.base == BASE_UNDEFINED)
		return UNWOUND_TO_END;
	struct frame_registers caller = {.sp = evaluate(rule->cfa, stack, registers, 0)};
	caller.pc = address_mask & (rule->return_address.base == BASE_UNCHANGED
					    ? registers->link
					    : evaluate(rule->return_address, stack, registers, caller.sp));
	caller.fp = rule->fp.base == BASE_UNCHANGED ? registers->fp
						    : evaluate(rule->fp, stack, registers, caller.sp);
	// An epilogue has already restored a frame pointer that is still said to be below the stack pointer.
	if (rule->fp.base == BASE_CFA && caller.sp + rule->fp.offset < registers->sp)
		caller.fp = registers->fp;
	if (!caller.pc || caller.sp < registers->sp)
		return UNWOUND_NO_FURTHER;
	*registers = caller;
	return UNWOUND_TO_CALLER;
}
