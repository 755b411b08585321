"""The PMU backend on Linux's driver for Arm's PMU, in one emulated machine. `make test-aarch64-pmu` runs this.

QEMU counts cycles and instructions, one of each at a time, on six counters and one more for cycles alone.
"""
import json
import os
import shlex
import unittest
from pathlib import Path

from guest import Guest

INSTRUCTIONS = 200_000_000
INSTRUCTIONS_RETIRED, CYCLES, NOT_EMULATED = "0x08", "0x11", "0x03"
ONE_GROUP = [INSTRUCTIONS_RETIRED, CYCLES, INSTRUCTIONS_RETIRED]
TWO_GROUPS = [INSTRUCTIONS_RETIRED] * 11 + [CYCLES]


def event_table(configs: list[str], counters: int) -> dict:
    """Each event gives an equal part of one flop an instruction, so the loss of any one shows."""
    events = [{"name": f"event {number}", "config": config, "counts": "flops", "weight": 1 / len(configs)}
              for number, config in enumerate(configs)]
    return {"cpus": [{"name": "QEMU", "id": "Arm-.*", "cores": ["emulated"]}],
            "cores": {"emulated": {"pmu": "armv8_.*", "counters": counters, "flops": "instructions"}},
            "sets": {"instructions": {"source": "the common events of Arm's PMU", "events": events}}}


class PmuDriver(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.guest = Guest(Path(os.environ["GUEST_KERNEL"]), Path(os.environ["GUEST_INITRAMFS"]))
        cls.addClassCleanup(cls.guest.close)

    def output_of(self, command: str) -> str:
        status, output = self.guest.run(command)
        self.assertEqual(status, 0, output)
        return output

    def use_events(self, configs: list[str], counters: int = 6) -> None:
        table = shlex.quote(json.dumps(event_table(configs, counters)))
        self.output_of(f"mkdir -p events && echo {table} >events/qemu.json")

    def doctor(self) -> dict:
        return json.loads(self.guest.run("rlprof doctor --events events --json -")[1])["pmu"]

    def group_sizes(self) -> list[int]:
        pmu = self.doctor()
        self.assertIsNone(pmu["failure"])
        return [len(group) for group in pmu["cores"][0]["groups"]]

    def profile_command(self, mode: str = "") -> str:
        return f"rlprof --events events --machine /machine.json --quiet --json - spinner {INSTRUCTIONS} {mode}"

    def profile(self, mode: str = "") -> dict:
        return json.loads(self.output_of(self.profile_command(mode)))

    def assertCounted(self, result: dict, times: int, tolerance: float = 0.005) -> None:
        self.assertEqual(result["source"]["flops"], "pmu")
        self.assertAlmostEqual(result["total"]["flops"] / INSTRUCTIONS, times, delta=times * tolerance)

    def test_one_group_counts_exactly(self):
        self.use_events(ONE_GROUP)
        self.assertEqual(self.group_sizes(), [3])
        result = self.profile()
        self.assertCounted(result, 1)
        self.assertEqual(result["total"]["flops_range"], [result["total"]["flops"]] * 2)

    def test_threads_children_and_exec_inherit_the_group(self):
        self.use_events(ONE_GROUP)
        for mode in ("thread", "child", "exec"):
            with self.subTest(mode):
                self.assertCounted(self.profile(mode), 2)

    def assertShare(self, parts: list[dict], name: str, times: int, tolerance: float = 0.1) -> None:
        [part] = [part for part in parts if part["name"] == name]
        low, high = part["flops_range"]
        self.assertTrue(low <= times * INSTRUCTIONS <= high, part)
        self.assertAlmostEqual(part["flops"] / INSTRUCTIONS, times, delta=tolerance * times)

    def test_overflow_samples_give_functions_and_callers(self):
        # Five events leave one counter, on which the five sampled ones take turns. Each then has few samples, and
        # one of them holds work from before thrice() was called.
        for configs, tolerance in ((ONE_GROUP, 0.1), ([INSTRUCTIONS_RETIRED] * 5, 0.2)):
            with self.subTest(configs):
                self.use_events(configs)
                result = self.profile("calls")
                self.assertCounted(result, 4)
                self.assertEqual(result["total"]["flops_range"], [result["total"]["flops"]] * 2)
                self.assertShare(result["functions"], "work", 4)
                self.assertShare(result["callers"], "thrice", 3, tolerance)
                self.assertShare(result["callers"], "main", 4)
                self.assertIn("work", [step["function"] for step in result["timeline"]])

    def test_threads_and_children_inherit_the_sampled_events(self):
        self.use_events(ONE_GROUP)
        for mode in ("thread", "child"):
            with self.subTest(mode):
                self.assertShare(self.profile(mode)["functions"], "work", 2)

    def test_the_kernels_work_is_left_out(self):
        self.use_events(ONE_GROUP)
        self.assertCounted(self.profile("kernel"), 1)

    def test_groups_take_turns_and_are_scaled_up(self):
        self.use_events(TWO_GROUPS)
        self.assertEqual(self.group_sizes(), [6, 6])
        for mode, times in (("", 1), ("child", 2)):
            with self.subTest(mode):
                result = self.profile(mode)
                self.assertCounted(result, times, tolerance=0.03)
                low, high = result["total"]["flops_range"]
                self.assertTrue(low < times * INSTRUCTIONS < high)
                [share] = [note["share"] for note in result["note_codes"] if note["code"] == "multiplexed"]
                self.assertAlmostEqual(share, 0.5, delta=0.1)

    def test_a_group_that_the_driver_refuses_is_made_smaller(self):
        self.use_events([INSTRUCTIONS_RETIRED] * 8, counters=8)
        self.assertEqual(self.group_sizes(), [6, 2])

    def test_an_event_that_runs_and_reads_zero_fails_the_self_test(self):
        self.use_events([INSTRUCTIONS_RETIRED, NOT_EMULATED])
        self.assertIn("counted 0.50 times the flops", self.doctor()["failure"]["reason"])

    def test_an_ordinary_user_is_told_the_setting_that_lets_them_count(self):
        self.use_events(ONE_GROUP)
        command = f"su nobody -c {shlex.quote(self.profile_command())}"
        status, message = self.guest.run(f"sysctl -qw kernel.perf_event_paranoid=3; {command}")
        self.assertEqual(status, 125)
        self.assertIn("kernel.perf_event_paranoid=2", message)
        self.assertCounted(json.loads(self.output_of(f"sysctl -qw kernel.perf_event_paranoid=2; {command}")), 1)


if __name__ == "__main__":
    unittest.main()
