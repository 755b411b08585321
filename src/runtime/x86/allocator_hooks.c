#include "runtime/x86/allocator_hooks.h"

#include "runtime/process/thread.h"

static void emit_exit_if(struct draft *draft, enum condition condition)
{
	draft_add_exit(draft, asm_jump(inserted(draft), condition), EXIT_ALLOCATOR, draft_block(draft)->pc,
		       draft->state);
}

static void emit_size_checks(struct draft *draft, enum hook hook)
{
	int size = argument_register(hook_size_argument(hook));
	if (hook == HOOK_CALLOC) {
		draft_spill(draft, R11);
		asm_move(inserted(draft), R11, RDI);
		asm_multiply(inserted(draft), R11, size);
		size = R11;
	}
	asm_compare_with(inserted(draft), size, at_thread(THREAD_OFFSET(allocations.largest_unfollowed)));
	emit_exit_if(draft, CONDITION_ABOVE);
	asm_subtract_from(inserted(draft), at_thread(THREAD_OFFSET(allocations.bytes_to_sample)), size);
	emit_exit_if(draft, CONDITION_NEGATIVE);
	if (hook == HOOK_CALLOC)
		draft_restore(draft, R11);
}

void allocator_emit_hook(struct draft *draft)
{
	enum hook hook = allocators_hook_at(draft_block(draft)->pc);
	if (hook == HOOK_RETURN) {
		asm_compare_with(inserted(draft), RSP, at_thread(THREAD_OFFSET(allocations.return_sp)));
		emit_exit_if(draft, CONDITION_ZERO);
	} else if (hook != HOOK_NONE && !draft->is_closed_loop) { // which may keep its count in an argument
		emit_size_checks(draft, hook);
	}
}
