"""Gates, baselines, `rlprof check` and `rlprof diff`."""
import csv
import json
import os
import platform
import resource
import unittest
from xml.etree import ElementTree

from support import MACHINE, ROOT, RlprofTest, load_json

SAMPLE = ROOT / "tests/data/result-parts-format1.json"
BASELINE = ROOT / "tests/data/baseline-format1.json"
GATES = ROOT / "tests/data/sample.gates"
HOSTILE = '=<b>&"|`@all\x1b[2J'

KERNEL = r"""
#include <stdlib.h>
volatile double sum;
__attribute__((noinline)) void add(long count) { while (count--) sum += 1; }
int main(int argc, char **argv) { add(atol(argv[1])); return argc - 2; }
"""


def scale(point, key, factor, doubt=0.01):
    point[key] *= factor
    point[key + "_range"] = [point[key] * (1 - doubt), point[key] * (1 + doubt)]


class SavedTest(RlprofTest):
    def edited(self, edit, name="new.json"):
        result = load_json(SAMPLE.read_text())
        edit(result)
        (self.dir / name).write_text(json.dumps(result))
        return name

    def expect(self, status, words, *arguments, **options):
        done = self.rlprof(*arguments, **options)
        text = " ".join((done.stdout + done.stderr).split())
        self.assertEqual(done.returncode, status, text)
        self.assertIn(words, text)
        return done


class Check(SavedTest):
    def test_each_outcome_has_its_status_and_its_next_step(self):
        for status, gate, words in ((0, "bound(sweep) == memory", "1 passed"), (3, "bound(dgemm*) == memory", "compute"),
                                    (0, "flops(solve) == 2.7G", "2.70 GFlop"), (0, "flops(*m*) == 28.3G", "sum of 2"),
                                    (3, "flops < 30699999999", "30700000000; the limit is 30699999999"),
                                    (4, "dram_bytes <= 24.5 GB", "--exact"), (3, "dram_bytes <= 22 GB", "FAIL"),
                                    (125, "glfops > 1", "did you mean gflops"), (125, "flops(absent) > 1", "'absent'"),
                                    (125, "flops <= baseline", "--baseline")):
            with self.subTest(gate):
                self.expect(status, words, "check", "--gate", gate, SAMPLE)

    def test_the_worst_outcome_sets_the_status_even_when_quiet(self):
        gates = ["--gate", "dram_bytes <= 24.5 GB", "--gate", "flops < 1"]
        self.expect(3, "'flops < 1' failed", "check", "--quiet", *gates, SAMPLE)
        self.expect(125, "absent", "check", *gates, "--gate", "flops(absent) > 1", SAMPLE)

    def test_nothing_passes_for_want_of_a_number(self):
        for edit, words in ((lambda r: r["total"].update(dram_bytes=None, dram_bytes_range=None), "unknown"),
                            (lambda r: r.update(exit_status=1), "program failed"),
                            (lambda r: r.update(incomplete=True), "not counted"),
                            (lambda r: r.update(interrupted=True), "interrupted")):
            with self.subTest(words):
                self.expect(125, words, "check", "--gate", "dram_bytes < 1 TB", self.edited(edit))
        self.expect(125, "no gate", "check", SAMPLE)
        self.expect(125, "is a machine", "check", "--gate", "flops > 0", MACHINE)

    def test_a_borderline_bound_is_too_close_to_call(self):
        name = self.edited(lambda r: r["total"].update(borderline=True))
        self.expect(4, "or perhaps", "check", "--gate", "bound == memory", name)

    def test_a_bound_that_the_model_calls_borderline_is_memory_or_compute(self):
        model = dict(work_seconds=2, replayed_seconds=2, perfect_memory=0.45, perfect_core=0.4)
        name = self.edited(lambda r: r["total"].update(borderline=True, model=model))
        self.expect(4, "memory, or perhaps compute Next", "check", "--gate", "bound == memory", name)
        self.expect(0, "1 passed", "check", "--gate", "bound != neither", name)
        self.expect(125, "too close to call", "check", "--gate", "bound == baseline", "--baseline", "base", "--update-baseline", name)

    def test_files_saved_on_windows_read_the_same(self):
        clean = self.expect(0, "13 passed", "check", "--gates", GATES, "--baseline", BASELINE, SAMPLE).stdout
        for path in (GATES, BASELINE, SAMPLE):
            (self.dir / path.name).write_text(path.read_text().rstrip(), encoding="utf-8-sig", newline="\r\n")
        saved = self.expect(0, "13 passed", "check", "--gates", GATES.name, "--baseline", BASELINE.name, SAMPLE.name).stdout
        self.assertEqual(saved.split("\n")[1:], clean.split("\n")[1:])

    def test_a_bad_file_of_gates_names_its_fault(self):
        for contents, words in ((b"# none\r\n", "no gate"), (b"flops > 1\r\n\r\nflop > 1", "gates:3:"),
                                ("flops > 1".encode("utf-16"), "UTF-16"), (b"#" * (1 << 21), "1 MiB")):
            with self.subTest(words):
                (self.dir / "gates").write_bytes(contents)
                self.expect(125, words, "check", "--gates", "gates", SAMPLE)

    def test_outputs_for_ci(self):
        name = self.edited(lambda r: r["regions"][0].update(name=HOSTILE))
        gates = ["flops > 1", f"flops({HOSTILE}) < 1", "dram_bytes <= 24.5 GB"]
        done = self.expect(3, "1 failed", "check", *(f"--gate={gate}" for gate in gates), "--junit", "junit", "--json", "json",
                           "--benchmark-json", "series", "--markdown", "md", "--csv", "csv", name)
        self.assertIn("| :x: failed | `` flops(=<b>", (self.dir / "md").read_text())
        self.assertIn("\nflops > 1,pass,30700000000,,1\n", (self.dir / "csv").read_text())
        self.assertNotIn("\x1b", done.stdout)
        suite = ElementTree.parse(self.dir / "junit").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["3", "1", "1"])
        self.assertEqual([case[0].tag for case in suite], ["system-out", "failure", "error"])
        self.assertEqual(suite[1].get("name"), gates[1].replace("\x1b", "\\x1b"))
        verdicts = load_json((self.dir / "json").read_text())
        self.assertEqual([gate["outcome"] for gate in verdicts["gates"]], ["pass", "fail", "unclear"])
        series = {entry["name"]: entry for entry in load_json((self.dir / "series").read_text())}
        self.assertEqual(series["flops(dgemm_kernel_HASWELL)"], {"name": "flops(dgemm_kernel_HASWELL)", "unit": "flops", "value": 28e9})
        self.assertRegex(series["dram_bytes"]["range"], r"^± \d+$")


class Baselines(SavedTest):
    def test_default_gates_hold_flops_and_bytes(self):
        for status, key, factor, doubt in ((0, "dram_bytes", 1.02, 0.04), (0, "dram_bytes", 0.5, 0.01), (3, "dram_bytes", 1.2, 0.04),
                                           (4, "dram_bytes", 1.06, 0.3), (3, "flops", 1.03, 0), (0, "seconds", 3, 0)):
            with self.subTest(key=key, factor=factor):
                name = self.edited(lambda r: scale(r["total"], key, factor, doubt))
                self.expect(status, "Gates:", "check", "--baseline", BASELINE, name)

    def test_default_gates_widen_to_a_loose_baseline(self):
        name = self.edited(lambda r: scale(r["total"], "dram_bytes", 1, 0.2))
        self.expect(0, "dram_bytes <= baseline + 19%", "check", "--baseline", name, name)

    def test_a_baseline_is_small_and_keeps_what_its_gates_need(self):
        self.expect(0, "base", "check", "--gates", GATES, "--baseline", "base", "--update-baseline", SAMPLE)
        self.assertLess((self.dir / "base").stat().st_size, SAMPLE.stat().st_size / 4)
        self.expect(0, "13 passed", "check", "--gates", GATES, "--baseline", "base", SAMPLE)
        self.expect(0, "1 passed", "check", "--gate", "intensity(norm) == baseline", "--baseline", "base", SAMPLE)
        for gate in ("flops(*m*) <= baseline", "bound(norm) == baseline"):
            self.expect(125, "--update-baseline", "check", "--gate", gate, "--baseline", "base", SAMPLE)

    def test_a_baselines_functions_keep_their_core_bytes_and_invent_no_zeros(self):
        self.expect(0, "same", "check", "--gate", "core_bytes(sweep) == baseline", "--baseline", BASELINE, SAMPLE)
        for metric in ("l2_write_bytes", "nontemporal_bytes"):
            self.expect(125, "--update-baseline", "check", "--gate", f"{metric}(sweep) >= baseline",
                        "--baseline", BASELINE, SAMPLE)

    def test_unlike_runs_are_not_compared(self):
        old = self.edited(lambda r: r.update(cpu="One"), "old.json")
        for edit, refused, words in ((lambda r: r["source"]["cache"].update(l3=1 << 23), "dram_bytes", "32K,512K,8M"),
                                     (lambda r: r["source"].update(isa="x86-64-v2"), "flops", "x86-64-v2"),
                                     (lambda r: r["source"].update(flops="pmu"), "flops", "hardware counters"),
                                     (lambda r: r.update(cpu="Other"), "flops", "--isa"),
                                     (lambda r: r["machine"].update(cpu="Other"), "gflops", "machines differ")):
            with self.subTest(words):
                self.expect(125, words, "check", "--baseline", old, "--gate", f"{refused} <= 2 * baseline", self.edited(edit))

    def test_with_isa_counts_compare_across_cpus_and_speeds_do_not(self):
        old, new = (self.edited(lambda r: (r.update(cpu=cpu), r["source"].update(isa="x86-64-v3")), cpu) for cpu in "AB")
        self.expect(0, "Speeds are not compared", "check", "--baseline", old, new)
        self.expect(125, "CPUs differ", "check", "--baseline", old, "--gate", "seconds <= 2 * baseline", new)

    def test_an_update_loses_nothing(self):
        clean = BASELINE.read_text()
        for contents, words in (("int main;", "not valid JSON"), (clean[:300], "cut short"), ('{"format": 2}', "newer")):
            with self.subTest(words):
                (self.dir / "base").write_text(contents)
                self.expect(125, words, "check", "--baseline", "base", SAMPLE)
                self.expect(125, words, "check", "--baseline", "base", "--update-baseline", SAMPLE)
                self.assertEqual((self.dir / "base").read_text(), contents)
        (self.dir / "base").write_text(clean)
        self.expect(125, "input", "check", "--baseline", "base", "--junit", "base", SAMPLE)
        self.expect(125, "both", "check", "--baseline", "base", "--update-baseline", "--json", "base", SAMPLE)
        self.expect(125, "too large", "check", "--baseline", "base", "--update-baseline", SAMPLE,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual((os.listdir(self.dir), (self.dir / "base").read_text()), (["base"], clean))

    def test_the_report_says_whether_the_baseline_was_saved(self):
        self.expect(0, "is saved in base", "check", "--baseline", "base", "--update-baseline", SAMPLE)
        self.expect(125, "was not saved", "check", "--baseline", "/dev/full", "--update-baseline", SAMPLE)
        self.expect(125, "bound", "--machine", MACHINE, "--quiet", "--baseline", "/dev/full", "--update-baseline", "true")

    def test_a_full_disk_still_shows_the_verdicts(self):
        for option in ("--junit", "--benchmark-json", "--json", "--output", "--csv", "--markdown"):
            with self.subTest(option):
                done = self.expect(125, "2 passed", "check", "--baseline", BASELINE, option, "/dev/full", SAMPLE)
                self.assertIn("No space", done.stderr)


class Diff(SavedTest):
    def changed(self):
        def edit(result):
            sweep, dgemm, norm = result["functions"][:3]
            scale(sweep, "dram_bytes", 1.5)
            scale(dgemm, "dram_bytes", 1.01)
            norm["name"] = HOSTILE
        return self.edited(edit)

    def test_real_changes_are_listed_by_function(self):
        for old in (SAMPLE, BASELINE):
            done = self.expect(0, "22.0 GB 33.0 GB +50.0%", "diff", old, self.changed())
            names = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("  function")]
            self.assertEqual(names, ["Grid::sweep(double", HOSTILE.replace("\x1b", "\\x1b"), "norm"])
            self.assertIn("norm (gone)", done.stdout)
        self.expect(0, "No function or region changed", "diff", BASELINE, SAMPLE)

    def test_a_few_bytes_within_the_range_of_the_total_are_no_news(self):
        def with_norm(dram_bytes):
            return lambda result: result["functions"][2].update(dram_bytes=dram_bytes, dram_bytes_range=[dram_bytes, dram_bytes])
        self.expect(0, "No function or region changed", "diff", self.edited(with_norm(0), "old.json"), self.edited(with_norm(1e8)))

    def test_json_has_every_part(self):
        changes = load_json(self.rlprof("diff", "--json", "-", SAMPLE, self.changed()).stdout)
        parts = {part["name"]: part["dram_bytes"]["change"] for part in changes["parts"]}
        self.assertEqual([parts[name] for name in (HOSTILE, "norm", "dgemm_kernel_HASWELL", "solve")], ["new", "gone", "noise", "same"])

    def test_names_stay_text_in_markdown_and_csv(self):
        self.expect(0, "", "diff", "--markdown", "md", "--csv", "csv", SAMPLE, self.changed())
        markdown = (self.dir / "md").read_text()
        self.assertIn("33.0 GB, **+50.0%** |", markdown)
        self.assertIn('| `` =<b>&"\\|`@all\\x1b[2J `` (new) |', markdown)
        with open(self.dir / "csv", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["change"] == "new" and row["metric"] == "flops"]
        self.assertEqual([(row["name"][:5], row["old"], row["new"]) for row in rows], [("'=<b>", "", "300000000")])

    def test_speeds_of_different_machines_are_not_compared(self):
        other = self.edited(lambda r: (r["machine"].update(cpu="Other"), scale(r["total"], "seconds", 2)))
        self.expect(0, "2.00 s 4.00 s not comparable", "diff", SAMPLE, other)


@unittest.skipUnless(platform.machine() == "x86_64", "instrumentation needs x86-64")
class LiveRuns(SavedTest):
    def gated(self, status, words, *arguments):
        return self.expect(status, words, "--machine", MACHINE, *arguments)

    def test_a_run_follows_its_baseline(self):
        program = self.build(KERNEL)
        self.gated(0, "base", "--baseline", "base", "--update-baseline", "--isa", "x86-64-v2", "--cache", "16K,256K,4M", program, 2000000)
        self.gated(0, "2 passed", "--baseline", "base", "--json", "run.json", program, 2000000)
        source = load_json((self.dir / "run.json").read_text())["source"]
        self.assertEqual((source["isa"], source["cache"]["l3"]), ("x86-64-v2", 4 << 20))
        self.gated(3, "function add flops 2.00 MFlop 2.20 MFlop +10.0%", "--baseline", "base", program, 2200000)
        self.gated(0, "base", "--baseline", "base", "--update-baseline", program, 2200000)
        self.gated(0, "1 passed", "--baseline", "base", "--isa", "x86-64-v2", "--gate", "flops(add) == baseline", program, 2200000)

    def test_a_program_with_no_flops_and_no_traffic_passes(self):
        self.gated(0, "base", "--baseline", "base", "--update-baseline", "true")
        self.gated(0, "2 passed", "--baseline", "base", "true")

    def test_a_failed_program_keeps_its_status_and_the_baseline(self):
        self.gated(9, "program failed", "--gate", "seconds < 0", "--junit", "junit", "sh", "-c", "exit 9")
        self.assertEqual(ElementTree.parse(self.dir / "junit").find("testsuite").get("errors"), "1")
        self.gated(1, "left as it was", "--baseline", "base", "--update-baseline", "false")
        self.assertFalse((self.dir / "base").exists())

    def test_mistakes_are_refused_before_the_program_starts(self):
        self.edited(lambda r: r.update(cpu="Other"), "other.json")
        for options, words in ((["--gate", "glfops > 1"], "gflops"), (["--gates", "absent"], "absent"),
                               (["--baseline", "absent"], "--update-baseline"), (["--update-baseline"], "--baseline"),
                               (["--junit", "junit"], "no gate"), (["--baseline", "other.json"], "CPUs differ"),
                               (["--machine", BASELINE], "holds no roofs"),
                               (["--baseline", BASELINE, "--cache", "32K,1M,8M"], "caches differ")):
            with self.subTest(words):
                self.gated(125, words, *options, "touch", "ran")
                self.assertEqual(os.listdir(self.dir), ["other.json"])

    def test_a_quiet_run_whose_output_fails_is_reported_after_all(self):
        self.gated(125, "Source", "--quiet", "--json", "/dev/full", "true")
