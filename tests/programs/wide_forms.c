// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: exit=0
// AVX-512 and AMX forms that need inserted code are translated on any CPU; where they are missing, they
// fault.
#include "hazard.h"

static sigjmp_buf back;
static long wrong_address;

static void recover(int number, siginfo_t *info, void *context)
{
	wrong_address += number == SIGILL && (greg_t)info->si_addr != REGISTER(context, RIP);
	siglongjmp(back, 1);
}

// The vector and mask registers hold anything, so some of these fault even where they exist.
#define TRY(code)                \
	if (!sigsetjmp(back, 1)) \
	__asm__ volatile(code : : "a"(data), "c"(64L) : "xmm2", "memory")

static _Alignas(64) double data[1024];

int main(void)
{
	handle(SIGILL, recover, 0);
	handle(SIGSEGV, recover, 0);
	handle(SIGBUS, recover, 0);
	TRY("vaddpd 64(%%rax), %%zmm1, %%zmm2%{%%k3%}");
	TRY("vfmadd231ps (%%rax)%{1to16%}, %%zmm1, %%zmm2%{%%k7%}%{z%}");
	TRY("vaddsd (%%rax), %%xmm1, %%xmm2%{%%k1%}");
	TRY("vmovdqu16 (%%rax), %%zmm2%{%%k1%}");
	TRY("vmovdqu8 %%zmm2, (%%rax)%{%%k1%}");
	TRY("vcompresspd %%zmm2, 8(%%rax)%{%%k1%}");
	TRY("vgatherdpd 8(%%rax,%%ymm21,8), %%zmm2%{%%k1%}");
	TRY("vgatherdpd (%%rax,%%xmm16,8), %%xmm2%{%%k1%}");
	TRY("vgatherqps (%%rax,%%zmm31,4), %%ymm2%{%%k1%}");
	TRY("vpgatherdd (%%rax,%%zmm4,4), %%zmm2%{%%k2%}");
	TRY("vgatherqpd (,%%zmm4,1), %%zmm2%{%%k2%}");
	TRY("vgatherqps %%xmm3, (%%rax,%%xmm4,8), %%xmm2");
	TRY("vgatherdpd %%xmm3, (%%rax,%%xmm4,8), %%xmm2");
	TRY("vpgatherdd %%ymm3, (%%rax,%%ymm14,4), %%ymm2");
	TRY("tileloadd 64(%%rax,%%rcx,1), %%tmm3");
	TRY("tilestored %%tmm5, (%%rax,%%rcx,1)");
	TRY("tdpbf16ps %%tmm1, %%tmm2, %%tmm3");
	SAY("wrong_address=%ld\n", wrong_address);
}
