// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=1800000 fp64=600000 fp32=1200000 exit=0
// A JIT rewrites hot code with no system call: in place, and through another view of shared and private code.
//
// 3 kinds of memory x 200 generations x 1000 iterations, of addpd and addps in turn.
#include "hazard.h"

static void run_generations(uint8_t *written, const uint8_t *executed)
{
	// 1: addpd %xmm0, %xmm0; dec %rdi; jnz 1b; mov $generation, %eax; ret
	uint8_t code[] = {0x66, 0x0f, 0x58, 0xc0, 0x48, 0xff, 0xcf, 0x75, 0xf7, 0xb8, 0, 0, 0, 0, 0xc3};
	long sum = 0;
	for (int generation = 0; generation < 200; generation++) {
		code[0] = generation % 2 ? 0x66 : 0x90;
		code[10] = generation;
		memcpy(written, code, sizeof(code));
		sum += ((int (*)(long, double))executed)(1000, 0);
	}
	SAY("%ld\n", sum);
}

int main(void)
{
	uint8_t *both = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	run_generations(both, both);
	int fd = memfd_create("code", 0);
	ftruncate(fd, 4096);
	uint8_t *view = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	run_generations(view, mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0));
	run_generations(view, mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0));
}
