"""The PMU backend on the real kernel: with software events in the place of hardware ones, and with a PMU if there is one."""
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from pmu_hardware import CACHES, DATA, DEVICES, write_files
from support import MACHINE, RLPROF, ROOT, TIMEOUT, RlprofTest, load_json, shell_status

PAGES = 5000
NOBODY = 65534
HAS_PMU = any(Path(DEVICES).glob("cpu*")) or any(Path(DEVICES).glob("armv*"))


class SoftwareEventsFixture(RlprofTest):
    """A page fault stands for 1000 flops and 4096 bytes, and the time-stamp counter for a memory controller."""

    def setUp(self):
        super().setUp()
        # Copies, so that another user can reach them.
        self.dir.chmod(0o777)
        shutil.copy(RLPROF, self.dir / "rlprof")
        shutil.copy(MACHINE, self.dir / "machine.json")
        shutil.copytree(DATA / "software-events", self.dir / "events")
        self.env["RLPROF_SYSROOT"] = str(self.dir / "root")
        self.add_files({"/cpu_id": "Software", f"{DEVICES}/software/type": 1})
        self.copy_files("/proc/sys/kernel/random/boot_id", "/proc/sys/kernel/perf_event_paranoid")
        for cpu in os.sched_getaffinity(0):
            for index, size in enumerate(CACHES.values()):
                directory = f"/sys/devices/system/cpu/cpu{cpu}/cache/index{index}"
                self.add_files({f"{directory}/level": index + 1, f"{directory}/size": f"{size >> 10}K"})
        self.user = {}

    def add_files(self, files):
        write_files(self.dir / "root", files)

    def copy_files(self, *paths):
        self.add_files({path: Path(path).read_text().strip() for path in paths if Path(path).exists()})

    def add_uncore(self):
        if not Path(f"{DEVICES}/msr").exists():
            self.skipTest("this kernel has no msr PMU")
        self.copy_files(f"{DEVICES}/msr/type", f"{DEVICES}/msr/format/event")
        self.add_files({f"{DEVICES}/msr/cpumask": min(os.sched_getaffinity(0))})

    def become_unprivileged(self):
        if os.geteuid() == 0:
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def rlprof(self, *arguments, **options):
        return self.execute(self.dir / "rlprof", *arguments, **self.user, **options)

    def examine(self):
        sources = load_json(self.rlprof("doctor", "--events", "events", "--json", "-").stdout)["pmu"]["sources"]
        failures = {source["role"]: source["failure"] for source in sources}
        if failures["flops"]["errno"]:
            self.skipTest(f"no software events here: {failures['flops']['reason']}")
        return failures

    def pass_the_self_test(self):
        """No page fault is a flop, so the saved trials are overwritten with what a real PMU would have counted."""
        failures = self.examine()
        self.overwrite_trials()
        # Only events that pass alone are tried as a plan.
        self.rlprof(*self.OPTIONS, "true")
        self.overwrite_trials()
        return failures

    def overwrite_trials(self) -> None:
        [path] = (self.dir / "cache/rlprof").glob("*self-test*")
        saved = json.loads(path.read_text())
        for source in saved["sources"].values():
            for trial in source["trials"]:
                trial["counted"] = trial["expected"] if trial["passing_ratio"][0] else 0
        path.write_text(json.dumps(saved))

    OPTIONS = ("--backend", "pmu", "--events", "events", "--machine", "machine.json", "--json", "result.json")

    def count(self, *command, **options):
        done = self.rlprof(*self.OPTIONS, *command, **options)
        return done, load_json((self.dir / "result.json").read_text())


class SoftwareEvents(SoftwareEventsFixture):
    def setUp(self):
        super().setUp()
        self.program = self.build(ROOT / "tests/pmu/touch_pages.c", "-pthread")

    def assertTouched(self, result, times):
        """Starting a program takes a few hundred faults more."""
        self.assertGreaterEqual(result["total"]["flops"] / 1000, times * PAGES)
        self.assertLess(result["total"]["flops"] / 1000, times * PAGES + 1500)

    def test_a_stretch_counts_only_the_processes_within_it(self):
        self.pass_the_self_test()
        script = f"{self.program} threads; sleep 1; {self.program}; sleep 1.5; {self.program} threads; exit 5"
        done, result = self.count("--delay", "0.8", "--duration", "1.2", "sh", "-c", script)
        self.assertEqual(done.returncode, 5)
        self.assertTouched(result, 1)
        steps = result["timeline"]
        self.assertEqual(sum(step["flops"] for step in steps), result["total"]["flops"])
        self.assertEqual(steps[0]["flops"], 0)

    def test_events_that_count_something_else_fail_the_self_test(self):
        self.assertEqual(self.examine()["flops"]["cause"], "self-test")
        done = self.rlprof(*self.OPTIONS, "touch", "ran")
        self.assertEqual(done.returncode, 125)
        self.assertIn("self-test counted", done.stderr)
        self.assertFalse((self.dir / "ran").exists())

    def test_threads_children_and_exec_are_all_counted(self):
        self.pass_the_self_test()
        for mode, times in (("alone", 1), ("threads", 4), ("children", 4), ("exec", 2)):
            with self.subTest(mode):
                done, result = self.count(self.program, mode)
                self.assertEqual(done.returncode, 0)
                self.assertTouched(result, times)
                self.assertEqual((result["source"]["flops"], result["source"]["dram"]), ("pmu", "core-events"))
                self.assertAlmostEqual(result["total"]["dram_bytes"] / 4096, result["total"]["flops"] / 1000, delta=200)

    def test_the_program_is_left_alone(self):
        self.pass_the_self_test()
        script = ("sh", "-c", "ls /proc/self/fd; grep Cpus_allowed: /proc/self/status; ulimit -n; exit 7")
        few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 512))}
        done, result = self.count(*script, **few_files)
        self.assertEqual((done.returncode, result["source"]["flops"]), (7, "pmu"))
        self.assertEqual(done.stdout, self.execute(*script, **few_files).stdout)

    def test_a_program_ended_by_a_signal_keeps_its_counts(self):
        self.pass_the_self_test()
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen([self.dir / "rlprof", *self.OPTIONS, self.program, "wait"], cwd=self.dir, env=self.env,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as running:
                running.stdout.readline()
                running.send_signal(number)
                running.wait(TIMEOUT)
            self.assertEqual(shell_status(running), 128 + number)
            self.assertTouched(load_json((self.dir / "result.json").read_text()), 1)
        done, result = self.count("sh", "-c", "./program; kill -KILL $$")
        self.assertEqual(shell_status(done), 137)
        self.assertTouched(result, 1)

    def test_an_uncore_counter_is_read_and_its_idle_rate_taken_off(self):
        self.add_uncore()
        if self.pass_the_self_test()["uncore"]["errno"]:
            self.skipTest("this user may not open CPU-wide events")
        done, result = self.count("sleep", "0.2")
        self.assertEqual(result["source"]["dram"], "uncore")
        # The counter ticks steadily at 0.5 GHz or more, so all that it sees is idle traffic.
        seen_at_least = 64 * 0.5e9 * 0.2
        self.assertGreater(result["total"]["dram_bytes_range"][1], seen_at_least / 4)
        self.assertLess(result["total"]["dram_bytes"], result["total"]["dram_bytes_range"][1] / 2)
        self.assertIn("idle traffic", " ".join(done.stderr.split()))

    def test_an_unprivileged_user_gets_core_events(self):
        self.add_uncore()
        self.become_unprivileged()
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
            self.skipTest("every user may open CPU-wide events here")
        self.assertIn("perf_event_paranoid=0", self.pass_the_self_test()["uncore"]["fix"])
        _, result = self.count(self.program, "threads")
        self.assertTouched(result, 4)
        self.assertEqual(result["source"]["dram"], "core-events")

    def test_a_program_that_sheds_its_counters_is_not_reported_as_zero(self):
        self.become_unprivileged()
        self.pass_the_self_test()
        self.program.chmod(0o111)
        for command in ([self.program], ["sh", "-c", "./program spin; true"]):
            done, result = self.count(*command)
            self.assertIsNone(result["total"]["flops"])
            self.assertIn("setuid", done.stderr)


class ThisMachine(RlprofTest):
    def setUp(self):
        super().setUp()
        del self.env["RLPROF_SYSROOT"]

    @unittest.skipIf(HAS_PMU, "this machine has a PMU")
    def test_without_a_pmu_the_refusal_and_the_doctor_say_so(self):
        done = self.rlprof("--backend", "pmu", "touch", "ran")
        self.assertEqual(done.returncode, 125)
        self.assertIn("no PMU", done.stderr)
        self.assertFalse((self.dir / "ran").exists())
        self.assertIn("no PMU", self.rlprof("doctor", "--json", "doctor.json").stdout)
        self.assertEqual(load_json((self.dir / "doctor.json").read_text())["pmu"]["failure"]["cause"], "no-pmu")

    @unittest.skipUnless(HAS_PMU, "this machine has no PMU")
    def test_a_real_pmu_agrees_with_a_closed_form(self):
        pmu = load_json(self.rlprof("doctor", "--json", "-").stdout)["pmu"]
        if not pmu["works"] or any(core["failure"] for core in pmu["cores"]):
            self.skipTest("the PMU cannot count flops on every core; see 'rlprof doctor'")
        last_cache = max(int(text.rstrip("K")) << 10 for path, text in pmu["files"].items() if path.endswith("/size"))
        elements = max(last_cache // 4, 1 << 23)
        passes = max(20, (1 << 29) // elements)
        program = self.build(ROOT / "tests/pmu/triad.c", "-O3")
        _, result = self.profile("--backend", "pmu", program, elements, passes)
        total = result["total"]
        low, high = total["flops_range"]
        self.assertTrue(0.97 * low <= 2 * elements * passes <= 1.03 * high, total)
        self.assertLess(total["flops_by_precision"]["fp32"] or 0, 0.01 * total["flops"])
        if total["dram_bytes"] is not None:
            # Some CPUs skip the fetch before a full line is stored, which leaves 24 of the 32 bytes.
            low, high = total["dram_bytes_range"]
            self.assertTrue(low <= 1.25 * 32 * elements * passes and high >= 0.8 * 24 * elements * passes, total)


if __name__ == "__main__":
    unittest.main()
