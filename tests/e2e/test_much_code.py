"""Programs that run much code a few times each, as an interpreter does when it starts."""
import sys

from support import MACHINE_WITH_CORE
from test_functions import FunctionTest, function_named

IMPORTS = [sys.executable, "-c", "import argparse, asyncio, decimal, json, unittest"]
FAULTS_BESIDE_NEW_CODE = """
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
enum { PAGES = 6000, FUNCTIONS = 200000 };
static volatile int is_done;
static void *map(long bytes) { return mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
void *touch(void *unused)
{
	char *pages = map(4096 * PAGES);
	volatile double sum = 1;
	madvise(pages, 4096 * PAGES, MADV_NOHUGEPAGE);
	for (int page = 0; page < PAGES; page++)
		for (int i = 0; i < 5000; i++)
			pages[4096 * page] = sum = 0.5 * sum + 1;
	is_done = 1;
	return unused;
}
int main(void)
{
	char *returns = memset(map(8 * FUNCTIONS), 0xc3, 8 * FUNCTIONS);
	mprotect(returns, 8 * FUNCTIONS, PROT_READ | PROT_EXEC);
	pthread_t thread;
	pthread_create(&thread, 0, touch, 0);
	for (int i = 0; i < FUNCTIONS && !is_done; i++)
		((void (*)(void))(returns + 8 * i))();
	return pthread_join(thread, 0);
}
"""
LONG_CALL_AND_LOOP = """
#include <sys/mman.h>
volatile double sum = 1;
__attribute__((noinline)) void loop(void) { for (long i = 0; i < 30000000; i++) sum = 0.5 * sum + 1; }
int main(void)
{
	mmap(0, 512 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	loop();
}
"""


class MuchCode(FunctionTest):
    machine = MACHINE_WITH_CORE

    def test_the_translators_page_faults_are_no_cause(self):
        result = self.count(*IMPORTS)
        blamed = sum(cause["count"] for cause in result["total"]["causes"] if cause["cause"] == "page_faults" and "count" in cause)
        # The run's own figure has always left them out.
        self.assertLess(blamed, 1.5 * result["page_faults"])

    def test_functions_that_hardly_ran_still_add_up(self):
        result = self.count(*IMPORTS)
        instructions = sum(function.get("instructions", 0) for function in result["functions"])
        self.assertAlmostEqual(instructions, result["total"]["instructions"], delta=len(result["functions"]))

    def test_one_of_them_can_be_asked_for(self):
        result = self.count("--function", "self:__cxa_finalize", *IMPORTS)
        [function] = [function for function in result["functions"] if function["name"] == "__cxa_finalize"]
        self.assertGreater(function["instructions"], 0)

    def test_one_threads_translating_takes_no_faults_from_another(self):
        result = self.count("--gate", "cost > 0", self.build(FAULTS_BESIDE_NEW_CODE, "-pthread"))
        causes = function_named(result, "touch")["causes"]
        self.assertGreater(sum(cause["count"] for cause in causes if cause["cause"] == "page_faults"), 0.7 * 6000)


class LongSystemCall(FunctionTest):
    def test_it_does_not_widen_the_range_of_other_code(self):
        result = self.count(self.build(LONG_CALL_AND_LOOP))
        function = function_named(result, "loop")
        # As one sample among those of the loop, the call once took the range down to 0.
        self.assertGreater(function["seconds_range"][0], 0.3 * function["seconds"])
