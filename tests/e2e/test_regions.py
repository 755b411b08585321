"""Regions, from C, C++, Fortran and Python, by instrumentation and with software events for a PMU."""
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import test_pmu_kernel
from support import RLPROF, ROOT, RlprofTest

INCLUDE = ROOT / "include"
BUILD = Path(RLPROF).parent
UNIT = 1e6  # flops
needs_translator = unittest.skipUnless(platform.machine() == "x86_64", "instrumentation needs x86-64")


def by_name(result):
    return {region["name"]: region for region in result["regions"]}


class Scenarios:
    """What holds on both backends."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="rlprof-test-")
        cls.addClassCleanup(scratch.cleanup)
        os.chmod(scratch.name, 0o755)
        cls.marked = Path(scratch.name) / "marked"
        subprocess.run([os.environ.get("CC", "cc"), "-O1", "-D_GNU_SOURCE", "-fopenmp", *cls.FLAGS, "-I", INCLUDE,
                        ROOT / "tests/regions/marked.c", "-o", cls.marked], check=True)

    def run_scenario(self, scenario):
        self.env["OMP_WAIT_POLICY"] = "passive"
        return self.measure(self.marked, scenario)

    def assertRegions(self, scenario, expected, note=None):
        """`expected` gives each region's calls and units of work."""
        done, result = self.run_scenario(scenario)
        regions = by_name(result)
        self.assertEqual(regions.keys(), expected.keys(), done.stderr)
        for name, (calls, units) in expected.items():
            self.assertEqual(regions[name]["calls"], calls, name)
            low, high = regions[name]["flops_range"]
            self.assertTrue(low - self.SLACK <= units * UNIT <= high + self.SLACK, (name, low, high))
            self.assertTrue(low == high or self.MAY_SAMPLE and calls > 16, (name, low, high))
        notes = [text for text in result["notes"] if "egion" in text and "cache simulation" not in text]
        self.assertEqual(bool(notes), bool(note), notes)
        self.assertRegex(" ".join(notes), note or "^$")
        return regions

    def test_nested_repeated_overlapping_and_recursive(self):
        regions = self.assertRegions("nested", {"outer": (1, 4), "inner": (500, 2), "overlapping": (1, 2),
                                                "recursive": (100, 1), "asleep": (1, 0)})
        self.assertGreater(regions["asleep"]["seconds"], 0.09)

    def test_a_region_around_a_parallel_loop_has_the_whole_team(self):
        self.assertRegions("team", {"around": (10, 3)})

    def test_a_region_has_the_threads_that_its_thread_started(self):
        self.assertRegions("family", {"root": (1, 4), "branch": (2, 2)}, self.THREADS_NOTE)

    def test_processes_add_up_by_name(self):
        self.assertRegions("processes", {"shared": (3, 3)}, self.THREADS_NOTE)

    def test_unbalanced_pairs_are_reported(self):
        self.assertRegions("unbalanced", {"balanced": (1, 1), "never ended": (1, 1)},
                           "'never ended': unbalanced: begun and not ended.*'never begun': unbalanced: ended while not open")

    def test_a_killed_program_keeps_its_regions(self):
        self.assertRegions("killed", {"finished": (2, 2), "never ended": (1, 1)}, "'never ended': unbalanced")

    def test_any_name_stays_text(self):
        names = ['<a> & "b" \033[31m \\xff', "[unnamed]", "x" * 255, "y" * 255]
        self.assertRegions("odd_names", {name: (1, 1) for name in names}, "^Region 'x+': the name was cut to 255 bytes")
        self.assertNotIn("\033", self.rlprof("report", "result.json").stdout)

    def test_too_many_names(self):
        self.assertRegions("too_many", {f"step {i}": (1, 0) for i in range(1024)}, "more than 1024 regions")

    def test_the_program_keeps_its_errno_and_descriptors(self):
        done, result = self.run_scenario("descriptors")
        self.assertEqual(done.stdout, self.execute(self.marked, "descriptors").stdout)
        self.assertIn("before", by_name(result))
        self.assertTrue("after" in by_name(result) or "'after': left out" in " ".join(result["notes"]))


@needs_translator
class Instrumented(Scenarios, RlprofTest):
    FLAGS = ()
    SLACK = 0
    MAY_SAMPLE = False
    THREADS_NOTE = None

    def measure(self, *command):
        return self.profile("--backend", "instrument", *command)

    def test_a_region_inside_a_team_has_only_its_own_thread(self):
        self.assertRegions("inside_team", {"around": (1, 6), "each": (3, 3), "first": (1, 1), "others": (2, 2)})

    def test_exact_times_each_region_in_the_untouched_runs(self):
        # Only the three untouched runs have the variable, and only they sleep in the region. Every run sleeps long
        # enough for their times to agree on a busy machine.
        program = self.build("""
            #include <rlprof.h>
            #include <stdlib.h>
            #include <unistd.h>
            int main(void)
            {
                int is_untouched = getenv("RLPROF_AGENT") != NULL;
                usleep(is_untouched ? 0 : 500000);
                rlprof_begin("nap");
                usleep(is_untouched ? 500000 : 0);
                rlprof_end("nap");
            }""", "-I", INCLUDE)
        _, result = self.profile("--backend", "instrument", "--exact", program)
        self.assertTrue(result["source"]["exact"], result["notes"])
        self.assertGreaterEqual(by_name(result)["nap"]["seconds"], 0.5)

    def test_too_deep(self):
        self.assertRegions("too_deep", {f"step {i}": (1, 1) for i in range(64)}, "^Region 'step 64': left out[^']*$")

    def test_one_loop_has_the_traffic_of_each_region(self):
        program = self.build(ROOT / "tests/regions/two_sizes.c", "-I", INCLUDE)
        _, result = self.profile("--cache", "32K,256K,4M", program, 40)
        large, small = by_name(result)["large"], by_name(result)["small"]
        elements = 40 << 21
        self.assertEqual((large["flops"], small["flops"]), (2 * elements, 2 * elements))
        self.assertAlmostEqual(large["core_bytes"] / (24 * elements), 1, delta=0.001)
        self.assertAlmostEqual(large["dram_bytes"] / (24 * elements), 1, delta=0.2)
        self.assertLess(small["dram_bytes"], 0.02 * 24 * elements)


class Counted(Scenarios, test_pmu_kernel.SoftwareEventsFixture):
    FLAGS = ("-DTOUCH_PAGES",)
    # New threads and code take page faults of their own.
    SLACK = 0.1 * UNIT
    MAY_SAMPLE = True
    THREADS_NOTE = "^Several threads opened regions"

    def measure(self, *command):
        self.pass_the_self_test()
        return self.count(*command)

    def test_a_program_that_cannot_reach_rlprof_gets_a_note(self):
        _, result = self.measure("sh", "-c", 'RLPROF_AGENT=${RLPROF_AGENT%%/*}/proc/0/fd/0 exec "$0" team', self.marked)
        self.assertEqual(result["regions"], [])
        self.assertIn("regions of a process are left out", " ".join(result["notes"]))

    def test_an_unprivileged_user_gets_regions_and_their_bytes(self):
        self.become_unprivileged()
        regions = self.assertRegions("team", {"around": (10, 3)})
        self.assertAlmostEqual(regions["around"]["dram_bytes"] / 4096, regions["around"]["flops"] / 1000, delta=5)

    def test_uncore_bytes_have_the_idle_rate_taken_off(self):
        self.add_uncore()
        if self.pass_the_self_test()["uncore"]["errno"]:
            self.skipTest("this user may not open CPU-wide events")
        asleep = by_name(self.run_scenario("nested")[1])["asleep"]
        # The counter ticks steadily at 0.5 GHz or more, so all that it sees is idle traffic.
        self.assertGreater(asleep["dram_bytes_range"][1], 64 * 0.5e9 * 0.1 / 4)
        self.assertLess(asleep["dram_bytes"], asleep["dram_bytes_range"][1] / 2)


SUM_IN_C = """
#include "rlprof.h"
int main(void)
{
	volatile double sum = 0;
	int i;
	rlprof_begin("sum");
	for (i = 0; i < 1000; i++)
		sum = sum + 1;
	rlprof_end("sum");
	return 0;
}
"""

SUM_IN_FORTRAN = """
program main
  use rlprof
  character(len=20) :: name = "sum"
  real(8), volatile :: total = 0
  call rlprof_begin(name)
  do i = 1, 1000
    total = total + 1
  end do
  call rlprof_end("sum")
end program
"""

SUM_IN_PYTHON = """
import rlprof

@rlprof.region("decorated")
def add(total):
    for _ in range(1000):
        total += 1.0
    raise KeyError

with rlprof.region("sum"):
    try:
        add(0.0)
    except KeyError:
        pass
"""


@needs_translator
class Languages(RlprofTest):
    def assertSums(self, *command, names=("sum",)):
        alone = self.execute(*command)
        self.assertEqual((alone.returncode, alone.stdout, alone.stderr), (0, "", ""))
        _, result = self.profile("--backend", "instrument", *command)
        self.assertEqual({name: region["flops"] for name, region in by_name(result).items()}, dict.fromkeys(names, 1000))
        self.assertEqual(result["notes"], [])

    def compile(self, compiler, file_name, text, *flags):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        (self.dir / file_name).write_text(text)
        done = self.execute(compiler, "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", *flags, "-o", "sum")
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.dir / "sum"

    def test_c_and_cpp_need_no_library(self):
        for compiler, file_name, *flags in (("cc", "sum.c", "-std=c89"), ("cc", "sum.c", "-static", "-flto"),
                                            ("c++", "sum.cpp", "-std=c++98"), ("clang", "sum.cpp", "-O0")):
            with self.subTest(compiler=compiler, flags=flags):
                self.assertSums(self.compile(compiler, file_name, SUM_IN_C, "-I", INCLUDE, file_name, *flags))

    def test_the_calls_can_be_compiled_out(self):
        self.assertSums(self.compile("cc", "sum.c", SUM_IN_C, "-I", INCLUDE, "sum.c", "-DRLPROF_DISABLE"), names=())

    def test_a_variable_that_has_outlived_rlprof_is_ignored(self):
        program = self.compile("cc", "sum.c", SUM_IN_C, "-I", INCLUDE, "sum.c")
        for value in ("", "/", "rlprof-1/proc/self/fd/0", f"rlprof-1{program}"):
            self.assertEqual(self.execute(program, env={"RLPROF_AGENT": value}).returncode, 0)

    def test_fortran(self):
        self.assertSums(self.compile("gfortran", "sum.f90", SUM_IN_FORTRAN, "-std=f2008", INCLUDE / "rlprof.f90", "sum.f90",
                                     "-L", BUILD / "lib", "-lrlprof"))

    def test_python(self):
        self.env["PYTHONPATH"] = str(BUILD / "python")
        self.assertSums(sys.executable, "-S", "-B", "-c", SUM_IN_PYTHON, names=("sum", "decorated"))


if __name__ == "__main__":
    unittest.main()
