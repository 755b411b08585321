// build: gcc -O2 -no-pie -fno-pie $src -o $out
// expect: flops=12000000 fp64=12000000 exit=0
// Flags stay live across branches, jump tables and returns while a leaf keeps data in the whole red zone
// (non-PIE).
//
// Two loops of 1000000 iterations, each with three addpd (6 flops) on every path.
#include <stdint.h>
#include <stdio.h>

double acc[2] __attribute__((aligned(16)));
const double ones[2] __attribute__((aligned(16))) = {1, 1};
uint64_t leaf(long), calls(long);

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "table: .quad c0, c1, c2, c3\n"
    ".popsection\n"
    ".pushsection .text\n"
    ".macro NEXT\n"
    "imul $1664525, %r8d, %r8d\n"
    "add $1013904223, %r8d\n"
    "mov %r8d, %ecx\n"
    "shr $30, %ecx\n"
    "mov %r8d, %edx\n"
    "bswap %edx\n"
    ".endm\n"
    ".macro FOLD\n"
    "lahf\n"
    "seto %al\n"
    "movzwl %ax, %eax\n"
    "imul $1000003, %r9, %r9\n"
    "add %rax, %r9\n"
    ".endm\n"
    "leaf:\n"
    "movapd acc, %xmm0\n"
    "mov $1, %r8d\n"
    "xor %r9d, %r9d\n"
    "mov $-16, %rcx\n"
    "1: imul $0x1234567, %rcx, %rax\n"
    "mov %rax, (%rsp,%rcx,8)\n"
    "inc %rcx\n"
    "jnz 1b\n"
    "2: NEXT\n"
    "cmp %r8b, %dl\n"
    "addpd ones, %xmm0\n"
    "jmp *table(,%rcx,8)\n"
    "c0: addpd ones, %xmm0\n"
    "js 3f\n"
    "jmp 3f\n"
    "c1: jo c0\n"
    "c2: addpd ones, %xmm0\n"
    "mov $3f, %esi\n"
    "jmp *%rsi\n"
    "c3: jb c2\n"
    "jp c1\n"
    "jmp c0\n"
    "3: addpd ones, %xmm0\n"
    "FOLD\n"
    "mov %edi, %ecx\n"
    "or $-16, %rcx\n"
    "add (%rsp,%rcx,8), %r9\n"
    "mov %r9, (%rsp,%rcx,8)\n"
    "dec %rdi\n"
    "jnz 2b\n"
    "movapd %xmm0, acc\n"
    "mov %r9, %rax\n"
    "ret\n"
    "less:\n"
    "addpd ones, %xmm0\n"
    "sub %r8d, %edx\n"
    "ret\n"
    "keep:\n"
    "addpd ones, %xmm0\n"
    "inc %ecx\n"
    "ret $8\n"
    "calls:\n"
    "movapd acc, %xmm0\n"
    "mov $7, %r8d\n"
    "xor %r9d, %r9d\n"
    "mov $less, %r10d\n"
    "1: NEXT\n"
    "call *%r10\n"
    "push %rcx\n"
    "call keep\n"
    "addpd ones, %xmm0\n"
    "FOLD\n"
    "dec %rdi\n"
    "jnz 1b\n"
    "movapd %xmm0, acc\n"
    "mov %r9, %rax\n"
    "ret\n"
    ".popsection\n");

int main(void)
{
	uint64_t a = leaf(1000000), b = calls(1000000);
	printf("leaf=%016lx calls=%016lx lanes=%ld,%ld\n", a, b, (long)acc[0], (long)acc[1]);
	return 0;
}
