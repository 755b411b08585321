// build: gcc -O2 -march=native -D_GNU_SOURCE $src -o $out
// expect: exit=0 needs=avx2,xsave
// The x87, vector and mask registers and MXCSR outlast the translation of new code, a system call and a
// clone.
#include "hazard.h"

#ifdef __AVX512F__
#define FILL_VECTORS                                                                  \
	".irp n, 0, 1, 2, 7, 8, 15, 16, 31; vmovups \\n(%[noise]), %%zmm\\n; .endr\n" \
	".irp n, 1, 2, 7; kmovw \\n(%[noise]), %%k\\n; .endr\n"
#else
#define FILL_VECTORS ".irp n, 0, 1, 2, 7, 8, 15; vmovups \\n(%[noise]), %%ymm\\n; .endr\n"
#endif
#define SAVE_TO(area) "mov $0xe7, %%eax; xor %%edx, %%edx; xsave64 %[" #area "]\n"

struct xsave_area {
	_Alignas(64) uint8_t x87_control[6];
	uint8_t last_x87_instruction[18]; // some CPUs lose this at a context switch
	uint8_t mxcsr_x87_and_xmm[488];
	uint8_t header[64];
	uint8_t upper_halves_and_masks[4096];
};

static struct xsave_area before, in_child, after;

#define DIFFERS(area, field) (memcmp((area)->field, before.field, sizeof(before.field)) != 0)

static int count_changes(const char *where, const struct xsave_area *area)
{
	int control = DIFFERS(area, x87_control), legacy = DIFFERS(area, mxcsr_x87_and_xmm),
	    upper = DIFFERS(area, upper_halves_and_masks);
	SAY("changed %s: x87 control %d, legacy %d, upper %d\n", where, control, legacy, upper);
	return control + legacy + upper;
}

int main(void)
{
	static const uint32_t round_down = 0x3f80;
	uint8_t noise[128];
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = (uint8_t)(37 * i + 1);
	// The masked store has the translator encode instructions as well as decode them.
	// clang-format off
	__asm__ volatile(FILL_VECTORS
			 "fldpi; fld1; ldmxcsr %[round_down]\n"
			 SAVE_TO(before)
			 "jmp 1f; 1: vmaskmovps %%ymm1, %%ymm2, (%[noise])\n"
			 "mov %[vfork], %%eax; syscall; test %%eax, %%eax; jnz 2f\n"
			 SAVE_TO(in_child)
			 "mov %[exit], %%eax; xor %%edi, %%edi; syscall\n"
			 "2:" SAVE_TO(after)
			 "fninit"
			 : [before] "+m"(before), [in_child] "+m"(in_child), [after] "+m"(after)
			 : [noise] "b"(noise), [round_down] "m"(round_down), [vfork] "i"(SYS_vfork),
			   [exit] "i"(SYS_exit)
			 : "rax", "rcx", "rdx", "r11", "xmm0", "xmm1", "xmm2", "xmm7", "xmm8", "xmm15", "cc",
			   "memory");
	// clang-format on
	return count_changes("in the child", &in_child) + count_changes("in the parent", &after);
}
