// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=20600000 exit=0
// Loops that have long been hot change one of their own instructions for the first time, through a
// register, and that very pass shows it.
//
// 20000000 to get past the first traced window, then 3 loops of 200000 iterations of addsd.
#include "hazard.h"

// The patch turns the 0 at label 3 into 1, half way through.
#define LOOP(name, patch)                                      \
	extern const char name[], name##_end[];                \
	__asm__(".text\n" #name ": xor %eax, %eax\n"           \
		"mov $200000, %edi; lea 3f(%rip), %rsi\n"      \
		"1: cmp $100000, %edi; setle %dl\n" patch "\n" \
		"2: mov $0, %cl\n"                             \
		"3: movzbl %cl, %ecx; add %rcx, %rax\n"        \
		"addsd %xmm0, %xmm0; dec %edi; jnz 1b; ret\n" #name "_end:\n")

LOOP(by_base, "mov %dl, -1(%rsi)");
LOOP(by_index, "mov $-1, %r8; lea 7(%rsi), %r9; mov %dl, (%r9,%r8,8)");
LOOP(seldom, "jne 2f; mov %dl, -1(%rsi)");

static void run(const char *start, const char *end)
{
	char *page = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	memcpy(page, start, end - start);
	SAY("%ld\n", ((long (*)(double))page)(0));
}

int main(void)
{
	work(20000000);
	run(by_base, by_base_end);
	run(by_index, by_index_end);
	run(seldom, seldom_end);
}
