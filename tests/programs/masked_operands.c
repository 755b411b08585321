// build: gcc -O2 $src -o $out
// expect: flops=0 loaded=233000000 stored=6000000 exit=0 needs=avx512bw
// A masked memory operand moves only its active lanes, whatever the instruction does with them. A shuffle
// or a broadcast reads all of its source.
//
// 1000000 iterations with 3 active lanes load 12 + 3 + 24 + 12 + 24 + 6 bytes by lane and 64 + 64 + 16 + 8
// whole, and store 6.
static _Alignas(64) char data[128];

int main(void)
{
	__asm__ volatile("mov $0x15, %%ecx; kmovq %%rcx, %%k1; mov $1000000, %%ecx\n"
			 "1: vpaddd (%0), %%zmm0, %%zmm1%{%%k1%}\n"
			 "vpcmpeqb (%0), %%zmm0, %%k2%{%%k1%}\n"
			 "vcmpltpd (%0), %%zmm0, %%k2%{%%k1%}\n"
			 "vcvtps2pd (%0), %%zmm1%{%%k1%}%{z%}\n"
			 "vblendmpd (%0), %%zmm0, %%zmm1%{%%k1%}\n"
			 "vcvtph2ps (%0), %%zmm1%{%%k1%}\n"
			 "vmovddup (%0), %%zmm1%{%%k1%}\n"
			 "vpermd (%0), %%zmm0, %%zmm1%{%%k1%}\n"
			 "vbroadcastf32x4 (%0), %%zmm1%{%%k1%}\n"
			 "vpandq (%0)%{1to8%}, %%zmm0, %%zmm1%{%%k1%}\n"
			 "vcvtps2ph $0, %%zmm0, 64(%0)%{%%k1%}\n"
			 "dec %%ecx; jnz 1b; vzeroupper"
			 :
			 : "r"(data)
			 : "rcx", "xmm1", "cc", "memory");
}
