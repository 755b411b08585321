"""Instructions, integer operations and the integer roofline."""
import csv
import io
import json
import platform
import unittest
from pathlib import Path

from support import MACHINE, ROOT, RlprofTest, load_json, words

ROUNDS = 1_000_000
LOOP = r"""#include <rlprof.h>
char data[64];
__attribute__((noinline)) void kernel(long rounds) {
    __asm__ volatile("%s\n1: %s\ndec %%0\njnz 1b" : "+r"(rounds) : "S"(data) : "rax", "xmm0", "xmm1", "cc", "memory");
}
int main(void) { rlprof_begin("all"); kernel(%d); rlprof_end("all"); }"""
STRINGS = """#include <string.h>
#include <wchar.h>
char a[4096], b[4096];
int main(void) {
    volatile long sum = 0;
    memset(a, 'x', 4000);
    for (int i = 0; i < 20000; i++) {
        strcpy(b, a);
        sum += strlen(a) + strcmp(a, b) + memcmp(a, b, 4000) + !strchr(a, 'y') + wcslen((wchar_t *)a);
    }
}"""
FIVE_LANES = "mov $0x1f, %%eax; kmovq %%rax, %%k1"
# The CPU flag that it needs, the instruction, its element and width, its operations, and the bytes that it loads.
FORMS = [
    ("sse2", "paddb %%xmm1, %%xmm0", "int8", "128", 16, 0),
    ("sse2", "paddw %%mm1, %%mm0", "int16", "128", 4, 0),
    ("sse2", "pmaddwd %%xmm1, %%xmm0", "int16", "128", 8 + 4, 0),
    ("sse2", "pmuludq %%xmm1, %%xmm0", "int32", "128", 2, 0),
    ("sse2", "psadbw %%xmm1, %%xmm0", "int8", "128", 16 + 14, 0),
    ("avx2", "vpmaddubsw (%%rsi), %%ymm1, %%ymm0", "int8", "256", 32 + 16, 32),
    ("avx2", "vpsubq %%ymm1, %%ymm0, %%ymm0", "int64", "256", 4, 0),
    ("avx512_vnni", "vpdpbusd %%zmm1, %%zmm1, %%zmm0", "int8", "512", 128, 0),
    ("avx512_vnni", "vpdpbusd (%%rsi), %%zmm1, %%zmm0%{%%k1%}", "int8", "512", 5 * 8, 5 * 4),
    ("avx512bw", "vpaddb (%%rsi), %%zmm1, %%zmm0%{%%k1%}", "int8", "512", 5, 5),
    ("avx512bw", "vpaddd (%%rsi)%{1to16%}, %%zmm1, %%zmm0%{%%k1%}", "int32", "512", 5, 4),
    ("avx512bw", "vpmaddwd (%%rsi), %%zmm1, %%zmm0%{%%k1%}", "int16", "512", 5 * 3, 64),
]


def kernel_of(result):
    return next(function for function in result["functions"] if function["name"] == "kernel")


@unittest.skipUnless(platform.machine() == "x86_64", "only the x86-64 translator counts these")
class IntegerTest(RlprofTest):
    def loop(self, body="paddb %%xmm1, %%xmm0", setup="", rounds=ROUNDS):
        return self.build(LOOP % (setup, body, rounds), "-fcf-protection=none", "-I", ROOT / "include")

    def integer_machine(self):
        machine = json.loads(MACHINE.read_text())
        machine["integer"] = [dict(threads=1, element="int8", width=128, gops=100)]
        (self.dir / "integer.json").write_text(json.dumps(machine))
        return "integer.json"

    def test_each_form_counts_its_active_lanes(self):
        flags = Path("/proc/cpuinfo").read_text().split()
        for flag, body, element, width, ops, loaded in FORMS:
            if flag not in flags:
                continue
            with self.subTest(body):
                _, result = self.profile(self.loop(body, FIVE_LANES if "k1" in body else "nop; nop"))
                kernel = kernel_of(result)
                self.assertEqual(kernel["int_ops_by_width"], {element: {width: ops * ROUNDS}})
                self.assertEqual((kernel["int_ops"], kernel["flops"]), (ops * ROUNDS, 0))
                # Besides the loop there are the address of the data, the set-up and the return.
                self.assertEqual(kernel["instructions"], 3 * ROUNDS + 4)
                self.assertEqual(kernel["core_bytes"], loaded * ROUNDS + 8)
                self.assertLess(result["threads"][0]["flops"], 1000)

    def test_counts_are_not_scaled_by_several_runs(self):
        program = self.loop()
        for options in ([], ["--repeat", "3"], ["--exact"]):
            with self.subTest(options):
                _, result = self.profile(*options, program)
                self.assertEqual(kernel_of(result)["int_ops"], 16 * ROUNDS)
                self.assertEqual(result["regions"][0]["int_ops"], 16 * ROUNDS)
                self.assertAlmostEqual(result["regions"][0]["instructions"], 3 * ROUNDS, delta=100)
                self.assertAlmostEqual(result["total"]["int_ops"], 16 * ROUNDS, delta=10_000)

    def test_ranks_add_up(self):
        program, machine = self.loop(), self.integer_machine()
        for rank in range(2):
            task = dict(SLURM_PROCID=str(rank), SLURM_STEP_NUM_TASKS="2", SLURM_JOB_ID="7", SLURM_STEP_ID="0")
            self.rlprof("--machine", machine, "--json", "rank%r.json", program, env={**self.env, **task})
        self.rlprof("report", "--json", "job.json", "rank0.json", "rank1.json")
        job, *ranks = (load_json((self.dir / f"{name}.json").read_text()) for name in ("job", "rank0", "rank1"))
        self.assertEqual(kernel_of(job)["int_ops"], 2 * 16 * ROUNDS)
        self.assertEqual(job["total"]["instructions"], sum(rank["total"]["instructions"] for rank in ranks))
        self.assertEqual(job["machine"]["integer"][0]["element"], "int8")

    def test_every_report_says_ops(self):
        program = self.loop(rounds=200 * ROUNDS)
        live = self.rlprof("--verbose", "--machine", self.integer_machine(), "--json", "run.json", "--plot", "run.svg",
                           "--markdown", "run.md", program)
        self.rlprof("report", "--plot", "run.html", "run.json")
        saved = self.rlprof("report", "--verbose", "run.json")
        self.assertIn(words(saved.stdout), words(live.stderr))
        for text in (saved.stdout, *((self.dir / f"run.{kind}").read_text() for kind in ("svg", "html", "md"))):
            self.assertIn("GOp/s", text)
            self.assertIn("Op/Byte", text)
            self.assertNotRegex(text, "GFlop|Flop/Byte")
        self.assertIn("3.20 GOp on integers; 100% int8", saved.stdout)
        total = next(csv.DictReader(io.StringIO(self.rlprof("report", "--quiet", "--csv", "-", "run.json").stdout)))
        self.assertEqual(total["arithmetic"], "int")
        self.assertAlmostEqual(int(total["int8_ops"]), 3200 * ROUNDS, delta=10_000)

    def test_old_roofs_give_no_integer_verdict(self):
        done, result = self.profile("--verbose", self.loop(rounds=200 * ROUNDS))
        self.assertIsNone(result["total"]["resources"]["int"]["roof"])
        self.assertNotIn("ridge_side", result["total"])
        self.assertIn("no roof is known", done.stderr)

    def test_string_functions_are_no_arithmetic(self):
        done, result = self.profile(self.build(STRINGS, "-fno-builtin"))
        self.assertEqual(result["total"]["arithmetic"], "none")
        self.assertIn("GInstr/s", done.stderr)
        self.assertNotIn("Flop/Byte", done.stderr)

    def test_starting_a_program_is_no_arithmetic(self):
        self.assertEqual(self.profile("true")[1]["total"]["arithmetic"], "none")

    def test_gates(self):
        self.profile(self.loop())
        for gate, status in (("int_ops(kernel) <= 16 MOp", 0), ("int_ops.int8(kernel) < 16M", 3),
                             ("instructions(kernel) < 3.1M", 0), ("instructions < 3M", 3)):
            self.assertEqual(self.rlprof("check", "--gate", gate, "result.json").returncode, status, gate)

    def test_old_results_have_unknown_counts(self):
        self.rlprof("report", "--json", "new.json", ROOT / "tests/data/result-parts-format1.json")
        result = load_json((self.dir / "new.json").read_text())
        for point in (result["total"], result["functions"][0]):
            self.assertEqual((point.get("instructions"), point.get("int_ops")), (None, None))


class IntegerRoofsTest(RlprofTest):
    def test_saved_roofs_without_integers_are_measured_again(self):
        self.assertIn("GOp/s", self.rlprof("machine").stdout)
        saved = next((self.dir / "cache/rlprof").glob("roofs-*.json"))
        machine = json.loads(saved.read_text())
        del machine["integer"]
        saved.write_text(json.dumps(machine))
        self.rlprof("machine")
        elements = {row["element"] for row in json.loads(saved.read_text())["integer"]}
        self.assertEqual(elements, {"int8", "int16", "int32", "int64"})
