// build: gcc -O2 -mavx512f -mavx512vl -mavx512bw -mpopcnt $src -o $out
// expect: flops=13500264 fp64=6699477 fp32=6800787 exit=0 needs=avx512vl
// Merge and zeroing masks that change every iteration and have bits set beyond the vector length, with
// broadcasts.
//
// The program tallies active lanes with integer popcounts and prints the totals.
#include <stdint.h>
#include <stdio.h>

static struct {
	float f[16], g[16];
	double d[8], e[8];
} st __attribute__((aligned(64)));
static const float onef = 1;
static const double oned = 1;
#define POP(m, lanes) __builtin_popcountl((m) & ((1ul << (lanes)) - 1))

int main(void)
{
	uint64_t x = 88172645463325252ul, n32 = 0, n64 = 0, h = 0;
	for (int i = 0; i < 400000; i++) {
		x ^= x << 13, x ^= x >> 7, x ^= x << 17;
		uint64_t sparse = x & (x >> 19 | x << 45), dense = x | x >> 23;
		asm volatile("kmovq %1, %%k1; kmovq %2, %%k7; kxorq %%k3, %%k3, %%k3\n"
			     "vbroadcastss %3, %%zmm1; vbroadcastsd %4, %%zmm18\n"
			     "vmovaps (%0), %%zmm4; vmovaps 64(%0), %%zmm5; vmovaps 128(%0), %%zmm22; "
			     "vmovaps 192(%0), %%zmm7\n"
			     "vaddps %3%{1to16%}, %%zmm4, %%zmm4%{%%k7%}\n"
			     "vmulps %%ymm1, %%ymm4, %%ymm8%{%%k1%}%{z%}\n"
			     "vsubps %%xmm1, %%xmm4, %%xmm9%{%%k7%}%{z%}\n"
			     "vsqrtps %%zmm4, %%zmm5%{%%k3%}\n"
			     "vfmadd231pd %4%{1to8%}, %%zmm18, %%zmm22%{%%k7%}\n"
			     "vdivpd %%ymm18, %%ymm22, %%ymm10%{%%k1%}%{z%}\n"
			     "vmaxpd %4%{1to2%}, %%xmm22, %%xmm11%{%%k7%}%{z%}\n"
			     "vaddsd %%xmm18, %%xmm22, %%xmm12%{%%k1%}%{z%}\n"
			     "knotw %%k7, %%k7\n"
			     "vaddpd %{ru-sae%}, %%zmm18, %%zmm22, %%zmm13%{%%k7%}%{z%}\n"
			     "vpaddd %%zmm8, %%zmm5, %%zmm5; vpaddd %%zmm9, %%zmm5, %%zmm5\n"
			     "vpternlogq $0x96, %%zmm10, %%zmm11, %%zmm12; vpaddq %%zmm12, %%zmm7, %%zmm7; "
			     "vpaddq %%zmm13, %%zmm7, %%zmm7\n"
			     "vmovaps %%zmm4, (%0); vmovaps %%zmm5, 64(%0); vmovaps %%zmm22, 128(%0); "
			     "vmovaps %%zmm7, 192(%0)\n"
			     :
			     : "r"(&st), "r"(sparse), "r"(dense), "m"(onef), "m"(oned)
			     : "memory", "k1", "k3", "k7", "xmm1", "xmm4", "xmm5", "xmm7", "xmm8", "xmm9",
			       "xmm10", "xmm11", "xmm12", "xmm13", "xmm18", "xmm22");
		n32 += POP(dense, 16) + POP(sparse, 8) + POP(dense, 4);
		n64 += 2 * POP(dense, 8) + POP(sparse, 4) + POP(dense, 2) + POP(sparse, 1) + POP(~dense, 8);
	}
	for (unsigned i = 0; i < sizeof st; i++)
		h = h * 1099511628211ul + ((unsigned char *)&st)[i];
	printf("fp32=%lu fp64=%lu state=%016lx\n", n32, n64, h);
	return 0;
}
