// The kernel's signal frame on x86-64, and the program's state inside it.
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "runtime/x86/cpu.h"

// ucontext_t as the kernel has it: glibc's goes on further.
struct signal_context {
	unsigned long flags;
	void *link;
	stack_t stack;
	mcontext_t machine;
	uint64_t mask;
};

static inline uintptr_t context_pc(const struct signal_context *context)
{
	return context->machine.gregs[REG_RIP];
}

static inline uintptr_t context_stack_pointer(const struct signal_context *context)
{
	return context->machine.gregs[REG_RSP];
}

static inline void context_set_pc(struct signal_context *context, const void *pc)
{
	context->machine.gregs[REG_RIP] = (greg_t)pc;
}

uint64_t context_register(const struct signal_context *context, int reg);
void context_to_cpu(struct cpu *cpu, const struct signal_context *context);
void context_from_cpu(struct signal_context *context, const struct cpu *cpu);
// Makes a return to `context` enter the dispatcher, which goes on from struct cpu.
void context_enter_runtime(struct signal_context *context, struct cpu *cpu);

struct handler_call {
	uintptr_t handler, restorer;
	uintptr_t stack_top; // 0 for the stack that the program is on
	uintptr_t stack_limit;
	const siginfo_t *info;
};

// Pushes a frame with `saved`, the program's registers and the extended state that `saved` points to, and
// sets up `cpu` to enter the handler. Returns false if the frame does not fit.
bool signal_frame_push(struct cpu *cpu, const struct signal_context *saved, const struct handler_call *call);
// Reads the frame that the program's rt_sigreturn names.
bool signal_frame_pop(struct cpu *cpu, struct signal_context *context);
