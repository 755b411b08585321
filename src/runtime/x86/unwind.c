// Walks a stack of the program's. Its return addresses are its own, so its .eh_frame applies. Where that is
// missing or wrong, as in hand-written kernels, the stack is searched for the next frame that it does
// explain. Nothing on the stack is trusted, and a walk only ever moves up.
#include "runtime/base/base.h"
#include "runtime/base/peek.h"
#include "runtime/process/process.h"
#include "runtime/recording/arrays.h"
#include "runtime/x86/call_sites.h"

enum {
	WORD = sizeof(uintptr_t),
	SEARCH_BYTES = 256 << 10, // more than the buffers that BLAS kernels keep on the stack
	LONGEST_FUNCTION_BYTES = 128 << 10,
	CONFIRMING_FRAMES = 4,
	SAVED_REGISTERS = 8,
};
#define LOWEST_CODE 0x10000ul
#define HIGHEST_CODE (1ul << 47)

enum unwind_result { STEP_TAKEN, STEP_AT_END, STEP_LOST };

struct stack_frame unwind_start(struct unwind_registers registers)
{
	return (struct stack_frame){.site = site_before(registers.pc + 1),
				    .sp = registers.sp,
				    .fp = registers.fp,
				    .stack_end = UINTPTR_MAX};
}

static uintptr_t word_on_stack(const struct stack_frame *frame, uintptr_t address)
{
	return address >= frame->stack_start && address <= frame->stack_end - WORD ? peek_word(address) : 0;
}

static const struct unwind_site *site_in_word(uintptr_t word)
{
	return word >= LOWEST_CODE && word < HIGHEST_CODE ? site_before(word) : NULL;
}

static enum unwind_result follow_rule(struct stack_frame *frame, struct frame_rule rule)
{
	if (rule.base == FRAME_OUTERMOST)
		return STEP_AT_END;
	uintptr_t cfa = (rule.base == FRAME_FROM_SP ? frame->sp : frame->fp) + rule.cfa_offset;
	if (rule.base == FRAME_STORED_BY_BP)
		cfa = word_on_stack(frame, cfa);
	const struct unwind_site *caller = rule.base != FRAME_UNKNOWN && cfa > frame->sp
						   ? site_in_word(word_on_stack(frame, cfa - WORD))
						   : NULL;
	if (!caller)
		return STEP_LOST;
	// A coroutine and a signal handler return to code that did not call them.
	if (caller->call == NO_CALL)
		return STEP_AT_END;
	if (rule.saved_bp != BP_UNCHANGED)
		frame->fp =
			word_on_stack(frame, (rule.saved_bp == BP_BY_CFA ? cfa : frame->fp) + rule.bp_offset);
	frame->sp = cfa;
	frame->site = caller;
	return STEP_TAKEN;
}

// Earlier calls have left their return addresses on the stack too, but their callers' frames have since been
// written over.
static bool has_callers(struct stack_frame frame)
{
	for (int found = 0; found < CONFIRMING_FRAMES; found++) {
		enum unwind_result step = follow_rule(&frame, frame.site->rule);
		if (step != STEP_TAKEN)
			return step == STEP_AT_END && (found || frame.site->rule.base == FRAME_OUTERMOST);
	}
	return true;
}

// The lost function has either left %rbp alone, or saved it just below its return address.
static bool try_return_address(struct stack_frame *frame, uintptr_t slot, const struct unwind_site *site)
{
	struct stack_frame caller = *frame;
	caller.site = site;
	caller.sp = slot + WORD;
	for (uintptr_t saved = 1; !has_callers(caller); saved++) {
		if (saved > SAVED_REGISTERS)
			return false;
		caller.fp = word_on_stack(frame, slot - saved * WORD);
	}
	*frame = caller;
	return true;
}

// Go, JITs and static programs have no index to an .eh_frame, but may keep a chain of frame pointers.
static bool follow_frame_pointer(struct stack_frame *frame)
{
	static const struct frame_rule rule = {2 * WORD, -2 * WORD, FRAME_FROM_BP, BP_BY_CFA};
	return frame->site->rule.base == FRAME_UNKNOWN && follow_rule(frame, rule) == STEP_TAKEN;
}

// The commonest leftovers are those of the dynamic linker, whose calls go nowhere near the lost function.
static bool may_have_called(const struct unwind_site *site, const struct unwind_site *lost)
{
	uintptr_t callee = process.data->calls[site->call].callee;
	return !callee || lost->address - callee < LONGEST_FUNCTION_BYTES || site->callee_jumps_away;
}

static bool try_slot(struct stack_frame *frame, uintptr_t slot, uintptr_t word)
{
	const struct unwind_site *site = site_in_word(word);
	if (!site || site->call == NO_CALL)
		return false;
	return (may_have_called(site, frame->site) && try_return_address(frame, slot, site)) ||
	       (slot == frame->fp + WORD && follow_frame_pointer(frame));
}

// It keeps to the block or mapping that holds the stack. Another thread may unmap what lies beyond at any
// moment, and the frames there would be another coroutine's.
static bool search(struct stack_frame *frame)
{
	struct array_span stack = arrays_find(frame->sp - WORD);
	frame->stack_start = stack.start;
	frame->stack_end = stack.end;
	uintptr_t start = align_down(frame->sp, WORD), end = MIN(start + SEARCH_BYTES, stack.end);
	for (uintptr_t slot = start; slot + WORD <= end; slot += WORD) {
		if ((slot == start || slot % PAGE_BYTES == 0) && !peek_is_readable(slot, WORD))
			break;
		if (try_slot(frame, slot, *(const uintptr_t *)slot))
			return true;
	}
	return false;
}

bool unwind_step(struct stack_frame *frame)
{
	enum unwind_result step = frame->site ? follow_rule(frame, frame->site->rule) : STEP_AT_END;
	if (step == STEP_AT_END || (step == STEP_LOST && !search(frame)))
		return false;
	frame->call = frame->site->call;
	frame->return_slot = frame->sp - WORD;
	return true;
}

bool unwind_is_outermost(const struct stack_frame *frame)
{
	return frame->site && frame->site->rule.base == FRAME_OUTERMOST;
}
