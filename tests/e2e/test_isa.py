"""--isa: the program sees one fixed CPU, whatever the host is."""
import platform
import unittest
from pathlib import Path

from support import RlprofTest

FLAGS = Path("/proc/cpuinfo").read_text().split()

SHOW_CPU = r"""
#include <stdio.h>
#include <unistd.h>
int main(void)
{
	printf("%d %d %d %d %d intel=%d haswell=%d caches=%ld,%ld,%ld\n", !!__builtin_cpu_supports("sse4.2"),
	       !!__builtin_cpu_supports("avx"), !!__builtin_cpu_supports("fma"), !!__builtin_cpu_supports("avx512f"),
	       !!__builtin_cpu_supports("aes"), !!__builtin_cpu_is("intel"), !!__builtin_cpu_is("haswell"),
	       sysconf(_SC_LEVEL1_DCACHE_SIZE) >> 10, sysconf(_SC_LEVEL2_CACHE_SIZE) >> 10,
	       sysconf(_SC_LEVEL3_CACHE_SIZE) >> 10);
}
"""

# Often enough for the loop to be translated again as a hot path.
SHOW_XSAVE_SIZES = r"""
#include <cpuid.h>
#include <stdio.h>
int main(void)
{
	for (int i = 0; i < 600; i++) {
		unsigned a, b, c, d;
		__cpuid_count(0xd, i % 2 * 2, a, b, c, d);
		printf("%x %x %x %x\n", a, b, c, d);
	}
}
"""

DISPATCHED_SUM = r"""
double values[1024];
__attribute__((target_clones("avx2", "default"))) void add(void)
{
	for (int i = 0; i < 1024; i++)
		values[i] += 1;
}
int main(void)
{
	for (int i = 0; i < 1000; i++) {
		add();
		__asm__ volatile("" ::: "memory");
	}
}
"""


@unittest.skipUnless(platform.machine() == "x86_64" and "avx2" in FLAGS, "needs an x86-64-v3 CPU")
class Isa(RlprofTest):
    def test_each_level_is_one_cpu_with_the_simulated_caches(self):
        program = self.build(SHOW_CPU)
        cpus = {"x86-64-v2": "1 0 0 0 0 intel=1 haswell=0", "x86-64-v3": "1 1 1 0 0 intel=1 haswell=1"}
        if "avx512vl" in FLAGS:
            cpus["x86-64-v4"] = "1 1 1 1 0 intel=1 haswell=0"
        for level, cpu in cpus.items():
            with self.subTest(level):
                done, result = self.profile("--isa", level.upper(), "--cache", "48K,2M,24M", "sh", "-c", f"{program}; true")
                self.assertEqual(done.stdout, f"{cpu} caches=48,2048,24576\n")
                self.assertEqual((result["source"]["isa"], result["source"]["flops"]), (level, "instrument"))
                self.assertIn(level, self.rlprof("report", "--verbose", "result.json").stdout)

    def test_without_it_the_cpu_is_the_real_one(self):
        program = self.build(SHOW_CPU)
        done, result = self.profile("--backend", "instrument", program)
        self.assertEqual(done.stdout, self.execute(program).stdout)
        self.assertIsNone(result["source"]["isa"])

    def test_the_xsave_area_keeps_its_real_size(self):
        program = self.build(SHOW_XSAVE_SIZES)
        self.assertEqual(self.profile("--isa", "x86-64-v3", program)[0].stdout, self.execute(program).stdout)

    def test_a_program_that_dispatches_runs_the_code_of_the_level(self):
        program = self.build(DISPATCHED_SUM, "-O3")
        for level, width in (("x86-64-v2", "128"), ("x86-64-v3", "256")):
            done, result = self.profile("--verbose", "--isa", level, program)
            self.assertEqual(result["total"]["flops"], 1024000)
            self.assertIn(f"{width}-bit", done.stderr)

    def test_every_run_of_exact_sees_the_same_cpu(self):
        done, _ = self.profile("--isa", "x86-64-v2", "--exact", self.build(SHOW_CPU))
        self.assertEqual([line[:9] for line in done.stdout.splitlines()], ["1 0 0 0 0"] * 5)

    def test_what_cannot_be_shown_is_refused_before_the_program_starts(self):
        refusals = [(["--isa", "avx2"], "choose x86-64-v2"), (["--isa", "x86-64-v2", "--backend", "pmu"], "drop one")]
        if "avx512f" not in FLAGS:
            refusals.append((["--isa", "x86-64-v4"], "lacks x86-64-v4; use --isa x86-64-v3"))
        for options, words in refusals:
            done = self.rlprof(*options, "touch", "ran")
            self.assertEqual(done.returncode, 125)
            self.assertIn(words, done.stderr)
            self.assertFalse((self.dir / "ran").exists())


if __name__ == "__main__":
    unittest.main()
