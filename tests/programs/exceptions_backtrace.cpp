// build: g++ -O2 -rdynamic -fno-optimize-sibling-calls $src -o $out
// expect: flops=12000000 fp64=12000000 exit=0
// Exceptions unwind through working destructors, std::function and qsort; backtrace() names the real callers.
//
// 1000 rounds x (5 destructors x 1000 + 1000 in the catch) addpd.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <functional>
#include <stdexcept>
#include <string>

typedef double v2 __attribute__((vector_size(16)));
static v2 acc;
static long unwinding;
static std::string trace;

static void work(long n)
{
	v2 one = {1, 1};
	asm volatile("1: addpd %2, %0; dec %1; jnz 1b" : "+x"(acc), "+r"(n) : "x"(one) : "cc");
}
struct Guard {
	~Guard()
	{
		work(1000), unwinding += std::uncaught_exceptions();
	}
};
struct Diverged {
	int round;
};

extern "C" __attribute__((noipa)) void fail(int round)
{
	if (round == 777) {
		void *pc[6];
		Dl_info d;
		for (int i = 0, n = backtrace(pc, 6); i < n; i++)
			trace += std::string(" ") +
				 (dladdr((char *)pc[i] - 1, &d) && d.dli_sname ? d.dli_sname : "?");
	}
	if (round % 3 == 0)
		return;
	if (round % 3 == 1)
		throw Diverged{round};
	int v[2] = {1, 2};
	qsort(v, 2, sizeof *v,
	      [](const void *, const void *) -> int { throw std::range_error("unordered"); });
}
extern "C" __attribute__((noipa)) void descend(int depth, int round)
{
	Guard g;
	depth ? descend(depth - 1, round) : fail(round);
}
int main()
{
	long clean = 0, rounds = 0, text = 0;
	std::function<void(int)> solve = [](int r) {
		try {
			descend(4, r);
		} catch (...) {
			work(1000);
			throw;
		}
		work(1000);
	};
	for (int r = 0; r < 1000; r++)
		try {
			solve(r), clean++;
		} catch (const Diverged &d) {
			rounds += d.round;
		} catch (const std::exception &e) {
			text += std::string(e.what()).size();
		}
	printf("clean=%ld rounds=%ld text=%ld unwinding=%ld adds=%ld\n", clean, rounds, text, unwinding,
	       (long)acc[0] + (long)acc[1]);
	printf("trace:%s\n", trace.c_str());
}
