"""The built-in event tables against published encodings and readings, and tables that users add."""
import collections
import csv
import json
import unittest

from pmu_hardware import CPUS, DATA, FACTS, FP_ARITH_BITS, Hardware, SimulatedTest, phase
from support import ROOT

# What rlprof calls each purpose of the facts: the role of the set, and what the event counts.
MEANINGS = {"flop_total": ("flops", "flops"), "flop_dp": ("flops_by_precision", "fp64"),
            "flop_sp": ("flops_by_precision", "fp32"), "flop_hp": ("flops_by_precision", "fp16"),
            "fp32_instructions": ("fp32_instructions", "fp32_instructions"),
            "l1_fill": ("caches", "l2_read"), "l1_writeback": ("caches", "l2_write"), "l2_fill": ("caches", "l3_read"),
            "l2_writeback": ("caches", "l3_write"), "l2_evict": ("caches", "l3_write"), "core_llc_miss": ("dram", "dram_read"),
            "core_dram_read": ("dram", "dram_read"), "core_dram_prefetch": ("dram", "dram_read"),
            "core_dram_write": ("dram", "dram_write"), "dram_read": ("uncore", "dram_read"),
            "dram_write": ("uncore", "dram_write"), "dram_rw": ("uncore", "dram")}


def published_events(uarch):
    names = {uarch, *(CPUS[uarch].cores or [])}
    # Intel's L2 evictions include clean lines, which no roof counts.
    facts = [fact for fact in FACTS if fact.uarch in names and (fact.purpose != "l2_evict" or "arm" in fact.pmu)]
    return {(fact.pmu.removesuffix("_N").removesuffix("*"), *MEANINGS[fact.purpose.removesuffix("_alt")], fact.config,
             fact.config1, fact.weight) for fact in facts}


def table_events(sources, hardware):
    names = {pmu["type"]: name.rstrip("0123456789").removesuffix("_") for name, pmu in hardware.pmus.items()}
    return {(names[event["type"]], source["role"], event["precision" if source["role"] == "flops_by_precision" else "counts"],
             int(event["config"][0], 16), int(event["config"][1], 16), event["weight"])
            for source in sources for event in source["events"]}


class BuiltInTables(SimulatedTest):
    def test_each_cpu_has_exactly_the_published_events_and_passes_the_self_test(self):
        for uarch in CPUS:
            with self.subTest(uarch):
                hardware = Hardware(uarch)
                self.install(hardware)
                pmu = self.doctor()["pmu"]
                # Both kinds of mesh node are tried on Neoverse V2, whose makers differ.
                sources = [source for source in pmu["sources"] if source["events"] and (uarch, source["name"]) != ("graviton4", "cmn-hnf")]
                self.assertEqual(table_events(sources, hardware), published_events(uarch))
                # The width chooses the roof, and no self-test can see it.
                for event in (event for source in sources for event in source["events"] if event["width"] is not None):
                    self.assertEqual(max(event["width"] // int(event["precision"][2:]), 1), event["weight"], event)
                self.assertEqual([source["failure"] for source in sources if not source["works"]], [])
                self.assertEqual(pmu["works"], uarch not in ("hsw", "hsw_ep", "neoverse_n1"))

    def test_the_facts_name_no_cpu_that_is_left_out(self):
        covered = {name for uarch, cpu in CPUS.items() for name in (uarch, *(cpu.cores or []))}
        self.assertEqual({fact.uarch for fact in FACTS}, covered)

    def table_of(self, cpu_id):
        (self.dir / "cpu_id").write_text(cpu_id)
        self.env["RLPROF_SYSROOT"] = str(self.dir)
        return self.doctor()["pmu"]["table"]

    def test_each_model_of_a_cpu_gets_the_same_table(self):
        self.install(Hardware("skx"))
        for uarch, cpu in CPUS.items():
            tables = {self.table_of(cpu_id) for cpu_id in cpu.ids}
            self.assertTrue(len(tables) == 1 and None not in tables, f"{uarch}: {tables}")
        self.assertEqual(self.table_of("GenuineIntel-06-BE-0"), "Alder Lake-N")

    def test_no_table_is_guessed_for_a_neighbouring_model(self):
        self.install(Hardware("skx"))
        for cpu_id in ("GenuineIntel-06-57-1", "GenuineIntel-06-CD-0", "GenuineIntel-13-01-0", "AuthenticAMD-1A-50-0",
                       "AuthenticAMD-15-01-2", "HygonGenuine-18-01-1", "Arm-41-D4E", "Arm-41-D400", "Arm-61-022"):
            self.assertIsNone(self.table_of(cpu_id), cpu_id)

    def test_the_built_in_files_pass_the_checks_for_a_users_files(self):
        self.install(Hardware("zen4"))
        self.assertTrue(self.doctor("--events", ROOT / "events")["pmu"]["works"])

    def test_libpfm_settings_of_the_user_change_nothing_and_reach_the_program(self):
        self.install(Hardware("icx"), phase({"fp64.512": 8e9}))
        self.env["LIBPFM_FORCE_PMU"] = "snb"
        done, result = self.profile("--backend", "pmu", "env")
        self.assertClose(result["total"]["flops"], 8e9)
        self.assertEqual([line for line in done.stdout.splitlines() if "LIBPFM" in line], ["LIBPFM_FORCE_PMU=snb"])


def read_readings(*checks):
    with open(DATA / "readings.csv", newline="") as file:
        return [row for row in csv.DictReader(file) if row["check"] in checks]


def counts_of(row):
    pairs = (item.split("=") for item in row["counts"].split(";"))
    return {name: sum(map(float, terms.split("+"))) for name, terms in pairs if terms != "NA"}


class PublishedReadings(SimulatedTest):
    def hardware_that_reads(self, row):
        """A machine whose counters show the row's raw counts for the program, whichever of them rlprof opens."""
        hardware = Hardware(row["uarch"], smt=False, watchdog=False)
        if "arb_event" in row["counts"]:
            hardware.remove_pmus("uncore_imc")
        hardware.distort("arm", 0, "dram")  # leaves A64FX's flop events the counters to themselves
        work = collections.Counter()
        for name, count in counts_of(row).items():
            fact = next(fact for fact in FACTS if (fact.uarch, fact.name) == (row["uarch"], name))
            count *= 2**20 / 64 if row["check"] == "scaled_mib" else 1
            if name.startswith("FP_ARITH"):
                kind, flops = FP_ARITH_BITS[(fact.config >> 8).bit_length() - 1]
                work[kind] += count * flops
                continue
            events = [pmu["events"][key] for pmu in hardware.pmus.values() if (key := f"{fact.config:#x}/0") in pmu["events"]]
            for event in events:
                event["gains"][name] = 1 / len(events)
            work[name] = count
        return hardware, work

    def test_readings_come_out_at_their_published_rates(self):
        rows = read_readings("match", "scaled_mib")
        self.assertEqual(len(rows), 11)
        for row in rows:
            with self.subTest(row["id"]):
                hardware, work = self.hardware_that_reads(row)
                self.install(hardware, phase(work))
                total = self.count("--split-precision")[1]["total"]
                for column, key in (("flop", "flops"), ("read_bytes", "dram_read_bytes"), ("write_bytes", "dram_write_bytes"),
                                    ("total_bytes", "dram_bytes")):
                    if published := row[f"published_{column}_per_s"]:
                        self.assertClose(total[key] / float(row["runtime_s"]), float(published), float(row["rel_tol"]))

    def test_the_known_bad_reading_fails_the_self_test(self):
        [row] = read_readings("must_flag")
        [count] = counts_of(row).values()
        hardware = Hardware(row["uarch"])
        packed_double = hardware.pmus["cpu"]["events"]["0xaf03/0"]
        packed_double["gains"]["fp64.512"] = count / float(row["workload_flop"])
        self.install(hardware, phase({"fp64.512": 4e9}))
        [split] = [source for source in self.doctor()["pmu"]["sources"] if source["role"] == "flops_by_precision"]
        self.assertIn("0.50 times the flops of fp64 512-bit", split["failure"]["reason"])
        total = self.count("--split-precision")[1]["total"]
        self.assertClose(total["flops"], 4e9)
        self.assertIsNone(total["flops_by_precision"]["fp64"])


def new_cpu(**changes):
    event = {"name": "FLOPS", "config": "0x1f03", "counts": "flops", "weight": 1, "counters": 2, **changes}
    return {"cpus": [{"name": "Zen 9", "id": "AuthenticAMD-2F-.*", "cores": ["zen9"], "uncore": ["amd-umc"]}],
            "cores": {"zen9": {"like": "zen4", "flops": "zen9-flops"}},
            "sets": {"zen9-flops": {"source": "a test", "events": [{key: value for key, value in event.items() if value is not None}]}}}


class UserTables(SimulatedTest):
    def setUp(self):
        super().setUp()
        hardware = Hardware("zen4")
        hardware.files["/cpu_id"] = "AuthenticAMD-2F-01-0"
        self.install(hardware, phase({"fp64.512": 5e9}))
        (self.dir / "events").mkdir()

    def save(self, table, name="new.json"):
        (self.dir / "events" / name).write_text(table if isinstance(table, str) else json.dumps(table), encoding="utf-8")

    def test_a_new_cpu_needs_no_rebuild(self):
        self.assertIn("no event table for the cores of this CPU (AuthenticAMD-2F-01-0)", self.refusal())
        self.save(new_cpu())
        self.assertClose(self.count("--events", "events")[1]["total"]["flops"], 5e9)

    def test_a_table_saved_on_windows_reads_the_same(self):
        self.save("\ufeff" + json.dumps(new_cpu(counts="FLOPS", config="0X1F03"), indent=1).replace("\n", "\r\n"), "NEW.JSON")
        self.assertClose(self.count("--events", "events")[1]["total"]["flops"], 5e9)

    def test_an_edited_table_is_tested_again(self):
        self.save(new_cpu())
        self.count("--events", "events")
        self.save(new_cpu(weight=2))
        self.assertIn("2.00 times", self.rlprof("--backend", "pmu", "--events", "events", "true").stderr)

    def test_the_example_in_the_manual_is_valid(self):
        manual = (ROOT / "docs/adding-a-cpu.md").read_text()
        self.save(manual.split("```json")[1].split("```")[0])
        self.assertIn("pmu", self.doctor("--events", "events"))

    def test_a_mistake_is_named_with_its_file(self):
        circle = {**new_cpu(), "cores": {"zen9": {"like": "zen9"}}}
        for table, words in (("{", "new.json"), ({"cpu": []}, "not an event table"), (circle, "circle"),
                             ({**new_cpu(), "sets": {}}, 'no file has "zen9-flops"'), (new_cpu(config="1f03"), "hexadecimal"),
                             (new_cpu(config=7939), "string"), (new_cpu(config=None), '"config" or "terms"'),
                             (new_cpu(wieght=1), "wieght"), (new_cpu(weight=None), "weight"), (new_cpu(counts="dram"), "does not suit"),
                             (json.dumps(new_cpu()).replace("-.*", "-.* "), "without spaces"),
                             (new_cpu(precision="double"), "fp64"), (new_cpu(channels=4), "event_step")):
            with self.subTest(words):
                self.save(table)
                done = self.rlprof("--events", "events", "touch", "ran")
                self.assertEqual(done.returncode, 125)
                self.assertIn("events/new.json", done.stderr)
                self.assertIn(words, done.stderr)
                self.assertFalse((self.dir / "ran").exists())

    def test_a_missing_or_empty_directory_is_refused(self):
        for directory, words in (("nowhere", "No such file"), ("events", "no .json file")):
            done = self.rlprof("doctor", "--events", directory)
            self.assertEqual(done.returncode, 125)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
