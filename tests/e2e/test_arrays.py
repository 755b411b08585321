"""DRAM bytes by array. Each array is far larger than the simulated cache, so each pass over it moves all of it."""
import csv
import io
import os
import re
import shutil
import sys

from support import ROOT, load_json
from test_functions import FunctionTest, function_named

BYTES = 4 << 20
CACHE = ("--cache", "16K,64K,512K")
ORIGINS = ROOT / "tests/arrays/origins.c"
TWO_ARRAYS = """#include <stdlib.h>
    __attribute__((noinline)) void add(volatile long *to, volatile long *from) { for (long i = 0; i < 1 << 19; i++) to[i] += from[i] + 1; }
    int main(int argc, char **argv)
    {
        long *sums = malloc(4 << 20);
        long *terms = malloc(4 << 20);
        add(terms, terms);
        for (int i = atoi(argv[1]); i--;)
            add(sums, terms);
    }"""


def by_name(result):
    return {array["name"]: array for array in result["arrays"]}


class ArrayTest(FunctionTest):
    def arrays_of(self, *arguments):
        result = self.count(*CACHE, *arguments)
        total = result["total"]["dram_bytes"]
        self.assertAlmostEqual(sum(array["dram_bytes"] for array in result["arrays"]), total, delta=1e-3 * total)
        return by_name(result)

    def assert_moved(self, array, times):
        self.assertAlmostEqual(array["dram_bytes"] / BYTES, times, delta=0.2 * times, msg=array)


class Origins(ArrayTest):
    def check(self, program, group, names):
        arrays, checked = self.arrays_of(program, group), 0
        for number, line in enumerate(ORIGINS.read_text().splitlines(), 1):
            mark = re.search(r"// array: (\S+) (\d+)(?: size=(\d+))?(?: rounds=(\d+))?", line)
            if not mark or mark[1] not in names.split():
                continue
            self.assertIn(mark[1], arrays)
            array, size, rounds = arrays[mark[1]], int(mark[3] or 1), int(mark[4] or 1)
            self.assertEqual((array["file"], array["line"]), (str(ORIGINS), number))
            self.assertAlmostEqual(array["size"], size * BYTES, delta=0.1 * BYTES, msg=array)
            # To fill a line reads it and writes it.
            self.assert_moved(array, (int(mark[2]) + 2) * size * rounds)
            checked += 1
        self.assertEqual(checked, len(names.split()))

    def test_each_origin(self):
        program = self.build(ORIGINS, "-g", "-pthread")
        for group, names in (("allocators", "plain zeroed table aligned placed grown mapped"),
                             ("wrappers", "grid->old grid->new first second pool"), ("reuse", "early late"),
                             ("pieces", "rows[i] others[i] nodes[i]"), ("tasks", "private inherited of_child"),
                             ("delegated", "from_none loose counted")):
            with self.subTest(group):
                self.check(program, group, names)
        arrays = self.arrays_of(program, "nameless")
        self.assertEqual({name for name, array in arrays.items() if array["dram_bytes"] > BYTES / 2},
                         {"[stack]", "data.bin", "[heap]"})
        self.assertEqual((arrays["data.bin"]["kind"], arrays["data.bin"]["size"], arrays["[heap]"]["size"]), ("file", BYTES, None))
        self.assert_moved(arrays["data.bin"], 5)

    def test_failures_and_churn_leave_later_arrays_their_names(self):
        text = """#include <cstdlib>
            #include <new>
            void *volatile kept;
            int main()
            {
                volatile size_t huge = -1;
                void *placed;
                int failures = !(kept = malloc(huge)) + !(kept = calloc(huge, 8)) + !!posix_memalign(&placed, 3, 8192);
                try { kept = new char[huge / 4]; } catch (std::bad_alloc &) { failures++; }
                for (int i = 0; i < 1000000; i++)
                    free(kept = malloc(i % 2 ? 40 : 20000));
                long *last = (long *)malloc(4 << 20);
                for (long i = 0; i < 8 << 19; i++)
                    ((volatile long *)last)[i % (1 << 19)] = i;
                return failures != 4;
            }"""
        self.assert_moved(self.arrays_of(self.compile("g++", "main.cpp", text))["last"], 16)

    def test_a_static_program(self):
        self.check(self.build(ORIGINS, "-g", "-pthread", "-static"), "allocators", "plain zeroed table placed mapped")

    def test_without_its_source_an_array_is_named_by_its_line(self):
        program = self.build(TWO_ARRAYS, "-g")
        os.utime(self.dir / "program.c", (2e9, 4e9))
        self.assertEqual(list(self.arrays_of(program, 4))[:2], ["program.c:5", "program.c:6"])
        self.assertEqual(list(self.arrays_of(self.build(TWO_ARRAYS), 4))[0], "[allocated in main]")


class Languages(ArrayTest):
    def test_cpp_containers(self):
        text = """#include <vector>
            struct Matrix {
                std::vector<long> data;
                explicit Matrix(long n) : data(n) {}
            };
            __attribute__((noinline)) void touch(volatile long *a, int times) { while (times--) for (long i = 0; i < 1 << 19; i++) a[i]; }
            int main()
            {
                std::vector<long> a(1 << 19), b(1 << 19);
                Matrix left(1 << 19);
                Matrix right(1 << 19);
                long *raw = new long[1 << 19]();
                touch(a.data(), 10), touch(b.data(), 20), touch(left.data.data(), 30), touch(right.data.data(), 40), touch(raw, 50);
            }"""
        for compiler, flag in (("g++", "-O2"), ("g++", "-O0"), ("g++", "-static"), ("clang++", "-O2")):
            with self.subTest(compiler=compiler, flag=flag):
                arrays = self.arrays_of(self.compile(compiler, "main.cpp", text, flag))
                self.assertEqual([(name, arrays[name]["line"]) for name in arrays][:5],
                                 [("raw", 12), ("right", 11), ("left", 10), ("b", 9), ("a", 9)])

    def test_fortran_allocatables(self):
        text = """module data
            real(8), allocatable :: u(:), v(:)
            real(8) :: fixed(524288)
            end module
            use data
            allocate(u(524288), v(524288))
            call random_number(fixed)
            u = 0; v = 1
            do i = 1, 4
                u = u + v
            end do
            print *, u(7), fixed(3)
            end"""
        arrays = self.arrays_of(self.compile("gfortran", "main.f90", text, "-O1"))
        self.assertEqual([(name, arrays[name]["line"]) for name in arrays][:3], [("u", 6), ("v", 6), ("data::fixed", 3)])

    def test_numpy(self):
        python = next((path for path in (sys.executable, shutil.which("python3", path="/usr/bin"))
                       if path and self.execute(path, "-c", "import numpy").returncode == 0), None)
        if not python:
            self.skipTest("NumPy is not installed")
        (self.dir / "script.py").write_text("import numpy as np\nfield = np.ones(1 << 19)\nfor _ in range(200):\n    field.sum()\n")
        field = self.arrays_of(python, "script.py")["field"]
        self.assertEqual((field["line"], field["size"]), (2, BYTES))
        self.assert_moved(field, 202)


class Outputs(ArrayTest):
    def setUp(self):
        super().setUp()
        self.program = self.build(TWO_ARRAYS, "-g")

    def test_functions_and_loops_have_their_arrays(self):
        add = function_named(self.count(*CACHE, self.program, 20), "add")
        for part in (add, add["loops"][0]):
            self.assertEqual([array["name"] for array in part["arrays"]], ["sums", "terms"])
            self.assertAlmostEqual(part["arrays"][0]["share"], 40 / 62, delta=0.03)

    def test_report_csv_and_saved_result(self):
        done, result = self.profile("--verbose", *CACHE, self.program, 200)
        self.assertRegex(self.rlprof("report", "result.json").stdout, r"Arrays +6\d% of the DRAM traffic is in sums")
        self.assertRegex(done.stderr, r"\n +6\d% +4\.19 MB +[34]\d\d  sums  program\.c:5\n")
        self.assertEqual(load_json(self.rlprof("report", "--json", "-", "result.json").stdout)["arrays"], result["arrays"])
        rows = csv.DictReader(io.StringIO(self.rlprof("report", "--csv", "-", "result.json").stdout))
        row = next(row for row in rows if row["kind"] == "array")
        self.assertEqual((row["name"], row["line"], int(row["size"]), int(row["dram_bytes"])),
                         ("sums", "5", BYTES, result["arrays"][0]["dram_bytes"]))

    def test_a_diff_names_the_array_that_changed(self):
        for name, passes in (("old.json", 2), ("new.json", 10)):
            self.count(*CACHE, self.program, passes)
            (self.dir / "result.json").rename(self.dir / name)
        self.assertRegex(self.rlprof("diff", "old.json", "new.json").stdout, r"\n  array sums\n +dram_bytes ")

    def test_ranks_add_up(self):
        for rank in range(2):
            self.env.update(OMPI_COMM_WORLD_RANK=str(rank), OMPI_COMM_WORLD_SIZE="2")
            self.rlprof("--machine", ROOT / "tests/data/machine-format1.json", *CACHE, "--json", "rank%r.json", self.program, 10)
        del self.env["OMPI_COMM_WORLD_RANK"], self.env["OMPI_COMM_WORLD_SIZE"]
        job = load_json(self.rlprof("report", "--json", "-", "rank0.json", "rank1.json").stdout)
        self.assertEqual(by_name(job)["sums"]["size"], 2 * BYTES)
        self.assert_moved(by_name(job)["sums"], 40)
        self.assertEqual(function_named(job, "add")["arrays"][0]["name"], "sums")

    def test_several_runs_still_add_up(self):
        for options in (["--repeat", 3], ["--exact"]):
            self.assert_moved(self.arrays_of(*options, self.program, 10)["sums"], 20)
