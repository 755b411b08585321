// Does flops on stacks that are very deep, corrupt, switched or unwound. It prints a sum that rlprof must not
// change.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <ucontext.h>

#define KEEP extern "C" __attribute__((noinline))

static volatile double sum, step = 1;

KEEP void work(long rounds)
{
	double total = 0, by = step;
	for (long i = 0; i < rounds; i++)
		total += by;
	sum = total;
}

KEEP void descend(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		descend(depth - 1);
	else
		work(40000000);
	step = 1;
}

// Fills the frames of its callers with wild words for a while: pointers to nothing, to code and to the stack.
KEEP void corrupt()
{
	static unsigned long saved[64];
	auto *words = static_cast<volatile unsigned long *>(__builtin_frame_address(0));
	for (int i = 0; i < 64; i++)
		saved[i] = words[i];
	for (int round = 0; round < 400; round++) {
		for (int i = 0; i < 64; i++) {
			unsigned long choices[] = {(unsigned long)random() << 16, saved[random() % 64],
						   (unsigned long)words + random() % 512,
						   (unsigned long)work + i};
			words[i] = choices[random() % 4];
		}
		work(50000);
	}
	for (int i = 0; i < 64; i++)
		words[i] = saved[i];
}

static ucontext_t main_context, other_context;

KEEP void coroutine()
{
	for (;;) {
		work(1000);
		swapcontext(&other_context, &main_context);
	}
}

KEEP void switching()
{
	getcontext(&other_context);
	other_context.uc_stack = {malloc(1 << 16), 0, 1 << 16};
	makecontext(&other_context, coroutine, 0);
	for (int i = 0; i < 10000; i++) {
		swapcontext(&main_context, &other_context);
		work(2000);
	}
}

static jmp_buf landing;

KEEP void jumper()
{
	work(1000);
	longjmp(landing, 1);
}

KEEP void thrower()
{
	work(5000);
	throw std::runtime_error("thrown");
}

KEEP void unwinding()
{
	for (volatile int i = 0; i < 10000; i = i + 1)
		if (!setjmp(landing))
			jumper();
	for (int i = 0; i < 4000; i++) {
		try {
			thrower();
		} catch (const std::exception &) {
			step = 1;
		}
	}
}

int main()
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, nullptr);
	descend(100000);
	corrupt();
	switching();
	unwinding();
	printf("%g\n", sum);
}
