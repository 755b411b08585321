// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=120000000 fp64=120000000 exit=0 needs=avx2
// SIGALRM every 100 microseconds interrupts an AVX loop that relies on round-up, flush-to-zero and a live
// carry flag.
//
// 10000000 iterations x 3 four-lane operations. The handler does no arithmetic.
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

const double k[3] = {1, 0x1p-80, 0x1p-1000};
volatile int inside;
static volatile long ticks, hits, bad_rip, bad_mxcsr;
extern const char spin_end[];
long spin(double *out, long n);

asm(".pushsection .text\n"
    "spin:\n"
    "stmxcsr -4(%rsp)\n"
    "movl $0xdf80, -8(%rsp)\n"
    "ldmxcsr -8(%rsp)\n"
    "vbroadcastsd k(%rip), %ymm0\n"
    "vbroadcastsd k+8(%rip), %ymm1\n"
    "vbroadcastsd k+16(%rip), %ymm2\n"
    "vpxor %xmm4, %xmm4, %xmm4\n"
    "vpxor %xmm5, %xmm5, %xmm5\n"
    "vmovapd %ymm0, %ymm6\n"
    "xor %eax, %eax\n"
    "movl $1, inside(%rip)\n"
    "1: stc\n"
    "vaddpd %ymm1, %ymm0, %ymm0\n"
    "vmulpd %ymm1, %ymm2, %ymm3\n"
    "vorpd %ymm3, %ymm4, %ymm4\n"
    "vaddpd %ymm6, %ymm5, %ymm5\n"
    "adc $0, %rax\n"
    "dec %rsi\n"
    "jnz 1b\n"
    "movl $0, inside(%rip)\n"
    "spin_end:\n"
    "vmovupd %ymm0, (%rdi)\n"
    "vmovupd %ymm4, 32(%rdi)\n"
    "vmovupd %ymm5, 64(%rdi)\n"
    "ldmxcsr -4(%rsp)\n"
    "vzeroupper\n"
    "ret\n"
    ".popsection\n");

static void tick(int sig, siginfo_t *si, void *p)
{
	ucontext_t *uc = p;
	const char *rip = (const char *)uc->uc_mcontext.gregs[REG_RIP];
	ticks++;
	if (inside) {
		hits++;
		bad_rip += rip < (const char *)spin || rip >= spin_end;
		bad_mxcsr += (uc->uc_mcontext.fpregs->mxcsr & ~0x3f) != 0xdf80;
	}
	bad_mxcsr += (__builtin_ia32_stmxcsr() & ~0x3f) != 0x1f80;
	asm volatile("vzeroall" ::
			     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
			       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}
int main(void)
{
	double r[12];
	sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART}, 0);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
	long carries = spin(r, 10000000);
	for (long until = ticks + 20; ticks < until;) {
	}
	setitimer(ITIMER_REAL, &(struct itimerval){0}, 0);
	printf("up=%a flushed=%a adds=%ld carries=%ld\n", r[3], r[7], (long)r[11], carries);
	printf("interrupted=%d bad_rip=%ld bad_mxcsr=%ld\n", hits > 0, bad_rip, bad_mxcsr);
	return 0;
}
