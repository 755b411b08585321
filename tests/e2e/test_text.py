"""The text report: brief by default, with --verbose and --top for the rest."""
import json
import re

from made_results import many_functions, part, save_result
from support import ROOT, RlprofTest, words


def rows_of(report):
    return re.findall(r"(?m)^ +<?[\d.]+% .*$", report)


class TextReport(RlprofTest):
    def report(self, functions, *options, **more):
        done = self.rlprof("report", *options, save_result(self.dir / "made.json", functions, **more))
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_it_fits_a_screen_and_needs_no_manual(self):
        regions = [part(f"stage {i}", 0.1, 2, 0.1, calls=1e16) for i in range(30)]
        reports = [self.report(many_functions(200)), self.report(many_functions(200), regions=regions),
                   self.profile("true")[0].stderr.strip(), self.profile("sleep", "0.05")[0].stderr.strip()]
        reports += [self.rlprof("report", path).stdout for path in (ROOT / "tests/data").glob("result-*.json")]
        for report in reports:
            with self.subTest(report):
                self.assertLessEqual(len(report.splitlines()), 25)
                self.assertLessEqual(max(map(len, report.splitlines()[1:])), 80)
                self.assertIn("bound", report.lower())
                self.assertNotRegex(report, r"at the core|\.\d threads|\?|\de[-+]\d|\.\.\.| \n")

    def test_each_row_has_its_bandwidth_and_the_rest_has_a_row(self):
        rows = rows_of(self.report([part("big", 3, 2, 0.1), part("small", 1, 4, 0.5)], "--top", "1"))
        self.assertEqual(rows[0].split()[:3], ["75%", "2.00", "20.0"])
        self.assertEqual([words(row) for row in rows[1:]], ["25% 4.00 8.00 the rest"])

    def test_top_sets_the_rows_and_verbose_has_all_figures(self):
        functions = many_functions(50)
        for options in (), ("--verbose",):
            self.assertEqual(len(rows_of(self.report(functions, "--top", "40", *options))), 41)
        self.assertNotIn("Roofs used", self.report(functions))
        self.assertIn("Roofs used", self.report(functions, "--verbose"))
        self.assertIn("Source", self.profile("--verbose", "--top", "2", "true")[0].stderr)

    def test_a_bad_top_is_refused_before_the_run(self):
        for value in "0", "-1", "", "3x":
            done = self.rlprof("--top", value, "touch", "ran")
            self.assertEqual(done.returncode, 125)
            self.assertIn("number of rows", done.stderr)
        self.assertFalse((self.dir / "ran").exists())

    def test_phases_with_one_bound_name_it_once(self):
        saved = save_result(self.dir / "made.json", [part("fill", 3, 3, 0.1), part("copy", 2, 3, 0.1), part("solve", 1, 40, 20)])
        result = json.loads(saved.read_text())
        result["timeline"] = [step | dict(function=step["name"]) for step in result["functions"] for _ in range(4)]
        saved.write_text(json.dumps(result))
        self.assertIn("memory-bound in fill until 12.0 s and in copy until 20.0 s, then compute-bound in solve",
                      words(self.rlprof("report", "--verbose", saved).stdout))

    def test_a_phase_does_not_name_a_function_of_the_other_bound(self):
        saved = save_result(self.dir / "made.json", [part("fill", 3, 3, 0.1), part("gemm", 2, 40, 20), part("solve", 1, 40, 20)])
        result = json.loads(saved.read_text())
        fill, _, solve = result["functions"]
        result["timeline"] = [fill | dict(function="gemm")] * 4 + [solve | dict(function="solve")] * 4
        saved.write_text(json.dumps(result))
        self.assertIn("memory-bound until 12.0 s, then compute-bound in solve", words(self.rlprof("report", saved).stdout))

    def test_only_figures_of_the_whole_run_are_called_averages_over_phases(self):
        functions = [part("fill", 3, 3, 0.1), part("solve", 3, 40, 20)]
        self.assertIn("by time. The figures below are averages", self.report(functions, "--markdown", "-"))
        self.assertNotIn("averages", self.report(functions) + self.report(functions, "--plot", "-"))

    def test_an_idle_run_gives_its_wait_once(self):
        headline = self.profile("sleep", "0.2")[0].stderr.strip().split("\n\n")[0]
        self.assertRegex(headline, r"waited for \d+% of the time.*\nNeither memory-bound nor compute-bound\.$")

    def test_a_rows_own_unit_stands_right_under_its_rate(self):
        name = "blend_" + "rows_" * 8
        integers = dict(int_ops=4e10, instructions=1e9)
        report = self.report([part("solve", 3, 20, 1), part(name, 1, 0, 1, **integers)])
        self.assertRegex(report, rf"25% +40.0 .*\n +GOp/s +{name}")

    def test_long_names_wrap(self):
        name = "compute_" + "very_" * 20 + "long"
        for options in (), ("--verbose",):
            report = self.report([part(name, 1, 2, 0.1)], *options)
            self.assertIn(name, "".join(report.partition("Try next")[0].split()))
            self.assertNotIn("...", report)

    def test_a_long_command_is_counted_and_verbose_has_it_all(self):
        saved = save_result(self.dir / "made.json", [part("f", 1, 2, 0.1)])
        command = ["./solve", *(f"input-{i:03}.dat" for i in range(500))]
        saved.write_text(json.dumps(json.loads(saved.read_text()) | dict(command=command)))
        self.assertIn(f"rlprof: {' '.join(command[:11])} and 490 more arguments\n", self.rlprof("report", saved).stdout)
        self.assertIn(f"rlprof: {' '.join(command)}\n", self.rlprof("report", "--verbose", saved).stdout)

    def test_wide_characters_do_not_push_a_row_past_the_margin(self):
        name = "行列" * 9
        lines = self.report([part(name, 1, 2, 0.1)]).partition("Try next")[0].splitlines()
        [line] = [line for line in lines if name in line]
        self.assertEqual(len(line) + len(name), 80)

    def test_a_peak_above_that_of_fmas_is_explained(self):
        report = self.rlprof("report", ROOT / "tests/data/result-parts-format1.json").stdout
        self.assertIn("68.5 GFlop/s (FMAs give 49.8, and separate adders the rest)", report)
