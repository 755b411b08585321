// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=20200000 exit=0
// A loop that has long been hot rewrites one of its own instructions, and that very pass shows it.
//
// 20000000 to get past the first traced window, then 200000 iterations of addsd.
#include "hazard.h"

extern const char start[], end[];

__asm__(".text\n"
	"start: xor %eax, %eax\n"
	"mov $200000, %edi\n"
	"1: cmp $100000, %edi\n"
	"setle %dl\n"
	"mov %dl, 2f-1(%rip)\n"
	"mov $0, %cl\n"
	"2: movzbl %cl, %ecx\n"
	"add %rcx, %rax\n"
	"addsd %xmm0, %xmm0\n"
	"dec %edi\n"
	"jnz 1b\n"
	"ret\n"
	"end:\n");

int main(void)
{
	char *page = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	memcpy(page, start, end - start);
	work(20000000);
	SAY("%ld\n", ((long (*)(double))page)(0));
}
