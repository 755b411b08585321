"""Functions, callers and the timeline of `--backend pmu`, from the real kernel's samples of software events."""
import json
import unittest

from support import ROOT, load_json
from test_pmu_kernel import SoftwareEventsFixture

FLOPS_OF_ONCE = 1000 * 500 * 120 * 3
COMPUTE_SECONDS = 0.25
TASK_CLOCK = "0x1"


def by_name(parts):
    return {part["name"]: part for part in parts}


def codes(result):
    return {note["code"] for note in result["note_codes"]}


class Samples(SoftwareEventsFixture):
    def setUp(self):
        super().setUp()
        self.program = self.build(ROOT / "tests/pmu/sampled.c", "-g", "-pthread", "-fomit-frame-pointer")

    def change_table(self, change):
        [path] = (self.dir / "events").iterdir()
        table = json.loads(path.read_text())
        change(table)
        path.write_text(json.dumps(table))

    def sample(self, *command):
        self.pass_the_self_test()
        done, result = self.count(*command)
        self.assertEqual(done.returncode, 0, done.stderr)
        return result

    def assertNear(self, part, key, truth):
        """A range holds nine times in ten, and three times its width all but always."""
        low, high = part[f"{key}_range"]
        self.assertLess(low, high)
        self.assertAlmostEqual(part[key], truth, delta=1.5 * (high - low), msg=part)

    def assertShared(self, result):
        functions, callers = by_name(result["functions"]), by_name(result["callers"])
        self.assertGreater(functions["touch"]["flops"], 0.8 * 4 * FLOPS_OF_ONCE)
        self.assertNear(callers["thrice"], "flops", 3 * FLOPS_OF_ONCE)
        self.assertNear(callers["once"], "flops", FLOPS_OF_ONCE)
        self.assertNear(callers["once"], "dram_bytes", FLOPS_OF_ONCE * 4.096)
        self.assertAlmostEqual(functions["compute"]["working_seconds"], COMPUTE_SECONDS, delta=0.1)
        self.assertGreater(callers["work"]["flops"], 0.8 * 4 * FLOPS_OF_ONCE)
        self.assertNotIn("stacks-cut", codes(result))

    def test_an_ordinary_user_gets_functions_callers_lines_and_named_steps(self):
        self.become_unprivileged()
        result = self.sample("--function", "thrice", self.program)
        self.assertShared(result)
        total, compute = result["total"], by_name(result["functions"])["compute"]
        self.assertEqual(total["flops_range"], [total["flops"]] * 2)
        self.assertAlmostEqual(sum(function["flops"] for function in result["functions"]), total["flops"], delta=100)
        self.assertEqual((compute.get("instructions"), compute.get("core_intensity"), compute["loops"]), (None, None, []))
        self.assertGreater(compute["flops_range"][1], 0)
        self.assertIn("compute", [step["function"] for step in result["timeline"]])
        source = (ROOT / "tests/pmu/sampled.c").read_text().splitlines()
        self.assertIn("[offset] = 1", source[max(result["lines"], key=lambda line: line["flops"])["line"] - 1])
        self.assertEqual(result["headline"]["flops"], by_name(result["callers"])["thrice"]["flops"])

    def test_threads_and_children_of_a_shell_are_sampled(self):
        self.change_table(lambda table: table["sets"]["page-faults"]["events"][0].update(config=TASK_CLOCK, weight=1))
        for mode in ("threads", "children"):
            with self.subTest(mode):
                result = self.sample("sh", "-c", f"{self.program} {mode}; true")
                for part in (by_name(result["functions"])["compute"], by_name(result["callers"])["work"]):
                    self.assertGreater(part["flops"], 0.6 * result["total"]["flops"])
                    self.assertGreater(part["working_seconds"], COMPUTE_SECONDS / 2)

    def test_a_stack_beyond_the_copy_is_cut_and_noted(self):
        result = self.sample(self.program, "deep")
        self.assertIn("stacks-cut", codes(result))
        callers = by_name(result["callers"])
        self.assertGreater(callers["deep"]["working_seconds"], COMPUTE_SECONDS / 2)
        self.assertLess(callers.get("main", {"seconds": 0})["seconds"], COMPUTE_SECONDS / 2)

    def test_a_full_ring_is_noted_and_later_samples_still_have_functions(self):
        result = self.sample(self.program, "overflow")
        self.assertIn("samples-lost", codes(result))
        self.assertGreater(by_name(result["functions"])["compute"]["working_seconds"], COMPUTE_SECONDS / 2)

    def test_without_a_free_counter_functions_have_only_time(self):
        self.change_table(lambda table: table["cores"]["software"].update(counters=2))
        result = self.sample(self.program, "deep")
        compute = by_name(result["functions"])["compute"]
        self.assertEqual((compute["flops"], compute["dram_bytes"], compute.get("intensity")), (None, None, None))
        self.assertGreater(compute["seconds"], 0)
        self.assertEqual({node["flops"] for node in result["stacks"]}, {None})
        self.assertIn("flops-unsampled", codes(result))
        again = load_json(self.rlprof("report", "--json", "-", "result.json").stdout)
        self.assertEqual(again["stacks"], result["stacks"])

    def test_nothing_before_a_delay_is_sampled(self):
        script = f"timeout 0.2 {self.program} deep & sleep 0.8; exec {self.program} threads"
        result = self.sample("--delay", "0.7", "sh", "-c", script)
        self.assertNotIn("deep", by_name(result["callers"]))
        self.assertIn("work", by_name(result["callers"]))


if __name__ == "__main__":
    unittest.main()
