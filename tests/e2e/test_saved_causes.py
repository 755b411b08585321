"""Causes in the outputs of a saved result, and `report --explain`."""
import csv
import json
import re

from made_results import part, save_result
from support import MACHINE, ROOT, RlprofTest, words

CHAIN = dict(cause="dependency", file="src/<dot>.c", line=16, kind="fp_add", recurrence=True, cycles_per_iteration=3)
CODE = dict(trip_count=64, cycles_per_iteration=3, instructions=[
    dict(address=0x1040, text="addsd xmm0, [rax]", file="src/<dot>.c", line=16, runs=1, critical_cycles=3, stride=8, l1=1)])


class SavedCauses(RlprofTest):
    def setUp(self):
        super().setUp()
        self.saved = save_result(self.dir / "run.json", [part("dot(int)", 2, 0.2, 50, "scalar", "add"), part("brief", 0.001, 1, 1)])
        result = json.loads(self.saved.read_text())
        for point in result["total"], result["functions"][0]:
            point.update(bound="compute", causes=[CHAIN],
                         model=dict(work_seconds=2, replayed_seconds=2, perfect_core=0.75, savings=dict(dependency=0.75)))
        result["functions"][0]["disassembly"] = CODE
        self.saved.write_text(json.dumps(result))

    def report(self, *options):
        done = self.rlprof("report", *options, self.saved)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_every_table_has_the_first_cause(self):
        self.assertRegex(self.report(), r"compute +dependency +dot")
        self.assertIn("| compute | dependency |", self.report("--markdown", "-"))
        rows = list(csv.DictReader(self.report("--csv", "-").splitlines()))
        self.assertEqual([(row["cause"], row["seconds_saved"], row["modelled_seconds"]) for row in rows[1:3]],
                         [("dependency", "1.5", "2"), ("", "", "")])
        self.report("--plot", "page.html")
        page = (self.dir / "page.html").read_text()
        self.assertIn("<b>dependency</b>", page)
        self.assertIn("&lt;dot&gt;.c:16, in dot, waits", page)

    def limits_in_tables(self):
        """The first function's bound and cause in the text, in Markdown and on the page."""
        self.report("--plot", "page.html")
        page = re.search(r'data-part="0f0".*?<td class="limit"><b>(.*?)</b>(?: <small>(.*?)</small>)?',
                         (self.dir / "page.html").read_text().partition("<table")[2])
        markdown = re.search(r"`dot\(int\)`.*", self.report("--markdown", "-"))[0].split("|")[6:8]
        text = re.search(r"(?m)^ +\d+% +\S+ +\S+ +(.*?) +dot", self.report())[1]
        return [words(limit).strip(" -") for limit in (text, " ".join(markdown), f"{page[2] or ''} {page[1]}")]

    def change_first_function(self, **fields):
        result = json.loads(self.saved.read_text())
        result["functions"][0].update(fields)
        self.saved.write_text(json.dumps(result))

    def test_all_tables_agree_on_the_limit(self):
        model = dict(work_seconds=2, replayed_seconds=2, perfect_core=0.5, savings=dict(dependency=0.3, latency=0.4))
        self.change_first_function(model=model)
        self.assertEqual(self.limits_in_tables(), ["compute dependency"] * 3)
        self.change_first_function(model=model | dict(work_seconds=7, replayed_seconds=7))
        self.assertEqual(self.limits_in_tables(), ["compute"] * 3)
        self.change_first_function(bound="neither", model=model | dict(savings=dict(page_faults=0.7)))
        self.assertEqual(self.limits_in_tables(), ["kernel page faults"] * 3)

    def test_a_glob_adds_up_causes(self):
        headline = json.loads(self.report("--function", "*", "--json", "-"))["headline"]
        self.assertEqual(headline["bound"], "compute")
        self.assertAlmostEqual(headline["causes"][0]["seconds_saved"], 1.5)

    def test_another_machine_has_none(self):
        moved = json.loads(self.report("--machine", MACHINE, "--json", "-"))
        self.assertEqual([(p["causes"], p["modelled_seconds"]) for p in (moved["total"], *moved["functions"])], [([], None)] * 3)
        self.assertIn("set by the roof for its arithmetic", self.report("--machine", MACHINE))

    def test_explain_shows_the_instructions(self):
        text = self.report("--explain", "dot")
        self.assertRegex(text, r"64 at a time, 3 cycles each")
        self.assertRegex(text, r"<dot>\.c:16\n +1040 +1\.00 +3\.0 +addsd xmm0, \[rax\] +stride 8, L1\n")

    def test_explain_has_no_savings_where_the_model_is_far_too_slow(self):
        self.assertIn("would save", self.report("--explain", "dot"))
        self.change_first_function(model=dict(work_seconds=7, replayed_seconds=7, perfect_core=0.75, savings=dict(dependency=0.75)))
        text = words(self.report("--explain", "dot"))
        self.assertRegex(text, "7.00 s, which is far more than this code took.* addsd")
        self.assertNotRegex(text, "would save|Causes")
        self.assertRegex(self.report(), r"% .* - +dot")

    def test_a_saving_names_its_whole_if_that_is_not_the_run(self):
        self.assertIn("1.50 s (75%)", words(self.report()))
        self.assertIn("1.50 s (75% of the function)", words(self.report("--function", "dot")))

    def test_explain_says_what_is_missing(self):
        for arguments, expected in ((["absent", self.saved], "such as 'dot'"), (["brief", self.saved], "too little of 'brief'"),
                                    (["sweep", ROOT / "tests/data/result-parts-format1.json"], "has no model"),
                                    (["dot", MACHINE], "needs one result"), (["dot", "--csv", "-", self.saved], "drop the other")):
            done = self.rlprof("report", "--explain", *arguments)
            self.assertEqual((done.returncode, done.stdout), (125, ""))
            self.assertIn(expected, done.stderr)
