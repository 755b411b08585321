// The frame of a probe's kernel. The kernels are assembly because they are about exact instructions.
#pragma once

#include "machine/stopwatch.h"

// clang-format off
// Defines a timed_kernel that runs `body` once an iteration. It finds its data in %rdi, and may change every
// register but %rbx, %rbp and %rsp. The label 1 is taken.
#define PROBE_KERNEL(name, begin, body, end) \
	static void name(size_t iterations, void *data) \
	{ \
		__asm__ volatile(begin "\n.p2align 6\n1:\n" body "\ndec %%rbx\njnz 1b\n" end \
				 : "+b"(iterations), "+D"(data) \
				 : \
				 : "cc", "memory", "rax", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", \
				   "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", \
				   "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", \
				   "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)"); \
	}

#define AS_TEXT(number) #number
#define TIMES(count, text) ".rept " AS_TEXT(count) "\n" text "\n.endr\n"
// The text once for each number of a list, which it knows as \r.
#define EACH(list, text) ".irp r," list "\n" text "\n.endr\n"
// clang-format on
