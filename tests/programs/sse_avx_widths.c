// build: gcc -O2 $src -o $out
// expect: flops=12850000 fp64=4750000 fp32=8100000 exit=0 needs=avx2
// Every basic operation at every SSE and AVX width, mixed with instructions that count nothing.
//
// Per iteration, 50000 iterations of each loop:
//   sse:   7 ops x (5 fp32 + 3 fp64) + rcp, rsqrt x 5 fp32    =  45 fp32 + 21 fp64
//   avx:   7 ops x (13 fp32 + 7 fp64) + rcp, rsqrt x 13 fp32  = 117 fp32 + 49 fp64
//   horiz: hadd, addsub x (2 + 2 + 4) + 3 dppd x (2 mul + 1 add) = 25 fp64
#include <stdint.h>
#include <stdio.h>

struct in {
	float fa[8], fb[8];
	double da[4], db[4];
} __attribute__((aligned(32)));
void sse(const struct in *, uint64_t *, long), avx(const struct in *, uint64_t *, long),
	horiz(const struct in *, uint64_t *, long);

asm(".pushsection .text\n"
    ".macro S op, a, b\n"
    "movaps \\a(%rdi), %xmm0\n"
    "\\op \\b(%rdi), %xmm0\n"
    "paddq %xmm0, %xmm9\n"
    ".endm\n"
    ".macro V insn:vararg\n"
    "\\insn\n"
    "vpaddq %ymm0, %ymm9, %ymm9\n"
    ".endm\n"
    "sse:\n"
    "pxor %xmm9, %xmm9\n"
    "1: .irp op, add, sub, mul, div, min, max, sqrt\n"
    "S \\op\\()ss, 0, 32\n"
    "S \\op\\()ps, 0, 32\n"
    "S \\op\\()sd, 64, 96\n"
    "S \\op\\()pd, 64, 96\n"
    ".endr\n"
    ".irp op, rcpss, rcpps, rsqrtss, rsqrtps, cvtps2pd, cvttps2dq, andps, xorps, unpcklps, cmpltps, ucomiss\n"
    "S \\op, 0, 32\n"
    ".endr\n"
    "roundpd $1, 64(%rdi), %xmm0\n"
    "paddq %xmm0, %xmm9\n"
    "dec %rdx\n"
    "jnz 1b\n"
    "movups %xmm9, (%rsi)\n"
    "ret\n"
    "avx:\n"
    "vpxor %xmm9, %xmm9, %xmm9\n"
    "vmovaps (%rdi), %ymm1\n"
    "vmovaps 32(%rdi), %ymm12\n"
    "vmovaps 64(%rdi), %ymm3\n"
    "vmovaps 96(%rdi), %ymm14\n"
    "1: .irp op, add, sub, mul, div, min, max\n"
    "V v\\op\\()ss %xmm12, %xmm1, %xmm0\n"
    "V v\\op\\()ps 32(%rdi), %xmm1, %xmm0\n"
    "V v\\op\\()ps %ymm12, %ymm1, %ymm0\n"
    "V v\\op\\()sd 96(%rdi), %xmm3, %xmm0\n"
    "V v\\op\\()pd %xmm3, %xmm14, %xmm0\n"
    "V v\\op\\()pd %ymm14, %ymm3, %ymm0\n"
    ".endr\n"
    ".irp op, sqrt, rcp, rsqrt\n"
    "V v\\op\\()ss %xmm12, %xmm1, %xmm0\n"
    "V v\\op\\()ps %xmm1, %xmm0\n"
    "V v\\op\\()ps %ymm12, %ymm0\n"
    ".endr\n"
    "V vsqrtsd %xmm14, %xmm3, %xmm0\n"
    "V vsqrtpd %xmm3, %xmm0\n"
    "V vsqrtpd %ymm14, %ymm0\n"
    "V vroundps $2, %ymm1, %ymm0\n"
    "V vcvtpd2ps %ymm3, %xmm0\n"
    "V vcmpgtpd %ymm14, %ymm3, %ymm0\n"
    "V vblendvpd %ymm0, %ymm14, %ymm3, %ymm0\n"
    "V vpermpd $0x1b, %ymm3, %ymm0\n"
    "V vpmulld %ymm12, %ymm1, %ymm0\n"
    "V vpmaxsd %ymm12, %ymm1, %ymm0\n"
    "dec %rdx\n"
    "jnz 1b\n"
    "vmovups %ymm9, (%rsi)\n"
    "vzeroupper\n"
    "ret\n"
    "horiz:\n"
    "pxor %xmm9, %xmm9\n"
    "movaps 64(%rdi), %xmm3\n"
    "1: .irp op, haddpd, addsubpd\n"
    "S \\op, 64, 96\n"
    "V v\\op 96(%rdi), %xmm3, %xmm0\n"
    "V v\\op 96(%rdi), %ymm3, %ymm0\n"
    ".endr\n"
    "movaps %xmm3, %xmm0\n"
    "dppd $0x31, 96(%rdi), %xmm0\n"
    "paddq %xmm0, %xmm9\n"
    "V vdppd $0x31, %xmm3, %xmm3, %xmm0\n"
    "V vdppd $0x33, 96(%rdi), %xmm3, %xmm0\n"
    "vzeroupper\n"
    "dec %rdx\n"
    "jnz 1b\n"
    "movups %xmm9, (%rsi)\n"
    "ret\n"
    ".popsection\n");

int main(void)
{
	static const struct in in = {{1.5f, 2.25f, 3, 4.75f, 5, 6.5f, 7, 8.125f},
				     {3, 1.25f, 7, 2, 9.5f, 4, 11, 6},
				     {1.1, 2.2, 3.3, 4.4},
				     {7.5, 0.3, 5.25, 1.7}};
	uint64_t s[4] = {0};
	sse(&in, s, 50000);
	printf("sse %016lx %016lx\n", s[0], s[1]);
	avx(&in, s, 50000);
	printf("avx %016lx %016lx %016lx %016lx\n", s[0], s[1], s[2], s[3]);
	horiz(&in, s, 50000);
	printf("horizontal %016lx %016lx\n", s[0], s[1]);
	return 0;
}
