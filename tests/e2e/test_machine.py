"""Measuring and keeping roofs. Most tests allow one CPU, which halves the time. None asserts a speed."""
import json
import os
import platform
import resource
import subprocess
import time
import unittest

from support import MACHINE, RLPROF, ROOT, SANITIZED, TIMEOUT, RlprofTest, load_json

CPUS = sorted(os.sched_getaffinity(0))
ONE_CPU = ["taskset", "-c", str(CPUS[-1])]
PROGRESS = "measuring this machine's roofs"
CORE = load_json((ROOT / "tests/data/core-format1.json").read_text())
MULTIPLIES = """
int main(void)
{
	volatile double x = 1;
	for (long i = 0; i < 50000000; i++)
		x = x * x;
}
"""
# Its kernel takes under a quarter of the run, as under a launcher that is slow to start.
LATE_KERNEL = """
#include <time.h>
#include <unistd.h>
int main(void)
{
	volatile double x = 1;
	sleep(2);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		for (long i = 0; i < 1000000; i++)
			x = x * x;
}
"""

slow_when_sanitized = unittest.skipIf(SANITIZED, "it measures the roofs again, as other tests do under the sanitizers")


class MeasuredMachine(RlprofTest):
    def on_one_cpu(self, *arguments, **options):
        done = self.execute(*ONE_CPU, RLPROF, *arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def saved_roofs(self):
        [path] = (self.dir / "cache/rlprof").glob("roofs-*.json")
        return path, load_json(path.read_text())

    def test_first_use_measures_every_ceiling_and_the_next_reuses_them(self):
        first, second = (self.rlprof("machine", "--json", "-") for _ in range(2))
        self.assertIn(PROGRESS, first.stderr)
        machine = load_json(first.stdout)
        counts = [row["threads"] for row in machine["conditions"]]
        self.assertEqual(counts[0], 1)
        self.assertLessEqual(counts[-1], len(CPUS))
        for threads in counts:
            compute = {(row["precision"], row["width"], row["mix"]) for row in machine["compute"] if row["threads"] == threads}
            self.assertLessEqual({(precision, width, mix) for precision in ("fp64", "fp32") for width in (0, 128)
                                  for mix in ("add", "mul", "mul+add", "div")}, compute)
            dram = {row["access"] for row in machine["memory"] if (row["threads"], row["level"]) == (threads, "dram")}
            self.assertEqual(dram, {"read", "copy", "triad", "update", "nontemporal"})
        self.assertIn("In theory", first.stderr)
        if not any(row["busy"] for row in machine["conditions"]):
            self.assertNotIn(PROGRESS, second.stderr)
            self.assertEqual(load_json(second.stdout)["compute"], machine["compute"])

    @slow_when_sanitized
    def test_ranks_that_start_together_measure_once(self):
        # Each waits until all are there, since one that starts later may try again for quieter roofs.
        command = ["sh", "-c", 'read go; exec "$@"', "sh", *ONE_CPU, RLPROF, "machine", "--json", "-"]
        ranks = [subprocess.Popen(command, env=self.env, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE) for _ in range(3)]
        for rank in ranks:
            print(file=rank.stdin, flush=True)
        outputs = [rank.communicate(timeout=TIMEOUT) for rank in ranks]
        self.assertEqual(sum(PROGRESS in errors for _, errors in outputs), 1)
        self.assertEqual(len({json.dumps(load_json(text)["compute"]) for text, _ in outputs}), 1)
        self.assertEqual({row["threads"] for row in self.saved_roofs()[1]["compute"]}, {1})

    @slow_when_sanitized
    def test_doubtful_roofs_are_measured_again(self):
        self.on_one_cpu("machine")
        path, machine = self.saved_roofs()
        conditions = machine["conditions"][0]

        with self.subTest("a damaged cache"):
            for file in path.parent.iterdir():
                file.write_text(file.read_text()[:40])
            self.assertIn(PROGRESS, self.on_one_cpu("machine").stderr)
            self.saved_roofs()

        with self.subTest("taken on a busy machine"):
            conditions.update(busy=True, measured_at=time.time() - 7200)
            path.write_text(json.dumps(machine))
            self.assertIn(PROGRESS, self.on_one_cpu("machine").stderr)

        conditions.update(busy=False, measured_at=time.time() - 10)
        for row in machine["compute"]:
            row["gflops"] /= 10000
        program = self.build(MULTIPLIES)

        with self.subTest("passed by a program, though measuring again has not helped"):
            path.write_text(json.dumps({**machine, "conditions": [{**conditions, "measurements": 5}]}))
            done = self.on_one_cpu("--json", "-", program)
            if load_json(done.stdout)["total"]["flops"] is None:
                self.skipTest("no backend counts flops here")
            self.assertNotIn(PROGRESS, done.stderr)

        with self.subTest("passed by a program"):
            path.write_text(json.dumps(machine))
            self.assertIn(PROGRESS, self.on_one_cpu(program).stderr)
            self.assertEqual(self.saved_roofs()[1]["conditions"][0]["measurements"], 2)
            self.assertEqual(self.saved_roofs()[1].get("core"), machine.get("core"))

    @unittest.skipUnless(platform.machine() == "x86_64", "the core is measured only on x86-64")
    def test_saved_roofs_without_the_core_gain_it_and_keep_it(self):
        self.assertIn("One core:", self.on_one_cpu("machine").stdout)
        path, machine = self.saved_roofs()
        self.assertIsNone(machine.pop("core")["line_move"])
        machine["conditions"][0].update(busy=False)
        path.write_text(json.dumps(machine))

        done = self.on_one_cpu("--json", "-", "true")
        self.assertIn("measuring this machine's core", done.stderr)
        self.assertNotIn(PROGRESS, done.stderr)
        saved = self.saved_roofs()[1]
        # It is worked out again from the rounded clock rate.
        self.assertAlmostEqual(saved["conditions"][0].pop("theoretical_gflops"), machine["conditions"][0].pop("theoretical_gflops"))
        self.assertEqual(saved, {**machine, "core": load_json(done.stdout)["machine"]["core"]})
        self.assertNotIn("measuring", self.on_one_cpu("machine").stderr)

    @slow_when_sanitized
    def test_a_function_that_passes_its_roof_has_it_measured_again(self):
        program = self.build(LATE_KERNEL)
        result = load_json(self.on_one_cpu("--json", "-", program).stdout)
        if not result["functions"]:
            self.skipTest("no backend counts functions here")
        path, machine = self.saved_roofs()
        machine["conditions"][0].update(busy=False, measured_at=time.time() - 10, measurements=1)
        for row in machine["compute"]:
            row["gflops"] = result["functions"][0]["gflops"] / 3
        path.write_text(json.dumps(machine))
        self.assertIn(PROGRESS, self.on_one_cpu(program).stderr)

    def test_roofs_that_cannot_be_saved_are_mentioned_once(self):
        done = self.on_one_cpu("machine", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual(done.stderr.count("cannot save the roofs"), 1)
        self.assertIn("cache/rlprof/: File too large", done.stderr)

    @slow_when_sanitized
    def test_measuring_without_a_cache_leaves_no_trace_in_the_program(self):
        self.env.pop("XDG_CACHE_HOME")
        self.env["HOME"] = "/dev/null"
        script = "env | grep -v -e ^RLPROF_ -e ^_=; grep -E 'Cpus_allowed|SigBlk|THP' /proc/self/status"
        done = self.on_one_cpu("sh", "-c", script)
        self.assertIn(PROGRESS, done.stderr)
        self.assertIn("cannot save the roofs in /dev/null/.cache/rlprof/: Not a directory", done.stderr)
        self.assertEqual(done.stdout, self.execute(*ONE_CPU, "sh", "-c", script).stdout)

    @unittest.skipIf(SANITIZED, "AddressSanitizer cannot start under a memory limit")
    def test_a_small_memory_limit_is_kept(self):
        limit = 48 << 20
        done = self.on_one_cpu("machine", "--json", "-",
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
        dram = [row["working_set"] for row in load_json(done.stdout)["memory"] if row["level"] == "dram"]
        self.assertEqual(dram, [limit / 2] * 5)

    def test_the_sweep_runs_from_memory_bound_to_compute_bound(self):
        done = self.on_one_cpu("machine", "--sweep", "--json", "-")
        sweep = load_json(done.stdout)["sweep"]
        self.assertEqual([point["intensity"] for point in sweep[:3]], [1 / 32, 2 / 32, 3 / 32])
        self.assertEqual((sweep[0]["bound"], sweep[-1]["bound"]), ("memory", "compute"))
        self.assertRegex(done.stderr, r"A=B\*C\*C +0.0625 .*\|")

    def test_mistakes_are_refused_before_any_measuring(self):
        for arguments, cause in ((["--json", "nowhere/machine.json"], "nowhere"), (["--threads", "0"], "--threads"),
                                 (["--threads", "100000"], "at most"), (["old.json"], "rlprof report old.json")):
            with self.subTest(arguments):
                done = self.rlprof("machine", *arguments)
                self.assertEqual(done.returncode, 125)
                self.assertIn(cause, done.stderr)
                self.assertNotIn(PROGRESS, done.stderr)


class PaperMachine(RlprofTest):
    CORES = ["--ghz", 2.1, "--cores", 4, "--flops-per-cycle", 2]

    def model(self, *arguments):
        return load_json(self.rlprof("model", *self.CORES, *arguments, "--json", "-").stdout)

    def test_the_lower_roof_is_the_limit(self):
        for intensity, gflops, bound in ((0.25, 4, "memory"), ("1/32", 0.5, "memory"), (0, 0, "memory"), (8, 16.8, "compute")):
            model = self.model("--bandwidth", 16, "--intensity", intensity)
            self.assertEqual((model["peak_gflops"], model["attainable_gflops"], model["bound"]), (16.8, gflops, bound))

    def test_what_is_not_given_is_unknown(self):
        model = self.model()
        self.assertEqual((model["peak_gflops"], model["attainable_gflops"], model["memory"]), (16.8, None, []))
        self.assertNotIn("core", model)

    def test_the_text_shows_the_arithmetic_and_the_file_is_a_machine(self):
        text = self.rlprof("model", *self.CORES, "--bandwidth", 16, "--json", "paper.json").stdout
        self.assertIn("2.1 GHz x 4 cores x 2 flops per cycle = 16.8 GFlop/s", text)
        self.assertEqual(self.rlprof("report", "paper.json").stdout, text)

    def test_a_bad_figure_is_named(self):
        for option, value in (("--ghz", "2,1"), ("--ghz", "2100"), ("--ghz", "nan"), ("--cores", "2.5"), ("--cores", ""),
                              ("--bandwidth", "16GB/s"), ("--bandwidth", "-1"), ("--intensity", "1/0"), ("--intensity", "1")):
            with self.subTest(option=option, value=value):
                done = self.rlprof("model", *self.CORES, option, value)
                self.assertEqual((done.returncode, done.stdout), (125, ""))
                self.assertIn(option, done.stderr)
        self.assertIn("--flops-per-cycle", self.rlprof("model", "--ghz", 2).stderr)

    def test_a_machines_name_cannot_drive_the_terminal(self):
        machine = {**load_json(MACHINE.read_text()), "cpu": "CPU\x1b[2J"}
        (self.dir / "machine.json").write_text(json.dumps(machine))
        self.assertIn("Roofs of CPU\\x1b[2J", self.rlprof("report", "machine.json").stdout)


class CoreInFiles(RlprofTest):
    def report(self, **changes):
        machine = {**load_json(MACHINE.read_text()), "core": {**CORE, **changes}}
        (self.dir / "machine.json").write_text(json.dumps(machine))
        return self.rlprof("report", "machine.json")

    def test_the_text_has_the_main_figures_that_are_known(self):
        text = self.report(ghz=4, line_move=200, dram={"latency": 400, "load_gap": 20, "store_gap": 20}).stdout
        self.assertIn("DRAM 400 (100 ns), with up to 20 in flight", text)
        self.assertIn("between cores in 50 ns", text)
        text = self.report(line_move=None, l3=None, fp_fma=None).stdout
        self.assertNotRegex(text[text.index("One core"):], "nan|between cores|L3|fma")
        self.assertNotIn("One core", self.rlprof("report", MACHINE).stdout)

    def test_a_bad_figure_is_named(self):
        done = self.report(window=1e9)
        self.assertEqual(done.returncode, 125)
        self.assertIn('"window" in "core" must be a number from 1 to 4096', done.stderr)
