"""Whole runs and `rlprof doctor` on simulated machines."""
import errno
import json
import resource
import unittest

from pmu_hardware import DATA, DEVICES, Hardware, SimulatedTest, phase, write_files
from support import MACHINE, load_json

WORK = {"fp64.0": 1e8, "fp64.256": 2e9, "fp32.128": 4e8, "dram_read": 3e9, "dram_write": 1e9,
        "l2_read": 7e9, "l2_write": 2e9, "l3_read": 5e9, "l3_write": 1.5e9}
FLOPS = 2.5e9
WORK_512 = {**WORK, "fp64.512": 8e9, "fp32.512": 1.6e9}
FLOPS_512 = FLOPS + 9.6e9


class MachineTest(SimulatedTest):
    def group_sizes(self):
        return [[len(group) for group in core["groups"]] for core in self.doctor()["pmu"]["cores"]]

    def assertExact(self, total, flops):
        self.assertClose(total["flops"], flops)
        self.assertEqual(total["flops_range"], [total["flops"]] * 2)

    def automatic_source(self):
        return self.doctor()["backend"]


class Skylake(MachineTest):
    def test_a_server_with_smt_multiplexes_and_gives_a_range(self):
        self.install(Hardware("skx"), phase(WORK_512))
        self.assertEqual(self.group_sizes(), [[4, 4]])
        report, result = self.count()
        total = result["total"]
        self.assertClose(total["flops"], FLOPS_512)
        self.assertTrue(FLOPS_512 / 2.001 < total["flops_range"][0] < total["flops"] < total["flops_range"][1])
        self.assertClose(total["dram_bytes"], 4e9)
        self.assertIn("scaled up from 50% of the time", report)

    def test_a_server_without_smt_is_exact(self):
        self.install(Hardware("skx", smt=False), phase(WORK_512))
        self.assertEqual(self.group_sizes(), [[8]])
        self.assertExact(self.count()[1]["total"], FLOPS_512)

    def test_a_counter_that_tsx_withholds_makes_the_groups_smaller(self):
        for change in ({"held": 1}, {"counters": 3}):
            hardware = Hardware("skl")
            hardware.pmus["cpu"].update(change)
            self.install(hardware, phase(WORK))
            self.assertEqual(self.group_sizes(), [[3, 3]])
            self.assertClose(self.count()[1]["total"]["flops"], FLOPS)

    def test_a_program_too_short_for_every_group_has_unknown_flops(self):
        self.install(Hardware("skx"), phase(WORK_512), ends_within_a_turn=True)
        report, result = self.count()
        self.assertIsNone(result["total"]["flops"])
        self.assertIn("never ran", report)


class OlderIntel(MachineTest):
    def test_broadwell_without_smt_keeps_off_the_counters_that_read_zero(self):
        self.install(Hardware("bdw_ep", smt=False, uncore=False), phase(WORK))
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS)
        self.assertEqual((total["dram_bytes"], total.get("l2_read_bytes")), (None, None))

    def test_haswell_has_no_flop_event(self):
        self.install(Hardware("hsw_ep"))
        self.assertIn("no event that counts flops", self.refusal())

    def test_sandy_bridge_gives_an_upper_bound(self):
        self.install(Hardware("snb", smt=False), phase(WORK))
        report, result = self.count()
        self.assertIn("upper bound", report)
        self.assertEqual(result["total"]["flops_range"], [0, FLOPS])

    def test_ice_lake_ignores_the_free_running_counters_that_see_the_same_traffic(self):
        hardware = Hardware("icx")
        hardware.files[f"{DEVICES}/uncore_imc_free_running_0/type"] = hardware.pmus["uncore_imc_0"]["type"]
        hardware.files[f"{DEVICES}/uncore_imc_free_running_0/cpumask"] = 0
        self.install(hardware, phase(WORK_512))
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS_512)
        self.assertClose(total["dram_bytes"], 4e9)


class SapphireRapids(MachineTest):
    def test_two_sockets_count_once_each(self):
        self.install(Hardware("spr", sockets=2), phase(WORK_512, 1, 0.5), phase(WORK, 6, 0.5))
        report, result = self.count()
        total = result["total"]
        self.assertEqual((result["source"]["flops"], result["source"]["dram"]), ("pmu", "uncore"))
        self.assertExact(total, FLOPS_512 + FLOPS)
        for key, value in {"dram_read_bytes": 6e9, "dram_write_bytes": 2e9, "l2_read_bytes": 14e9, "l3_read_bytes": 10e9}.items():
            self.assertClose(total[key], value)
        self.assertIsNone(total["flops_by_precision"]["fp64"])
        self.assertIn("AMX", report)
        self.assertNotIn("doubtful", report)

    def test_a_program_of_mostly_one_precision_is_split_by_default(self):
        for uarch, uncore in (("icx", True), ("spr", False), ("mtl", False)):
            for work in ({"fp64.0": 1e8, "fp64.128": 2e8, "fp64.256": 4e9}, {"fp32.0": 1e8, "fp32.128": 4e8, "fp32.256": 8e9},
                         {"fp32.256": 8e9, "fp64.0": 1e3}, {"fp64.256": 8e9, "fp32.0": 1e3}, {"fp64.0": 3e8, "fp32.0": 1e8}):
                with self.subTest(uarch, work=work):
                    self.install(Hardware(uarch, uncore=uncore), phase(work))
                    total = self.count()[1]["total"]
                    self.assertExact(total, sum(work.values()))
                    for precision in ("fp64", "fp32"):
                        flops = sum(value for kind, value in work.items() if kind.startswith(precision))
                        self.assertAlmostEqual(total["flops_by_precision"][precision], flops, delta=1)
                    for kind, flops in work.items():
                        precision, width = kind.replace(".0", ".scalar").split(".")
                        self.assertAlmostEqual(total["flops_by_width"][precision][width], flops, delta=1)

    def test_a_count_of_fp32_that_also_sees_fp64_is_passed_over(self):
        hardware = Hardware("spr")
        hardware.pmus["cpu"]["events"]["0xaac7/0"]["gains"]["fp64.512"] = 1 / 8
        self.install(hardware, phase({"fp64.512": 8e9}))
        self.assertIsNone(self.count()[1]["total"]["flops_by_precision"]["fp32"])

    def test_precision_can_be_had_in_place_of_cache_traffic(self):
        self.install(Hardware("spr"), phase(WORK_512))
        total = self.count("--split-precision")[1]["total"]
        self.assertExact(total, FLOPS_512)
        self.assertEqual([total["flops_by_precision"][name] for name in ("fp64", "fp32", "fp16")], [10.1e9, 2e9, None])
        self.assertNotIn("l2_read_bytes", total)

    def test_the_roof_follows_the_width_when_the_precision_is_unknown(self):
        rows = [row for row in load_json(MACHINE.read_text())["compute"] if (row["threads"], row["precision"]) == (1, "fp64")]
        for width in (0, 256):
            self.install(Hardware("skx"), phase({f"fp64.{width}": 1e8}))
            total = self.count()[1]["total"]
            self.assertIsNone(total["flops_by_precision"]["fp64"])
            self.assertClose(total["roof_gflops"], max(row["gflops"] for row in rows if row["width"] == width), 0.02)

    def test_idle_traffic_is_taken_off(self):
        self.install(Hardware("spr", sockets=2), phase({"fp64.0": 1e8, "dram_read": 2e8}), idle_per_second={"dram_read": 2e8})
        report, result = self.count(program=("sleep", "0.3"))
        self.assertClose(result["total"]["dram_bytes"], 2e8, 0.2)
        low, high = result["total"]["dram_bytes_range"]
        self.assertTrue(low < 2e8 < high)
        self.assertIn("idle traffic", report)

    def test_a_program_that_outlasts_its_stretch_is_not_taken_for_idle_traffic(self):
        self.install(Hardware("spr"), phase(WORK), ongoing_per_second={"dram_read": 1e11})
        total = self.count("--duration", "0.1", program=("sleep", "0.4"))[1]["total"]
        self.assertClose(total["dram_bytes_range"][0], total["dram_bytes"], 0.01)

    def count_beside_other_work(self, hardware, busy_cpu):
        """The program moves /proc/stat on by five seconds of work on CPU 0 and on the busy one."""
        def stat(ticks):
            return "cpu 0 0 0\n" + "".join(f"cpu{cpu} {ticks * (cpu in (0, busy_cpu))} 0 0 9999\n" for cpu in range(8)) + "intr 1"
        hardware.files.update({"/proc/stat": stat(0), "/later": stat(500)})
        self.install(hardware, phase(WORK), phase({"dram_read": 9e9}, busy_cpu, foreign=True))
        return self.count(program=("cp", self.root / "later", self.root / "proc/stat"))

    def test_other_work_on_the_socket_makes_the_bytes_doubtful(self):
        report, result = self.count_beside_other_work(Hardware("spr", sockets=2), 2)
        self.assertIn("doubtful", report)
        self.assertLessEqual(result["total"]["dram_bytes_range"][0], 4e9)

    def test_a_busy_socket_that_the_program_cannot_use_is_left_out(self):
        hardware = Hardware("spr", sockets=2)
        hardware.allowed = [0, 1]
        report, result = self.count_beside_other_work(hardware, 5)
        self.assertClose(result["total"]["dram_bytes"], 4e9)
        self.assertIn("Other sockets were busy", report)

    def test_a_quiet_socket_counts_because_the_programs_memory_may_be_there(self):
        hardware = Hardware("spr", sockets=2)
        hardware.allowed = [0]
        self.install(hardware, phase(WORK), phase({"dram_read": 1e9}, 4, foreign=True))
        self.assertClose(self.count()[1]["total"]["dram_bytes"], 5e9)

    def test_no_traffic_still_has_a_range(self):
        self.install(Hardware("spr"), phase({"fp64.0": 1e8}))
        self.assertEqual(self.count()[1]["total"]["dram_bytes_range"], [0, 64])


class Hybrid(MachineTest):
    def test_meteor_lake_adds_both_kinds_of_core_unscaled(self):
        self.install(Hardware("mtl"), phase(WORK, 0, 0.6), phase({"fp32.128": 5e8}, 1, 0.4))
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS + 5e8)
        self.assertNotIn("l2_read_bytes", total)
        self.assertEqual(self.automatic_source(), "pmu")

    def test_alder_lake_reports_its_time_on_efficiency_cores_as_uncounted(self):
        self.install(Hardware("adl"), phase(WORK, 0, 0.75), phase(WORK, 1, 0.25))
        report, result = self.count()
        self.assertClose(result["total"]["flops"], FLOPS)
        self.assertClose(result["total"]["flops_range"][1], FLOPS / 0.75, 1e-4)
        self.assertIn("25% of its time on cores whose flops were not counted", report)
        self.assertEqual(self.profile("true")[1]["source"]["flops"], "instrument")

    def test_alder_lake_is_exact_on_its_performance_cores(self):
        hardware = Hardware("adl")
        hardware.allowed = [0]
        self.install(hardware, phase(WORK))
        self.assertExact(self.profile("true")[1]["source"]["pmu"], FLOPS)

    def test_alder_lake_refuses_on_efficiency_cores_alone(self):
        hardware = Hardware("adl")
        hardware.allowed = [1]
        self.install(hardware)
        self.assertIn("taskset", self.refusal())

    def test_alder_lake_without_efficiency_cores_has_a_plain_pmu(self):
        hardware = Hardware("adl")
        hardware.remove_pmus("cpu_")
        hardware.files[f"{DEVICES}/cpu/type"] = hardware.pmus["cpu_core"]["type"]
        self.install(hardware, phase(WORK))
        self.assertExact(self.count()[1]["total"], FLOPS)


class Zen(MachineTest):
    def test_zen4_has_exact_flops_without_a_split(self):
        self.install(Hardware("zen4", sockets=2), phase(WORK_512))
        report, result = self.count()
        self.assertExact(result["total"], FLOPS_512)
        self.assertClose(result["total"]["dram_write_bytes"], 1e9)
        self.assertIsNone(result["total"]["flops_by_precision"]["fp64"])
        self.assertIn("neither precision nor vector width", report)

    def test_the_paired_counter_and_the_watchdog_are_budgeted(self):
        self.install(Hardware("zen4", watchdog=False))
        self.assertEqual(self.group_sizes(), [[5]])
        self.install(Hardware("zen4", watchdog=True))
        self.assertEqual(self.group_sizes(), [[2]])

    def test_zen4_on_an_older_kernel_multiplexes_the_data_fabric(self):
        hardware = Hardware("zen4")
        hardware.remove_pmus("amd_umc")
        self.install(hardware, phase(WORK))
        few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 1024))}
        done, result = self.profile("--backend", "pmu", "sh", "-c", "ulimit -n", **few_files)
        self.assertEqual(done.stdout, "32\n")
        self.assertClose(result["total"]["dram_bytes"], 4e9, 1e-4)
        self.assertLess(result["total"]["dram_bytes_range"][0], 3.9e9)

    def test_zen3_cannot_tell_reads_from_writes(self):
        self.install(Hardware("zen3"), phase(WORK))
        total = self.count()[1]["total"]
        self.assertClose(total["dram_bytes"], 4e9, 1e-4)
        self.assertNotIn("dram_read_bytes", total)

    def test_a_kernel_that_cannot_pair_counters_is_named(self):
        hardware = Hardware("zen2")
        hardware.distort("cpu", 0.3, "fp")
        self.install(hardware)
        self.assertIn("Linux 5.6", self.refusal())


class Arm(MachineTest):
    def test_graviton3_weighs_sve_by_its_vector_length(self):
        self.install(Hardware("neoverse_v1"), phase(WORK))
        report, result = self.count()
        self.assertExact(result["total"], FLOPS)
        self.assertClose(result["total"]["dram_bytes"], 4e9)
        self.assertIn("speculative", report)

    def test_graviton2_has_no_flop_event(self):
        self.install(Hardware("neoverse_n1"))
        self.assertIn("no event that counts flops", self.refusal())

    def test_last_level_misses_that_repeat_l2_refills_are_passed_over(self):
        for lists_l3, activity, expected in ((True, "l3_read", None), (False, "l3_read", None), (False, "dram_read", 3e9)):
            with self.subTest(lists_l3=lists_l3, activity=activity):
                hardware = Hardware("neoverse_v1", uncore=False)
                hardware.files = {path: text for path, text in hardware.files.items() if lists_l3 or "/index3/" not in path}
                hardware.pmus["armv8_pmuv3_0"]["events"]["0x37/0"]["gains"] = {activity: 1 / 64}
                self.install(hardware, phase(WORK))
                self.assertEqual(self.count()[1]["total"]["dram_bytes"], expected)
                self.assertEqual("EXTLLC" in self.rlprof("doctor").stdout, expected is None)

    def test_grace_and_a64fx_have_their_own_units(self):
        for uarch in ("grace", "a64fx"):
            self.install(Hardware(uarch), phase({"dram_read": 3e9, "dram_write": 1e9}))
            total = self.count()[1]["total"]
            self.assertClose(total["dram_read_bytes"], 3e9)
            self.assertClose(total["dram_write_bytes"], 1e9)


class CloudGuest(MachineTest):
    def test_unseen_write_backs_widen_the_range(self):
        self.install(Hardware("zen4", uncore=False), phase(WORK))
        report, result = self.count()
        total = result["total"]
        self.assertEqual(result["source"]["dram"], "core-events")
        self.assertEqual((total["dram_bytes_range"], total.get("dram_write_bytes")), ([3e9, 6e9], None))
        self.assertIn("reads alone", report)
        self.assertIn("Intensity at most 0.833 Flop/Byte", report)
        self.assertTrue(total["intensity_at_most"])
        self.assertIn("at most 0.833", self.rlprof("report", "--plot", "-", "--quiet", "result.json").stdout)

    def test_zen_prefetches_that_count_a_line_again_are_left_out(self):
        hardware = Hardware("zen4", uncore=False)
        hardware.pmus["cpu"]["events"]["0x1f72/0"]["gains"] = {"dram_read": 0.6 / 64}
        self.install(hardware, phase(WORK))
        self.assertClose(self.count()[1]["total"]["dram_bytes"], 3e9)

    def test_intels_l3_prefetches_replace_the_write_estimate_where_they_bring_much(self):
        hardware = Hardware("spr", uncore=False)
        for config1 in (0x73C004477, 0x94002380):
            hardware.pmus["cpu"]["events"][f"0x12a/{config1}"]["gains"] = {"dram_read": 0.5 / 64}
        self.install(hardware, phase(WORK))
        total = self.count()[1]["total"]
        self.assertClose(total["dram_read_bytes"], 3e9)
        self.assertNotIn("dram_write_bytes", total)

    def test_intels_write_estimate_is_used_and_labelled(self):
        self.install(Hardware("spr", uncore=False), phase(WORK_512))
        report, result = self.count()
        self.assertExact(result["total"], FLOPS_512)
        low, high = result["total"]["dram_bytes_range"]
        self.assertTrue(low < result["total"]["dram_bytes"] < 4e9 < high)
        self.assertIn("estimate", report)

    def test_memory_events_that_read_zero_leave_the_run_to_instrumentation(self):
        hardware = Hardware("spr", uncore=False)
        hardware.distort("cpu", 0, "dram")
        self.install(hardware, phase(WORK))
        self.assertEqual(self.automatic_source(), "instrument")
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS)
        self.assertEqual((total["dram_bytes"], total.get("intensity")), (None, None))


class SelfTest(MachineTest):
    def test_flops_that_read_zero_half_or_triple_are_refused(self):
        for factor in (0, 0.5, 3):
            hardware = Hardware("icx")
            hardware.distort("cpu", factor, "fp")
            self.install(hardware)
            self.assertIn(f"counted {factor:.2f} times the flops", self.refusal())

    def test_an_uncore_that_reads_zero_half_or_triple_gives_way_to_core_events(self):
        for factor in (0, 0.5, 3):
            hardware = Hardware("gnr")
            hardware.distort("uncore", factor)
            self.install(hardware, phase(WORK))
            self.assertEqual(self.count()[1]["source"]["dram"], "core-events")

    def test_a_channel_that_stays_at_zero_is_no_fault(self):
        hardware = Hardware("icx")
        hardware.distort("uncore_imc_0", 2)
        hardware.distort("uncore_imc_1", 0)
        self.install(hardware, phase(WORK))
        self.assertClose(self.count()[1]["total"]["dram_bytes"], 4e9)

    def test_swapped_precisions_are_caught(self):
        hardware = Hardware("srf")
        events = hardware.pmus["cpu"]["events"]
        events["0x1c8/0"], events["0x2c8/0"] = events["0x2c8/0"], events["0x1c8/0"]
        self.install(hardware, phase(WORK))
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS)
        self.assertIsNone(total["flops_by_precision"]["fp64"])

    def test_counters_that_never_run_are_refused(self):
        hardware = Hardware("zen4")
        hardware.pmus["cpu"]["held"] = 6
        self.install(hardware)
        self.assertIn("never run", self.refusal())

    def change_pmu(self, **changes):
        path = self.root / "simulation.json"
        description = json.loads(path.read_text())
        description["pmus"]["4"].update(changes)
        path.write_text(json.dumps(description))

    def test_it_runs_once_a_boot(self):
        self.install(Hardware("zen4"), phase(WORK))
        self.count()
        self.change_pmu(events={})
        self.count()
        write_files(self.root, {"/proc/sys/kernel/random/boot_id": "second"})
        self.assertIn("0.00 times", self.refusal())

    def test_a_pass_does_not_outlive_the_permission_or_the_free_counters(self):
        self.install(Hardware("zen4"), phase(WORK))
        self.count()
        self.change_pmu(held=6)
        self.assertIn("never run", self.refusal())
        self.change_pmu(held=0, errno=errno.EACCES)
        self.assertIn("denied", self.refusal())

    def test_a_damaged_or_unwritable_cache_costs_only_a_new_test(self):
        self.install(Hardware("zen4"), phase(WORK))
        self.count()
        [saved] = (self.root / "cache/rlprof").glob("*self-test*")
        saved.write_text(saved.read_text().replace('"trials":[', '"trials":[7,'))
        self.assertExact(self.count()[1]["total"], FLOPS)
        self.env["XDG_CACHE_HOME"] = "/dev/null/cache"
        self.assertExact(self.count()[1]["total"], FLOPS)


class Plans(MachineTest):
    """Guests that offer more counters than they back. Each event passes alone, on the first counter."""

    def install_guest(self, uarch: str, backed: int, **options: bool) -> None:
        hardware = Hardware(uarch, **options)
        hardware.pmus["cpu"]["dead_from"] = backed
        self.install(hardware, phase(WORK_512))

    def test_cache_events_give_way_and_are_unknown_rather_than_zero(self):
        self.install_guest("zen4", 4, uncore=False, watchdog=False)
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS_512)
        self.assertClose(total["dram_bytes"], 3e9)
        self.assertNotIn("l2_read_bytes", total)
        self.assertIn("with all planned events open, the self-test counted 0.00", " ".join(self.rlprof("doctor").stdout.split()))

    def test_a_smaller_set_of_dram_events_takes_the_last_good_counter(self):
        self.install_guest("spr", 6, uncore=False)
        total = self.count()[1]["total"]
        self.assertExact(total, FLOPS_512)
        self.assertGreater(total["dram_read_bytes"], 2.5e9)
        self.assertNotIn("dram_write_bytes", total)

    def test_flops_that_do_not_fit_the_good_counters_are_refused(self):
        self.install_guest("spr", 4)
        self.assertIn("0.00 times the flops", self.refusal())
        self.assertEqual(self.automatic_source(), "instrument")

    def test_groups_that_run_side_by_side_are_tested_side_by_side(self):
        hardware = Hardware("skx")
        hardware.pmus["cpu"].update(counters=8, dead_from=4)
        self.install(hardware)
        self.assertIn("with all planned events open", self.refusal())


class Doctor(MachineTest):
    def test_each_errno_has_its_cause_and_fix(self):
        paranoid, seccomp = "/proc/sys/kernel/perf_event_paranoid", {"/proc/self/status": "Seccomp:\t2"}
        for name, files, cause, words in (
                ("EACCES", {paranoid: 3}, "paranoid", "sysctl kernel.perf_event_paranoid=2"),
                ("EACCES", {paranoid: 4, **seccomp}, "paranoid", "is 4"), ("EACCES", {paranoid: 2}, "permission", "SELinux"),
                ("EPERM", seccomp, "seccomp", "--cap-add PERFMON"), ("ENOSYS", seccomp, "seccomp", "seccomp"),
                ("EPERM", {}, "permission", "CAP_PERFMON"), ("ENOSYS", {}, "no-pmu", "CONFIG_PERF_EVENTS"),
                ("ENOENT", {}, "no-pmu", "no PMU"), ("EINVAL", {}, "refused", "Invalid argument"),
                ("ENODEV", {}, "no-event", "does not support"), ("EOPNOTSUPP", {}, "no-event", "does not support"),
                ("ENXIO", {}, "no-event", "does not support"), ("EMFILE", {}, "descriptors", "ulimit"), ("E2BIG", {}, "refused", "newer kernel"),
                ("EBUSY", {}, "busy", "exclusive"), ("ESRCH", {}, "refused", "ended")):
            with self.subTest(name, cause=cause):
                hardware = Hardware("zen4", uncore=False)
                hardware.pmus["cpu"]["errno"] = getattr(errno, name)
                hardware.files.update(files)
                self.install(hardware)
                self.assertIn(words, self.refusal())
                failure = self.doctor()["pmu"]["failure"]
                self.assertEqual((failure["cause"], failure["errno"]), (cause, getattr(errno, name)))

    def test_a_paranoid_level_does_not_hide_a_missing_pmu(self):
        hardware = Hardware("zen4", uncore=False)
        hardware.remove_pmus("cpu")
        hardware.files["/proc/sys/kernel/perf_event_paranoid"] = 3
        self.install(hardware)
        self.assertEqual(self.doctor()["pmu"]["failure"]["cause"], "no-pmu")

    def test_an_unknown_cpu_is_told_from_the_rest(self):
        hardware = Hardware("spr")
        hardware.files["/cpu_id"] = "GenuineIntel-13-01-0"
        self.install(hardware)
        self.assertEqual(self.doctor()["pmu"]["failure"]["cause"], "unknown-cpu")
        self.assertIn("--events DIR", " ".join(self.rlprof("doctor").stdout.split()))

    def test_the_text_gives_the_fix_for_the_uncore_within_80_columns(self):
        hardware = Hardware("icx")
        hardware.pmus["uncore_imc_0"]["errno"] = errno.EACCES
        hardware.files["/proc/sys/kernel/perf_event_paranoid"] = 2
        self.install(hardware)
        text = self.rlprof("doctor").stdout
        self.assertRegex(text, r"fails DRAM bytes of whole sockets.*\n.*is 2.*\n.*perf_event_paranoid=0")
        self.assertIn("works flops (fp-arith-512), in use", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def replay(self, report):
        """Runs on the machine of a `doctor --json`: its files, its refusals and its trials."""
        pmu = report["pmu"]
        hardware = Hardware("zen4")
        hardware.files = {**pmu["files"], "/proc/sys/kernel/random/boot_id": "replayed"}
        hardware.allowed = pmu["allowed_cpus"]
        hardware.pmus = {event["type"]: {"type": event["type"], "counters": 64, "uncore": event["cpu"] is not None,
                                         "errno": (source["failure"] or {}).get("errno")}
                         for source in pmu["sources"] for event in source["events"]}
        self.install(hardware)
        self.doctor()
        for path in (self.root / "cache/rlprof").glob("*self-test*"):
            saved = json.loads(path.read_text())
            for source in pmu["sources"]:
                saved["sources"].get(source["saved_as"], {})["trials"] = source["trials"]
                if source["used"] and source.get("in_plan"):
                    saved["sources"][source["in_plan"]["saved_as"]] = source["in_plan"]
            path.write_text(json.dumps(saved))
        if not pmu["works"]:
            self.assertIn(pmu["failure"]["reason"], self.refusal())
            return
        roles = {source["role"] for source in pmu["sources"] if source["used"]}
        expected = "uncore" if "uncore" in roles else "core-events" if "dram" in roles else None
        self.assertEqual(self.count()[1]["source"]["dram"], expected)

    def test_its_json_is_enough_to_replay_the_machine(self):
        for uarch, broken in (("zen3", "nothing"), ("mtl", "uncore"), ("neoverse_v1", "armv8")):
            with self.subTest(uarch):
                hardware = Hardware(uarch, sockets=2)
                hardware.distort(broken, 0.5)
                self.install(hardware)
                self.replay(self.doctor())

    def test_recorded_machines_replay(self):
        reports = sorted((DATA / "reports").glob("*.json"))
        self.assertTrue(reports)
        for path in reports:
            with self.subTest(path.name):
                self.replay(load_json(path.read_text()))


if __name__ == "__main__":
    unittest.main()
