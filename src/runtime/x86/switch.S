// The crossings between translated code, the runtime and the kernel. arch.h describes each entry point.
// None of this touches the program's stack: its red zone may be live.
#include <asm/prctl.h>
#include <asm/unistd.h>

#include "runtime/shared/asm_constants.h"
#include "runtime/x86/cpu_offsets.h"

#define REGISTER(n) %gs:CPU_REGISTERS + 8 * n
#define SPILL(n) %gs:CPU_SPILLS + 8 * n

.macro entry name
	.globl \name
	.hidden \name
\name:
.endm

// Applies `step` to the name and number of every general register but %rsp.
.macro each_register step
	\step rax, 0;  \step rcx, 1;  \step rdx, 2;  \step rbx, 3
	\step rbp, 5;  \step rsi, 6;  \step rdi, 7;  \step r8, 8
	\step r9, 9;   \step r10, 10; \step r11, 11; \step r12, 12
	\step r13, 13; \step r14, 14; \step r15, 15
.endm
.macro save name, number
	mov %\name, REGISTER(\number)
.endm
.macro restore name, number
	mov REGISTER(\number), %\name
.endm
.macro push_saved name, number
	pushq REGISTER(\number)
.endm

// From the C arguments (number, arguments[6]).
.macro load_syscall
	mov %rdi, %rax
	mov 0(%rsi), %rdi
	mov 16(%rsi), %rdx
	mov 24(%rsi), %r10
	mov 32(%rsi), %r8
	mov 40(%rsi), %r9
	mov 8(%rsi), %rsi
.endm

	.text
	.globl _start
_start:
	test %rdi, %rdi // after an exec it is 0
	jnz runtime_take_over
	mov %rsp, %rdi
	call runtime_start

entry lookup_missed
	mov %r11, %gs:CPU_PC
	movl $LOOKUP_EXIT, %gs:CPU_EXIT
	mov SPILL(1), %rcx
	mov SPILL(11), %r11
entry leave_cache
	each_register save
	mov %rsp, REGISTER(4)
	mov %gs:CPU_RUNTIME_STACK, %rsp
	pushfq
	popq %gs:CPU_FLAGS
entry enter_runtime
	mov %gs:CPU_RUNTIME_STACK, %rsp
	pushq $0
	popfq // the program may have set the direction or alignment-check flag
.Ldispatch:
	mov %gs:CPU_SELF, %rdi
	call dispatch
	mov %rax, %gs:CPU_RESUME_AT
entry resume_start
	cmpl $0, %gs:CPU_SIGNAL_WAITING
	jne .Lsignal_self
	pushq %gs:CPU_FLAGS
	popfq
	each_register restore
	mov %rcx, SPILL(1) // KEPT_REGISTERS
	mov %r11, SPILL(11)
	mov REGISTER(4), %rsp
	jmp *%gs:CPU_RESUME_AT
.Lsignal_self:
	// Only the kernel writes a signal frame with all extended state, so ask it for one.
	mov $__NR_getpid, %eax
	syscall
	mov %eax, %edi
	mov $__NR_gettid, %eax
	syscall
	mov %eax, %esi
	mov $TICK_SIGNAL, %edx
	lea self_signal_info(%rip), %r10
	mov $__NR_rt_tgsigqueueinfo, %eax
	syscall
entry resume_signalled
	jmp resume_start
entry resume_end

entry resume_natively
	mov %ss, %eax
	push %rax
	pushq REGISTER(4)
	pushq %gs:CPU_FLAGS
	mov %cs, %eax
	push %rax
	pushq %gs:CPU_PC
	each_register push_saved
	push %rdi
	mov $__NR_arch_prctl, %eax
	mov $ARCH_SET_GS, %edi
	xor %esi, %esi
	syscall
	mov $__NR_rt_sigprocmask, %eax
	mov $2, %edi // SIG_SETMASK
	mov %rsp, %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	pop %rdi
	.irp name, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax
	pop %\name
	.endr
	iretq

entry guest_syscall
	load_syscall
entry guest_syscall_start
	cmpl $0, %gs:CPU_SIGNAL_WAITING
	jne guest_syscall_restart
	syscall
entry guest_syscall_end
	ret
entry guest_syscall_restart
	mov $SYSCALL_RESTART, %rax
	ret

entry clone_into
	push %rbx
	push %rbp
	mov %rdx, %rbx
	mov %rsp, %rbp
	load_syscall
	syscall
	test %rax, %rax
	jz .Lchild
	pop %rbp
	pop %rbx
	ret
.Lchild:
	xor %esi, %esi
	cmp %rsp, %rbp
	cmovne %rsp, %rsi
	mov %rbx, %rdi
	mov CPU_RUNTIME_STACK(%rbx), %rsp
	call child_started
	jmp .Ldispatch

entry release_and_exit
	movl $0, (%rdi)
	mov %esi, %edi
	mov $__NR_exit, %eax
	syscall

entry guest_copy
	mov %rdx, %rcx
entry guest_copy_access
	rep movsb
	mov $1, %eax
	ret
entry guest_copy_failed
	xor %eax, %eax
	ret

entry signal_arrived
	pushq $0
	popfq
	jmp on_signal

entry load_context
	mov %rdi, %rsp
entry return_from_signal
	mov $__NR_rt_sigreturn, %eax
	syscall

// SI_USER, from pid 0. No other kind of real-time signal gets through when the queue is full.
	.section .rodata
self_signal_info:
	.zero 128

	.section .note.GNU-stack, "", @progbits
