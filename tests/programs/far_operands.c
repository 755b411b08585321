// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=2000000 exit=0 needs=avx2,bmi2
// Code far from all else uses RIP-relative operands, with instructions that have implicit registers.
//
// 2 places x 200000 iterations x (addsd + 4 lanes of vaddpd).
#include "hazard.h"

extern const char start[], end[];

__asm__(".text\n"
	".p2align 6\n"
	"start: push %rbx\n"
	"xor %r8d, %r8d\n"
	"1: addsd 3f(%rip), %xmm0\n"
	"vaddpd 3f(%rip), %ymm1, %ymm1\n"
	"mov %rdi, %rdx\n"
	"mulx 4f(%rip), %rsi, %rbx\n"
	"add %rsi, %r8\n"
	"addq $3, 4f(%rip)\n"
	"mov %rdi, %rcx\n"
	"lock cmpxchg16b 5f(%rip)\n"
	"add 4f(%rip), %ah\n"
	"push 4f(%rip)\n"
	"pop 5f(%rip)\n"
	"lea 2f(%rip), %rax\n"
	"mov %rax, 6f(%rip)\n"
	"call *6f(%rip)\n"
	"dec %rdi\n"
	"jnz 1b\n"
	"pop %rbx\n"
	"mov %r8, %rax\n"
	"vzeroupper\n"
	"2: ret\n"
	".p2align 12\n"
	"3: .double 1, 1, 1, 1\n"
	"4: .quad 7, 0\n"
	"5: .quad 0, 0\n"
	"6: .quad 0\n"
	"end:\n");

int main(void)
{
	const uintptr_t places[] = {0x20000000, 0x200000000000};
	size_t offset = (uintptr_t)start % 4096;
	for (int i = 0; i < 2; i++) {
		char *pages = mmap((void *)places[i], 8192, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(pages + offset, start, end - start);
		mprotect(pages, 4096, PROT_READ | PROT_EXEC);
		SAY("%ld\n", ((long (*)(long))(pages + offset))(200000));
	}
}
