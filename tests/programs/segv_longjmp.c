// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=10400000 fp64=10400000 exit=0
// Sums until it hits a guard page, 2000 times; the handler on a sigaltstack checks si_addr, RIP and
// registers, then siglongjmps.
//
// A round completes 20 addpd on entry, 64 iterations of 40, and the 20 before the faulting one, which
// does not count: (20 + 64 x 40 + 20) x 2 = 5200 flops.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

const double ones[2] __attribute__((aligned(16))) = {1, 1};
extern const char the_load[];
void scan(const void *);

asm(".pushsection .text\n"
    "scan:\n"
    "xorpd %xmm0, %xmm0\n"
    "xor %eax, %eax\n"
    "movapd ones(%rip), %xmm1\n"
    ".rept 20\n"
    "addpd %xmm1, %xmm0\n"
    ".endr\n"
    "1: .rept 20\n"
    "addpd %xmm1, %xmm0\n"
    ".endr\n"
    "the_load:\n"
    "addpd (%rdi,%rax), %xmm0\n"
    "add $16, %rax\n"
    ".rept 19\n"
    "addpd %xmm1, %xmm0\n"
    ".endr\n"
    "jmp 1b\n"
    ".popsection\n");

static sigjmp_buf back;
static char alt[1 << 16], *guard;
static volatile long faults, ok_addr, ok_rip, ok_reg, ok_stack, adds;

static void segv(int sig, siginfo_t *si, void *p)
{
	mcontext_t *m = &((ucontext_t *)p)->uc_mcontext;
	char *here = __builtin_frame_address(0);
	double lanes[2];
	memcpy(lanes, &m->fpregs->_xmm[0], 16);
	faults++;
	ok_addr += si->si_addr == guard && si->si_code == SEGV_ACCERR;
	ok_rip += m->gregs[REG_RIP] == (greg_t)the_load;
	ok_reg += m->gregs[REG_RAX] == 1024;
	ok_stack += here > alt && here < alt + sizeof alt;
	adds += (long)lanes[0] + (long)lanes[1];
	siglongjmp(back, 1);
}
int main(void)
{
	double *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < 512; i++)
		page[i] = 1;
	mprotect(guard = (char *)page + 4096, 4096, PROT_NONE);
	sigaltstack(&(stack_t){.ss_sp = alt, .ss_size = sizeof alt}, 0);
	sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = segv, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
	sigsetjmp(back, 1);
	if (faults < 2000)
		scan(guard - 1024);
	printf("faults=%ld addr=%ld rip=%ld rax=%ld altstack=%ld adds=%ld\n", faults, ok_addr, ok_rip, ok_reg,
	       ok_stack, adds);
	return 0;
}
