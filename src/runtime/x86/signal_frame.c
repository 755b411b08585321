// The kernel's signal frame on x86-64, and the program's state inside it.
#include "runtime/base/base.h"
#include "runtime/x86/cpu.h"

enum { RED_ZONE = 128, TRAP_FLAG = 1 << 8, DIRECTION_FLAG = 1 << 10, RESUME_FLAG = 1 << 16 };

struct signal_frame {
	uintptr_t return_address;
	struct signal_context context;
	siginfo_t info;
};

static const uint8_t slot_of[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
						REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
						REG_R12, REG_R13, REG_R14, REG_R15};

uintptr_t context_pc(const struct signal_context *context)
{
	return context->machine.gregs[REG_RIP];
}

uintptr_t context_stack_pointer(const struct signal_context *context)
{
	return context->machine.gregs[REG_RSP];
}

void context_set_pc(struct signal_context *context, const void *pc)
{
	context->machine.gregs[REG_RIP] = (greg_t)pc;
}

uint64_t context_register(const struct signal_context *context, int number)
{
	return context->machine.gregs[slot_of[number]];
}

void context_to_cpu(struct cpu *cpu, const struct signal_context *context)
{
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		cpu->registers.general[reg] = context_register(context, reg);
	cpu->registers.flags = context->machine.gregs[REG_EFL];
	cpu->pc = context_pc(context);
}

void context_from_cpu(struct signal_context *context, const struct cpu *cpu)
{
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		context->machine.gregs[slot_of[reg]] = (greg_t)cpu->registers.general[reg];
	context->machine.gregs[REG_EFL] = (greg_t)cpu->registers.flags;
	context->machine.gregs[REG_RIP] = (greg_t)cpu->pc;
}

void context_enter_runtime(struct signal_context *context, struct cpu *cpu)
{
	cpu->exit = 0;
	context->machine.gregs[REG_RIP] = (greg_t)enter_runtime;
	context->machine.gregs[REG_RSP] = (greg_t)cpu->runtime_stack;
	context->machine.gregs[REG_EFL] = 0;
}

void context_reset_floating_point(struct signal_context *context)
{
	context->machine.fpregs = NULL;
}

static size_t extended_state_bytes(const struct _libc_fpstate *state)
{
	const struct _fpx_sw_bytes *description = (const struct _fpx_sw_bytes *)(state + 1) - 1;
	return description->magic1 == FP_XSTATE_MAGIC1 ? description->extended_size : sizeof(*state);
}

// Signals are blocked, so a fault would be fatal. A system call that writes there grows the stack all the
// same.
static bool is_writable(uintptr_t start, uintptr_t end)
{
	for (uintptr_t address = start; address < end; address = align_up(address + 1, PAGE_BYTES))
		if (sys(SYS_rt_sigpending, address, 1) == -EFAULT)
			return false;
	return start < end;
}

bool signal_frame_push(struct cpu *cpu, const struct signal_context *saved, const struct handler_call *call)
{
	size_t state_bytes = extended_state_bytes(saved->machine.fpregs);
	uintptr_t top = call->stack_top ? call->stack_top : cpu->registers.general[RSP] - RED_ZONE;
	uintptr_t state = align_down(top - state_bytes, 64);
	uintptr_t address = align_down(state - sizeof(struct signal_frame), 16) - sizeof(uintptr_t);

	struct signal_frame frame = {call->restorer, *saved, *call->info};
	context_from_cpu(&frame.context, cpu);
	frame.context.machine.fpregs = (fpregset_t)state;
	if (address < call->stack_limit || !is_writable(address, state + state_bytes))
		return false;
	memcpy((void *)state, saved->machine.fpregs, state_bytes);
	memcpy((void *)address, &frame, sizeof(frame));

	cpu->registers.general[RSP] = address;
	cpu->registers.general[RDI] = call->info->si_signo;
	cpu->registers.general[RSI] = address + offsetof(struct signal_frame, info);
	cpu->registers.general[RDX] = address + offsetof(struct signal_frame, context);
	cpu->registers.general[RAX] = 0;
	cpu->registers.flags &= ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
	cpu->pc = call->handler;
	return true;
}

bool signal_frame_pop(struct cpu *cpu, struct signal_context *context)
{
	if (!guest_copy(context, (const void *)cpu->registers.general[RSP], sizeof(*context)))
		return false;
	context_to_cpu(cpu, context);
	return true;
}
