// build: gcc -O2 -static-pie $src -o $out
// expect: flops=13920000 fp64=4800000 fp32=9120000 exit=0 needs=fma
// All 60 VEX FMA mnemonics at each width, with register and RIP-relative operands, in a static-pie
// executable.
//
// Per iteration, 10000 iterations: 12 forms x 2 operand kinds x (13 fp32 + 7 fp64 lanes) x 2
// plus 6 alternating forms x 2 x (12 fp32 + 6 fp64 lanes) x 2 = 912 fp32 + 480 fp64.
#include <stdint.h>
#include <stdio.h>

#define AL __attribute__((aligned(32)))
const float fa[8] AL = {1.1f, 2.2f, 3.3f, 4.4f, 5.5f, 6.6f, 7.7f, 8.8f},
		  fb[8] AL = {.3f, .7f, 1.9f, 2.3f, 3.1f, 4.3f, 5.9f, 6.1f},
		  fc[8] AL = {9.1f, 8.3f, 7.9f, 6.7f, 5.3f, 4.7f, 3.7f, 2.9f};
const double da[4] AL = {1.1, 2.2, 3.3, 4.4}, db[4] AL = {.3, .7, 1.9, 2.3}, dc[4] AL = {9.1, 8.3, 7.9, 6.7};
void forms(uint64_t *, long);

asm(".pushsection .text\n"
    ".macro FOLD\n"
    "vpsllq $5, %ymm15, %ymm14\n"
    "vpaddq %ymm14, %ymm15, %ymm15\n"
    "vpaddq %ymm0, %ymm15, %ymm15\n"
    ".endm\n"
    ".macro F op, r, t\n"
    "vmovaps \\t\\()b(%rip), %ymm1\n"
    "vmovaps \\t\\()c(%rip), %ymm10\n"
    "vmovaps \\t\\()a(%rip), %ymm0\n"
    "\\op %\\r\\()mm10, %\\r\\()mm1, %\\r\\()mm0\n"
    "FOLD\n"
    "vmovaps \\t\\()a(%rip), %ymm0\n"
    "\\op \\t\\()b(%rip), %\\r\\()mm10, %\\r\\()mm0\n"
    "FOLD\n"
    ".endm\n"
    ".macro PACKED op\n"
    "F \\op\\()ps, x, f\n"
    "F \\op\\()ps, y, f\n"
    "F \\op\\()pd, x, d\n"
    "F \\op\\()pd, y, d\n"
    ".endm\n"
    ".macro ALL op\n"
    "PACKED \\op\n"
    "F \\op\\()ss, x, f\n"
    "F \\op\\()sd, x, d\n"
    ".endm\n"
    "forms:\n"
    "vpxor %xmm15, %xmm15, %xmm15\n"
    "1: .irp n, 132, 213, 231\n"
    "ALL vfmadd\\n\n"
    "ALL vfmsub\\n\n"
    "ALL vfnmadd\\n\n"
    "ALL vfnmsub\\n\n"
    "PACKED vfmaddsub\\n\n"
    "PACKED vfmsubadd\\n\n"
    ".endr\n"
    "dec %rsi\n"
    "jnz 1b\n"
    "vmovups %ymm15, (%rdi)\n"
    "vzeroupper\n"
    "ret\n"
    ".popsection\n");

int main(void)
{
	uint64_t s[4];
	forms(s, 10000);
	printf("fma %016lx %016lx %016lx %016lx\n", s[0], s[1], s[2], s[3]);
	return 0;
}
