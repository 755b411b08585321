// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=36000 exit=0
// Handlers step over each kind of fault in the middle of a hot block, and change general and vector
// registers.
//
// 400 rounds x 9 faults x 10 addsd. The addsd that faults does not count.
#include "hazard.h"

static long length, wrong_address;
static int seen[NSIG];

static void skip(int number, siginfo_t *info, void *context)
{
	seen[number]++;
	if (number == SIGILL || number == SIGFPE)
		wrong_address += (greg_t)info->si_addr != REGISTER(context, RIP);
	REGISTER(context, RIP) += length;
	REGISTER(context, RBX)++;
	((ucontext_t *)context)->uc_mcontext.fpregs->_xmm[1].element[0] = number;
}

#define FIVE ".rept 5; addsd %%xmm0, %%xmm0; .endr;"
#define FAULT(code, bytes)                                                                   \
	do {                                                                                 \
		int number;                                                                  \
		length = bytes;                                                              \
		__asm__ volatile("pxor %%xmm0, %%xmm0;" FIVE code ";" FIVE "movd %%xmm1, %1" \
				 : "+b"(count), "=r"(number)                                 \
				 : "c"(0L), "S"(past_file)                                   \
				 : "rax", "rdx", "xmm0", "xmm1", "memory");                  \
		sum += number;                                                               \
	} while (0)

int main(void)
{
	const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
	for (int i = 0; i < 5; i++)
		handle(faults[i], skip, 0);
	void *past_file = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
	long count = 0, sum = 0;
	for (int round = 0; round < 400; round++) {
		FAULT("addsd (%%rcx), %%xmm0", 4);
		FAULT("mov (%%rsi), %%eax", 2);
		FAULT("div %%ecx", 2);
		FAULT("ud2", 2);
		FAULT("hlt", 1);
		FAULT("int3", 0);
		FAULT(".byte 0xcd, 3", 0);
		FAULT(".byte 0x06", 1);       // push %es
		FAULT(".byte 0xf0, 0x90", 2); // lock nop
	}
	for (int i = 0; i < 5; i++)
		SAY("signal %d: %d\n", faults[i], seen[faults[i]]);
	SAY("count=%ld sum=%ld wrong_address=%ld\n", count, sum, wrong_address);
}
