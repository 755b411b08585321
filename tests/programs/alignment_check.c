// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=3000000 exit=0
// Generated code runs with alignment checks on, as the JVM's does at start-up, and signals arrive meanwhile.
//
// 3000000 iterations of addsd.
#include "hazard.h"

extern const char start[], end[];

__asm__(".text\n"
	"start: pushf\n"
	"orl $0x40000, (%rsp)\n"
	"popf\n"
	"jmp 1f\n"
	"1: addsd %xmm0, %xmm0\n"
	"dec %rdi\n"
	"jnz 1b\n"
	"pushf\n"
	"mov (%rsp), %rax\n"
	"andl $~0x40000, (%rsp)\n"
	"popf\n"
	"ret\n"
	"end:\n");

static void tick(int number, siginfo_t *info, void *context)
{
}

int main(void)
{
	char *page = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	memcpy(page + 1, start, end - start);
	handle(SIGALRM, tick, 0);
	alarm_every(100);
	SAY("%lx\n", ((long (*)(long, double))(page + 1))(3000000, 0) & 0x40000);
}
