"""Real runs find the cause of each kernel in tests/causes, at its line. The machine's figures are fixed, so the
causes are the same on any CPU; only how far the model is from the measured time is not."""
import json
import os

from support import MACHINE, MACHINE_WITH_CORE, ROOT, RlprofTest, load_json

SOURCE = ROOT / "tests/causes/kernels.c"
MEASURED = {"page_faults", "system_calls", "waiting"}


def line_of(cause):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.endswith(f"// {cause}"))


class Causes(RlprofTest):
    machine = MACHINE_WITH_CORE

    def run_kernel(self, name):
        program = self.build(SOURCE, "-g", "-pthread")
        return self.profile("--backend", "instrument", "--cache", "48K,1M,8M", program, name)[1]

    def causes_of(self, name):
        function = next(point for point in self.run_kernel(name)["functions"] if point["name"] == name)
        return function, function["causes"]

    def first_cause(self, name):
        function, causes = self.causes_of(name)
        first = next(cause for cause in causes if cause["cause"] not in MEASURED)
        self.assertEqual((first["cause"], first["line"]), (name, line_of(name)), causes)
        self.assertGreater(function["modelled_seconds"], 0)
        self.assertLessEqual(first["seconds_saved"], function["seconds"])
        return first

    def test_dependency(self):
        first = self.first_cause("dependency")
        self.assertAlmostEqual(first["cycles_per_iteration"], 2, delta=0.1)
        self.assertTrue(first["recurrence"])
        self.assertIn("-O2", first["producer"])

    def test_divider(self):
        self.assertIn("idiv", self.first_cause("divider")["instruction"])

    def test_branches(self):
        self.assertAlmostEqual(self.first_cause("branches")["miss_rate"], 0.5, delta=0.05)

    def change_core(self, **figures):
        machine = load_json(MACHINE_WITH_CORE.read_text())
        machine["core"].update(figures)
        self.machine = self.dir / "machine.json"
        self.machine.write_text(json.dumps(machine))

    def test_denormals(self):
        self.change_core(denormal_multiply=150)
        self.assertEqual(self.first_cause("denormals")["subnormal_rate"], 1)

    def test_latency(self):
        first = self.first_cause("latency")
        self.assertEqual((first["level"], first["array"]), ("dram", "large"))

    def test_partial_lines(self):
        first = self.first_cause("partial_lines")
        self.assertEqual((first["used_bytes"], first["stride"]), (1, 64))

    def test_conflicts(self):
        self.assertEqual(self.first_cause("conflicts")["stride"], 4096)

    def test_tlb(self):
        self.assertEqual(self.first_cause("tlb")["page_bytes"], 4096)

    def test_sharing(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("needs two CPUs")
        # Sharing is blamed only for time that the rest of the model leaves, and two CPUs of one core lose none to it.
        self.change_core(ghz=20)
        function, causes = self.causes_of("sharing")
        if function["threads"] < 1.3:
            self.skipTest("the two threads hardly ran at once")
        sharing = next(cause for cause in causes if cause["cause"] == "sharing")
        self.assertEqual((sharing["line"], sharing["false_sharing"]), (line_of("sharing"), True))

    def test_page_faults_belong_to_the_function_that_takes_them(self):
        function, causes = self.causes_of("page_faults")
        faults = next(cause for cause in causes if cause["cause"] == "page_faults")
        self.assertGreater(faults["seconds_saved"], 0.3 * function["working_seconds"])
        self.assertGreater(faults["count"], 10000)

    def test_system_calls_belong_to_the_function_that_makes_them(self):
        function = self.run_kernel("system_calls")["functions"][0]
        self.assertIn("getentropy", function["name"])
        self.assertIn("system_calls", [cause["cause"] for cause in function["causes"]])

    def test_a_machine_without_figures_for_the_core_gives_no_model(self):
        self.machine = MACHINE
        function, causes = self.causes_of("divider")
        self.assertIsNone(function["modelled_seconds"])
        self.assertLessEqual({cause["cause"] for cause in causes}, MEASURED)
