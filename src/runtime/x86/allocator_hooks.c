#include "runtime/x86/allocator_hooks.h"

#include "runtime/process/thread.h"

static void emit_exit_if(struct emitter *emitter, enum condition condition)
{
	emitter_add_exit(emitter, asm_jump(inserted(emitter), condition), EXIT_ALLOCATOR,
			 current_block(emitter)->pc, emitter->state);
}

static void emit_size_checks(struct emitter *emitter, enum hook hook)
{
	int size = argument_register(hook_size_argument(hook));
	if (hook == HOOK_CALLOC) {
		emitter_spill(emitter, R11);
		asm_move(inserted(emitter), R11, RDI);
		asm_multiply(inserted(emitter), R11, size);
		size = R11;
	}
	asm_compare_with(inserted(emitter), size, at_thread(THREAD_OFFSET(allocations.largest_unfollowed)));
	emit_exit_if(emitter, CONDITION_ABOVE);
	asm_subtract_from(inserted(emitter), at_thread(THREAD_OFFSET(allocations.bytes_to_sample)), size);
	emit_exit_if(emitter, CONDITION_NEGATIVE);
	if (hook == HOOK_CALLOC)
		emitter_restore(emitter, R11);
}

void allocator_emit_hook(struct emitter *emitter)
{
	enum hook hook = allocators_hook_at(current_block(emitter)->pc);
	if (hook == HOOK_RETURN) {
		asm_compare_with(inserted(emitter), RSP, at_thread(THREAD_OFFSET(allocations.return_sp)));
		emit_exit_if(emitter, CONDITION_ZERO);
	} else if (hook != HOOK_NONE && !emitter->is_closed_loop) { // which may keep its count in an argument
		emit_size_checks(emitter, hook);
	}
}
