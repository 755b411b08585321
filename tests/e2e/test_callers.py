"""Functions with their callees, the user's own lines, and stacks."""
import csv
import json
import re
import shutil
import unittest

from support import MACHINE, ROOT, RlprofTest, words

SOURCES = ROOT / "tests/callers"
CACHE = ("--cache", "32K,1M,4M")

# Each function does whole millions of flops that no other shares, so their sums are exact.
WRAPPED = """
static volatile double sum, step = 1;
#define WORK(n) double total = 0, by = step; for (long i = 0; i < (n); i++) total += by; sum = total
__attribute__((noinline)) void kernel(void) { WORK(SIZE * 1000000); }
__attribute__((noinline)) void solve_inner(void) { kernel(); WORK(2000000); }
__attribute__((noinline)) void solve(void) { solve_inner(); WORK(1000000); }
int main(void) { solve(); }
"""

FORTRAN = """
module steps
contains
  subroutine project(a, b, c)
    real(8) :: a(:, :), b(:, :), c(:, :)
    c = matmul(a, b)
  end subroutine
end module
program main
  use steps
  real(8), allocatable :: a(:, :), c(:, :)
  allocate(a(200, 200), c(200, 200))
  a = 1
  do i = 1, 10
    call project(a, a, c)
  end do
  print *, c(1, 1)
end program
"""

RUST = """#[inline(never)]
fn dot(a: &[f64]) -> f64 {
    a.iter().map(|x| x * x).sum()
}
fn main() {
    let a = vec![1.0; 10000];
    println!("{}", (0..1000).map(|_| dot(std::hint::black_box(&a))).sum::<f64>());
}
"""


def named(parts, name):
    return next(part for part in parts if re.split(r"[(<]", part["name"])[0] == name)


class CallersTest(RlprofTest):
    def compile(self, compiler, source, *flags, level="-O2"):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        done = self.execute(compiler, level, "-g", source, "-o", "program", *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.dir / "program"

    def assert_near(self, value, wanted, what=None):
        self.assertAlmostEqual(value, wanted, delta=0.15 * wanted, msg=what)


class Splitting(CallersTest):
    def check_shared_kernels(self, compiler):
        source = SOURCES / "shared_kernel.c"
        self.env["OMP_WAIT_POLICY"] = "passive"
        _, result = self.profile(*CACHE, self.compile(compiler, source, "-fopenmp"))
        for number, text in enumerate(source.read_text().splitlines(), 1):
            lines = [line for line in result["lines"] if line["line"] == number and line["file"] == str(source)]
            for key, wanted in re.findall(r"(\w+)=(\d+)", text):
                value = sum(line["flops" if key == "flops" else "dram_bytes"] for line in lines)
                check = {"most_dram": self.assertLess, "least_dram": self.assertGreater}.get(key, self.assert_near)
                check(value, int(wanted), text)
        wanted = dict(tail_call=25600000, inlined=20480000, inlining=20480000, recursive=33554432,
                      first_of_team=20480000, second_of_team=40960000, main=result["total"]["flops"])
        for name, flops in wanted.items():
            self.assert_near(named(result["callers"], name)["flops"], flops, name)
        shared = named(result["callers"], "from_cache")
        self.assertLess(shared["flops_range"][0], shared["flops"])
        kernel = named(result["callers"], "scale")
        self.assertEqual(kernel["flops_range"], [kernel["flops"]] * 2)
        self.assertRegex(words(self.rlprof("report", "--verbose", "result.json").stdout),
                         r"Your line .*shared_kernel.c:\d+ from_memory in scale .*Function")
        self.assertRegex(self.rlprof("report", "--markdown", "-", "result.json").stdout,
                         r"\| line in `from_memory` .*`shared_kernel.c:\d+`")

    def test_kernels_are_split_by_their_flops_and_bytes_with_gcc(self):
        self.check_shared_kernels("gcc")

    def test_kernels_are_split_by_their_flops_and_bytes_with_clang(self):
        self.check_shared_kernels("clang")

    def test_traffic_between_caches_is_split_too(self):
        _, result = self.profile("--cache", "32K,256K,32M", self.compile("gcc", SOURCES / "cached_callers.c"))
        l3_bytes = {name: named(result["callers"], name)["l3_bytes"] for name in ("first", "second", "third", "in_l1", "main")}
        for name in "first", "second", "third":
            self.assertAlmostEqual(l3_bytes[name] / l3_bytes["main"], 1 / 3, delta=0.1, msg=l3_bytes)
        self.assertLess(l3_bytes["in_l1"] / l3_bytes["main"], 0.15, l3_bytes)

    def test_wild_stacks_do_not_disturb_the_program(self):
        program = self.compile("g++", SOURCES / "wild_stacks.cpp")
        done, result = self.profile(program)
        self.assertEqual((done.returncode, done.stdout), (0, self.execute(program).stdout))
        self.assertFalse(result["incomplete"])
        for name, flops in dict(descend=40e6, coroutine=10e6, switching=20e6, jumper=10e6, thrower=20e6).items():
            self.assertAlmostEqual(named(result["callers"], name)["flops"], flops, delta=0.3 * flops, msg=name)

    def test_a_search_for_frames_keeps_to_its_own_stack(self):
        done = self.profile(self.compile("gcc", SOURCES / "fickle_neighbour.c", "-pthread"))[0]
        self.assertEqual((done.returncode, done.stdout), (0, "done\n"))

    def test_an_intrinsic_is_charged_to_its_fortran_line(self):
        (self.dir / "steps.f90").write_text(FORTRAN)
        line = max(self.profile(self.compile("gfortran", "steps.f90"))[1]["lines"], key=lambda line: line["flops"])
        self.assertEqual((line["line"], line["function"]), (6, "steps::project"))
        self.assertIn("libgfortran", line["kernel_module"])
        self.assert_near(line["flops"], 10 * 2 * 200 ** 3)

    def test_rusts_own_library_is_charged_to_the_line_that_uses_it(self):
        (self.dir / "order.rs").write_text(RUST)
        result = self.profile(self.compile("rustc", "order.rs", level="-O"))[1]
        line = max(result["lines"], key=lambda line: line["flops"])
        self.assertEqual((line["line"], line["function"]), (3, "order::dot"))
        self.assert_near(named(result["callers"], "order::main")["flops"], 2e7)

    def test_own_says_which_files_are_the_users(self):
        program = self.compile("gcc", SOURCES / "shared_kernel.c")
        result = self.profile("--own", "third_party", program)[1]
        self.assertEqual({line["file"] for line in result["lines"]}, {str(SOURCES / "third_party/kernels.h")})
        self.assertNotIn("--own matches no", " ".join(result["notes"]))
        self.assertIn("--own matches no", words(self.profile("--own", "mistyped", program)[0].stderr))
        self.assertEqual(self.rlprof("--own", "--json", "x", program).returncode, 125)


class Names(CallersTest):
    def wrapped(self, size=8, *flags):
        return self.build(WRAPPED, "-g", f"-DSIZE={size}", *flags)

    def test_a_name_means_the_function_with_its_callees(self):
        self.profile(self.wrapped())
        for name, flops in {"solve": 11e6, "self:solve": 1e6, "solve*": 11e6, "self:solve*": 3e6}.items():
            done = self.rlprof("report", "--function", name, "--json", "-", "result.json")
            self.assertEqual(json.loads(done.stdout)["headline"]["flops"], flops, name)
        self.assertIn("Function solve with callees", self.rlprof("report", "--function=solve", "result.json").stdout)

    def test_a_static_program_has_callers(self):
        self.assertEqual(named(self.profile(self.wrapped(8, "-static"))[1]["callers"], "solve")["flops"], 11e6)

    def test_a_gate_on_a_wrapper_sees_its_callees(self):
        gate = ("--machine", MACHINE, "--baseline", "base.json", "--gate", "flops(solve) <= baseline + 1%")
        self.assertEqual(self.rlprof(*gate, "--update-baseline", self.wrapped()).returncode, 0)
        self.assertEqual(self.rlprof(*gate, self.wrapped()).returncode, 0)
        self.assertEqual(self.rlprof(*gate, self.wrapped(9)).returncode, 3)

    def test_a_baseline_without_callers_still_means_own_work(self):
        options = ("--machine", MACHINE, "--baseline", "base.json", "--gate")
        self.rlprof(*options, "flops(self:solve) <= baseline", "--update-baseline", self.wrapped())
        baseline = json.loads((self.dir / "base.json").read_text())
        self.assertEqual(baseline["gated"][0]["name"], "function solve")
        del baseline["callers"]
        (self.dir / "base.json").write_text(json.dumps(baseline))
        done = self.rlprof(*options, "flops(solve) <= baseline + 1%", self.wrapped(9))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("without its callees, as in the baseline", words(done.stderr))

    def test_outputs_carry_callers_lines_and_stacks(self):
        result = self.profile("--csv", "x.csv", "--folded", "x.txt", "--folded-by", "flops", self.wrapped())[1]
        self.assertRegex((self.dir / "x.txt").read_text(), r"(?m)[;^]main;solve;solve_inner;kernel 8000000$")
        with open(self.dir / "x.csv") as file:
            rows = {(row["kind"], row["name"]): row["flops"] for row in csv.DictReader(file)}
        self.assertEqual((rows["caller", "solve"], rows["line", "solve"]), ("11000000", "1000000"))

        for rank in range(2):
            (self.dir / f"rank{rank}.json").write_text(json.dumps(dict(result, rank=rank, job={"size": 2})))
        done = self.rlprof("report", "--json", "-", "--folded", "x.txt", "--folded-by=flops", "rank0.json", "rank1.json")
        job = json.loads(done.stdout)
        self.assertEqual(named(job["callers"], "solve")["flops"], 22e6)
        self.assertEqual(max(line["flops"] for line in job["lines"]), 16e6)
        self.assertIn("kernel 16000000\n", (self.dir / "x.txt").read_text())

        self.profile(self.wrapped(16))
        self.assertIn("caller solve_inner\n", self.rlprof("diff", "rank0.json", "result.json").stdout)

    def test_folded_is_refused_for_a_result_without_stacks(self):
        result = self.profile(self.wrapped())[1]
        (self.dir / "old.json").write_text(json.dumps(dict(result, stacks=None)))
        done = self.rlprof("report", "--folded", "x.txt", "old.json")
        self.assertEqual(done.returncode, 125)
        self.assertIn("no call stacks", done.stderr)
        self.assertFalse((self.dir / "x.txt").exists())


if __name__ == "__main__":
    unittest.main()
