// build: gcc -O2 -mno-red-zone -D_GNU_SOURCE $src -o $out
// expect: flops=3000000 exit=0
// The translator borrows %rcx and %r11. Each way to change them, named in the instruction or not, must
// survive the return, the indirect jump and the signal that follow.
#include "hazard.h"

// Folds both registers into %rbx, after a call and a jump that need them as scratch.
#define THEN_FOLD                                      \
	"\n call 8f; lea 9f(%%rip), %%r8; jmp *%%r8\n" \
	"8: ret\n"                                     \
	"9: imul $31, %%rbx; add %%rcx, %%rbx; imul $31, %%rbx; add %%r11, %%rbx\n"

#define CHANGE(code)                                                                                  \
	__asm__ volatile("mov %2, %%rcx; lea 7(%%rcx), %%r11; mov %1, %%rdi" THEN_FOLD code THEN_FOLD \
			 : "+b"(hash)                                                                 \
			 : "r"(text), "r"(count)                                                      \
			 : "rax", "rcx", "rdx", "rdi", "r8", "r11", "xmm0", "cc", "memory")

static void tick(int number, siginfo_t *info, void *context)
{
	__asm__ volatile("xor %%ecx, %%ecx; xor %%r11d, %%r11d" ::: "rcx", "r11");
}

static uint64_t fold_all(uint64_t hash, long count)
{
	static char text[64] = "a text with a z in it";
	CHANGE("inc %%cl");
	CHANGE("mov %%bl, %%ch");
	CHANGE("xchg %%rcx, %%r11");
	CHANGE("test $4, %%bl; cmovz %%rbx, %%r11");
	CHANGE("test $4, %%bl; jz 1f; not %%rcx; 1:");
	CHANGE("push %%rbx; pop %%rcx");
	CHANGE("1: inc %%r11; loop 1b");
	CHANGE("1: add %%rcx, %%r11; dec %%rcx; jnz 1b");
	CHANGE("mov $'z', %%al; repne scasb");
	CHANGE("add $32, %%rdi; rep stosb");
	CHANGE("movdqu (%%rdi), %%xmm0; pcmpistri $0, 8(%%rdi), %%xmm0");
	return hash;
}

int main(void)
{
	handle(SIGALRM, tick, 0);
	alarm_every(100);
	uint64_t hash = 0;
	for (long round = 0; round < 3000000; round++) {
		hash = fold_all(hash, 1 + round % 17);
		work(1);
	}
	alarm_every(0);
	SAY("%lx\n", hash);
}
