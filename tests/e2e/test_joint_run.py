"""`--backend auto` where counters work: they watch the translated run, and the report chooses between the two."""
import errno
import platform
import unittest

from pmu_hardware import Hardware, SimulatedTest, phase
from support import MACHINE, ROOT, load_json
from test_pmu_kernel import PAGES, SoftwareEventsFixture

translates = unittest.skipUnless(platform.machine() == "x86_64", "the translator is for x86-64")
ELEMENTS, PASSES = 1 << 20, 2
FAR_MORE = {"fp64.256": 7e9, "dram_read": 3e11, "dram_write": 1e11}


def one_line(report):
    return " ".join(report.split())


def build_untranslatable(test):
    source = test.dir / "exit32.c"
    source.write_text('void _start(void) { for (volatile int i = 0; i < 1e7; i++); __asm__("int $128" :: "a"(1), "b"(0)); }')
    program = test.build(source, "-m32", "-static", "-nostdlib", name="exit32")
    try:
        test.execute(program)
    except OSError:
        test.skipTest("this kernel runs no 32-bit programs")
    return program


@translates
class SimulatedCounters(SimulatedTest):
    def setUp(self):
        super().setUp()
        self.triad = (self.build(ROOT / "tests/pmu/triad.c"), ELEMENTS, PASSES)

    def run_on(self, hardware, work, *arguments):
        self.install(hardware, phase(work))
        done, result = self.profile("--verbose", *arguments, *self.triad)
        self.assertEqual(done.returncode, 0, done.stderr)
        return one_line(done.stderr), result

    def test_memory_controllers_give_the_total_and_the_translator_the_rest(self):
        report, result = self.run_on(Hardware("skx", smt=False), FAR_MORE)
        source, total = result["source"], result["total"]
        self.assertEqual((source["flops"], source["dram"], source["pmu"]["dram"]), ("instrument", "uncore", "uncore"))
        self.assertClose(total["dram_bytes"], 4e11)
        self.assertLess(source["instrument"]["dram_bytes"], 1e9)
        self.assertClose(total["flops"], 2 * ELEMENTS * PASSES, 0.01)
        self.assertClose(source["pmu"]["flops"], 7e9)
        self.assertIn("main", [function["name"] for function in result["callers"]])
        for words in ("400 GB of DRAM traffic measured", "the counters are believed", "is exact and is believed"):
            self.assertIn(words, report)

    def test_traffic_that_may_be_the_translators_own_is_not_believed(self):
        self.triad = ("true",)
        report, result = self.run_on(Hardware("skx", smt=False), {"dram_read": 2e6})
        self.assertEqual(result["source"]["dram"], "simulated")
        self.assertEqual(result["total"]["dram_bytes"], result["source"]["instrument"]["dram_bytes"])
        self.assertIn("The simulation is believed", report)

    def test_the_kernels_traffic_is_not_spread_over_the_programs_phases(self):
        _, result = self.run_on(Hardware("skx", smt=False), FAR_MORE)
        simulated = result["source"]["instrument"]["dram_bytes"]
        self.assertClose(sum(step["dram_bytes"] for step in result["timeline"]), simulated)
        cut = load_json(self.rlprof("report", "--to", "1000", "--json", "-", "result.json").stdout)
        self.assertEqual(cut["source"]["dram"], "simulated")
        self.assertClose(cut["total"]["dram_bytes"], simulated)

    def test_a_saved_result_reads_the_same_and_its_gates_keep_to_the_simulation(self):
        self.run_on(Hardware("skx", smt=False), FAR_MORE)
        self.rlprof("--machine", MACHINE, "--json", "first.json", *self.triad)
        self.install(Hardware("skx", smt=False), phase({"dram_read": 9e11}))
        self.rlprof("--machine", MACHINE, "--json", "second.json", *self.triad)
        self.assertIn("400 GB of DRAM traffic measured", one_line(self.rlprof("report", "--verbose", "first.json").stdout))
        again = load_json(self.rlprof("report", "--json", "-", "first.json").stdout)
        self.assertEqual(again["source"], load_json((self.dir / "first.json").read_text())["source"])
        self.assertEqual(self.rlprof("check", "second.json", "--gate", "dram_bytes < 1e11").returncode, 3)
        done = self.rlprof("check", "second.json", "--baseline", "first.json", "--gate", "dram_bytes < 1e11")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_counters_that_cannot_be_attached_leave_the_run_to_the_simulation(self):
        hardware = Hardware("skx", smt=False)
        hardware.pmus["cpu"]["errno_for_program"] = errno.EBUSY
        report, result = self.run_on(hardware, FAR_MORE)
        self.assertEqual((result["source"]["dram"], result["source"]["pmu"]["dram_bytes"]), ("simulated", None))
        self.assertIn("The counters gave no DRAM bytes", report)
        self.assertIn("cannot attach", self.refusal())

    def test_a_helper_that_ran_untranslated_does_not_replace_exact_flops(self):
        self.triad = ("sh", "-c", f"{build_untranslatable(self)}; {self.triad[0]} {ELEMENTS} {PASSES}")
        flops = 2 * ELEMENTS * PASSES
        # Sandy Bridge's flops are only an upper bound.
        for uarch, counted in (("skx", flops), ("snb", 3 * flops)):
            with self.subTest(uarch):
                _, result = self.run_on(Hardware(uarch, smt=False), {**FAR_MORE, "fp64.256": counted})
                self.assertEqual((result["source"]["flops"], result["incomplete"]), ("instrument", True))
                self.assertClose(result["total"]["flops"], flops, 0.01)

    def test_the_counters_total_does_not_stand_in_for_the_simulation_in_a_baseline(self):
        self.install(Hardware("skx", smt=False), phase(FAR_MORE))
        self.rlprof("--machine", MACHINE, "--json", "counted.json", build_untranslatable(self))
        self.assertEqual(load_json((self.dir / "counted.json").read_text())["source"]["flops"], "pmu")
        done = self.rlprof("--machine", MACHINE, "--baseline", "counted.json", *self.triad)
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertIn("part of the work was not counted", one_line(done.stderr))
        self.assertIn("The old run is flawed", one_line(self.rlprof("diff", "counted.json", "counted.json").stdout))

    def test_ranks_count_their_own_reads_and_add_up(self):
        self.install(Hardware("skx", smt=False), phase(FAR_MORE))
        for rank in range(2):
            self.env.update(OMPI_COMM_WORLD_RANK=str(rank), OMPI_COMM_WORLD_LOCAL_RANK=str(rank), OMPI_COMM_WORLD_SIZE="2")
            self.rlprof("--machine", MACHINE, "--json", "rank.%r.json", *self.triad)
        job = load_json(self.rlprof("report", "--json", "-", "rank.0.json", "rank.1.json").stdout)
        self.assertEqual(job["source"]["dram"], "core-events+simulated")
        self.assertClose(job["source"]["pmu"]["dram_read_bytes"], 6e11)
        self.assertClose(job["total"]["dram_bytes"], 6e11 + job["source"]["instrument"]["dram_write_bytes"])
        self.assertClose(sum(step["dram_bytes"] for step in job["timeline"]), job["source"]["instrument"]["dram_bytes"])

    def test_a_job_keeps_its_simulation_if_one_node_has_no_counters(self):
        without = Hardware("skx", smt=False)
        without.remove_pmus("cpu")
        for rank, hardware in enumerate((without, Hardware("skx", smt=False))):
            self.install(hardware, phase(FAR_MORE))
            self.env.update(OMPI_COMM_WORLD_RANK=str(rank), OMPI_COMM_WORLD_SIZE="2")
            self.rlprof("--machine", MACHINE, "--json", "rank.%r.json", *self.triad)
        report = one_line(self.rlprof("report", "--verbose", "--json", "job.json", "rank.0.json", "rank.1.json").stdout)
        self.assertIn("for only some ranks", report)
        self.assertNotIn("--backend", report)
        done = self.rlprof("check", "job.json", "--baseline", "job.json", "--gate", "dram_bytes < 1e11")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_a_little_other_work_may_explain_what_the_memory_controllers_saw(self):
        hardware = Hardware("skx", smt=False)
        # Ten seconds beside the program's hundred are too few for a note.
        hardware.files.update({"/proc/stat": "cpu 0 0 0\ncpu0 0 0 0", "/later": "cpu 0 0 0\ncpu0 11000 0 0"})
        self.install(hardware, phase({"dram_read": 5e10}, share=0, seconds=100))
        _, result = self.profile("cp", self.root / "later", self.root / "proc/stat")
        self.assertEqual(result["source"]["dram"], "simulated")


@translates
class RealKernel(SoftwareEventsFixture):
    def setUp(self):
        super().setUp()
        self.program = self.build(ROOT / "tests/pmu/touch_pages.c", "-pthread")
        self.pass_the_self_test()

    def joint(self, *command):
        done, result = self.count("--backend", "auto", *command)
        self.assertEqual(done.returncode, 0, done.stderr)
        return result, result["source"]["pmu"]["flops"] / 1000

    def test_the_counters_follow_translated_children(self):
        result, faults = self.joint(self.program, "children")
        self.assertTrue(4 * PAGES <= faults < 6 * PAGES, faults)
        self.assertEqual(result["source"]["flops"], "instrument")
        self.assertIn("touch_pages", [function["name"] for function in result["functions"]])

    def test_exact_counts_the_untouched_runs_and_adds_the_simulated_writes(self):
        result, faults = self.joint("--exact", self.program)
        self.assertTrue(PAGES <= faults < PAGES + 300, faults)
        source = result["source"]
        self.assertEqual((source["exact"], source["dram"]), (True, "core-events+simulated"))
        self.assertEqual(result["total"]["dram_bytes"],
                         source["pmu"]["dram_read_bytes"] + source["instrument"]["dram_write_bytes"])
        self.assertFalse(result["total"]["intensity_at_most"])

    def test_a_stretch_is_the_same_for_both(self):
        script = f"{self.program} threads; sleep 1; {self.program}; sleep 1.5; {self.program} threads"
        _, faults = self.joint("--delay", "0.8", "--duration", "1.2", "sh", "-c", script)
        self.assertTrue(PAGES <= faults < 3 * PAGES, faults)

    def test_counters_give_the_total_of_a_program_that_ran_untranslated(self):
        result, faults = self.joint(build_untranslatable(self))
        self.assertEqual((result["source"]["flops"], result["incomplete"]), ("pmu", False))
        self.assertEqual(result["total"]["flops"], 1000 * faults)


if __name__ == "__main__":
    unittest.main()
