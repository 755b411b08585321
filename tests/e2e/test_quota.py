"""Runs under a cgroup's CPU quota. The program plays the kernel's part, and raises the throttled time."""
import json

from support import ROOT, RlprofTest, words


class Quota(RlprofTest):
    def install(self, groups, files):
        self.env["RLPROF_SYSROOT"] = str(self.dir)
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
        for name, text in files.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_text(text + "\n")

    def throttle(self, group, line):
        """Returns the report, and the CPUs of each quota that the result names."""
        done, result = self.profile("--cache", "32K,1M,32M", "sh", "-c", f"echo {line} > sys/fs/cgroup/{group}/cpu.stat")
        return words(done.stderr), [note["cpus"] for note in result["note_codes"] if note["code"] == "cpu-quota"]

    def test_a_version_1_quota_is_named_with_the_next_step(self):
        self.install("3:cpu,cpuacct:/job", {"cpu/job/cpu.cfs_quota_us": "50000", "cpu/job/cpu.cfs_period_us": "100000",
                                            "cpu/job/cpu.stat": "nr_throttled 3\nthrottled_time 7"})
        report, quotas = self.throttle("cpu/job", "throttled_time 9000000000")
        self.assertEqual(quotas, [0.5])
        self.assertRegex(report, r"a CPU quota of 0\.5 CPUs.*Raise the quota")

    def test_the_quota_that_throttled_is_named_and_not_the_tightest(self):
        self.install("0::/pod/app", {"pod/cpu.max": "100000 100000", "pod/cpu.stat": "throttled_usec 0",
                                     "pod/app/cpu.max": "50000 100000", "pod/app/cpu.stat": "throttled_usec 8000000"})
        report, quotas = self.throttle("pod", "throttled_usec 5000000")
        self.assertEqual(quotas, [1])
        self.assertIn("a CPU quota of 1 CPU,", report)

    def test_a_quota_that_hardly_throttled_this_run_is_not_named(self):
        self.install("0::/app", {"app/cpu.max": "50000 100000", "app/cpu.stat": "throttled_usec 8000000"})
        report, quotas = self.throttle("app", "throttled_usec 8000001")
        self.assertEqual(quotas, [])
        self.assertNotIn("quota", report)

    def test_the_advice_blames_the_quota_for_the_wait(self):
        result = json.loads((ROOT / "tests/data/result-format1.json").read_text())
        result.update(idle_seconds=0.75 * result["total"]["seconds"], notes=[""],
                      note_codes=[{"code": "cpu-quota", "cpus": 0.25, "share": 0.75}])
        report = words(self.rlprof("report", "-", input=json.dumps(result)).stdout)
        self.assertIn("75% of the time, under a CPU quota of 0.25 CPUs", report)
        self.assertIn("Try next It waited for a CPU quota of 0.25 CPUs", report)
        self.assertNotIn("No thread is running", report)
