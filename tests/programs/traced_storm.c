// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=16777216 fp64=16777216 exit=0 needs=avx2
// SIGALRM interrupts traced loops at any instruction: while they record a stay, test a line, or append a hit.
// The handler checks the registers that the loops only carry, from which the translator borrows. A checksum
// covers the others, and the carry flag.
//
// 2 loops x 2^21 rounds x one four-lane addition.
#include <immintrin.h>

#include "hazard.h"

enum { WORDS = 1 << 21, ROW_WORDS = 32 };

uint64_t words[WORDS];
uint64_t tight_loop(const uint64_t *row, long count, uint64_t sum);
uint64_t crowded_loop(const uint64_t *row, long count, uint64_t sum);
extern const char tight_start[], tight_end[], crowded_start[], crowded_end[];

// Between a loop's labels, each carried register holds its own number.
asm(".pushsection .text\n"
    ".macro begin name\n"
    "\\name\\()_loop: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "lea words(%rip), %rbp; mov %rdx, %rbx; vpxor %xmm0, %xmm0, %xmm0\n"
    ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; mov $\\n, %r\\n; .endr\n"
    "\\name\\()_start:\n"
    ".endm\n"
    ".macro end name\n"
    "\\name\\()_end: lea (%rbx, %rax), %rax\n"
    ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; add %r\\n, %rax; .endr\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; vzeroupper; ret\n"
    ".endm\n"

    // A stream, a load that is tested in a dead register, and a side exit. It counts in a register.
    "begin tight\n"
    "1: mov (%rdi), %rdx; and $0x1fffff, %edx\n"
    "vaddpd %ymm0, %ymm0, %ymm0\n"
    "add (%rbp, %rdx, 8), %rbx; mov %rdx, %rax; adc %rax, %rbx\n"
    "test $63, %dl; jz 3f\n"
    "2: add $8, %rdi; dec %rsi; jnz 1b; jmp 4f\n"
    "3: rol %rbx; jmp 2b\n"
    "4: end tight\n"

    // A stream, a gather, and a load under a live carry. No register is free.
    "begin crowded\n"
    "1: vpbroadcastq (%rdi), %ymm1; vpsrlq $43, %ymm1, %ymm1; vpcmpeqd %ymm2, %ymm2, %ymm2\n"
    "vpgatherqq %ymm2, (%rbp, %ymm1, 8), %ymm3\n"
    "vaddpd %ymm0, %ymm0, %ymm0; vmovq %xmm3, %rax\n"
    ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; add %r\\n, %rbx; .endr\n"
    "add %rax, %rbx; movzwl %ax, %ecx; mov (%rbp, %rcx, 8), %rdx; adc %rdx, %rbx\n"
    "add $8, %rdi; dec %rsi; jnz 1b\n"
    "end crowded\n"
    ".popsection\n");

static volatile long interruptions, wrong_registers;

static void check_registers(int number, siginfo_t *info, void *context)
{
	const char *pc = (const char *)REGISTER(context, RIP);
	if (!(pc >= tight_start && pc < tight_end) && !(pc >= crowded_start && pc < crowded_end))
		return;
	interruptions++;
	for (int n = 8; n <= 15; n++)
		wrong_registers += (&REGISTER(context, R8))[n - 8] != n;
	wrong_registers += REGISTER(context, RBP) != (greg_t)words;
}

int main(void)
{
	uint64_t sum = 1;
	for (long i = 0; i < WORDS; i++)
		words[i] = sum = sum * 6364136223846793005 + 1442695040888963407;
	// After a flush, tracing goes on even if the last cache is large enough for all the words.
	for (long i = 0; i < WORDS / 16; i += 8)
		_mm_clflush(&words[i]);
	handle(SIGALRM, check_registers, 0);
	alarm_every(100);
	for (long row = 0; row < WORDS; row += ROW_WORDS)
		sum = crowded_loop(words + row, ROW_WORDS, tight_loop(words + row, ROW_WORDS, sum));
	alarm_every(0);
	SAY("sum=%lx interrupted=%d wrong_registers=%ld\n", sum, interruptions > 0, wrong_registers);
	return 0;
}
