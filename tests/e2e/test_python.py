"""The lines and functions of Python scripts. RLPROF_TEST_PYTHONS may list more interpreters, between colons."""
import os
import re
import sys
import unittest

from support import ROOT, RlprofTest

SCRIPT = ROOT / "tests/callers/script.py"
PYTHONS = [sys.executable, *filter(None, os.environ.get("RLPROF_TEST_PYTHONS", "").split(":"))]

# It exports what an interpreter of version 3.99 would.
FUTURE_PYTHON = """
const unsigned long Py_Version = 0x03630000;
char _PyRuntime[4096];
volatile double sum, step = 1;
__attribute__((noinline)) void PyEval_EvalCode(void) { for (int i = 0; i < 100000; i++) sum += step; }
int main(void) { PyEval_EvalCode(); }
"""


class Python(RlprofTest):
    def check_script(self, python, start_method):
        done, result = self.profile(python, SCRIPT, start_method)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual({line["file"] for line in result["lines"]}, {str(SCRIPT)})
        for number, text in enumerate(SCRIPT.read_text(encoding="utf-8").splitlines(), 1):
            if marked := re.search(r"\)  # (\S+)", text):
                line = next(line for line in result["lines"] if line["line"] == number)
                self.assertTrue(marked[1].endswith(line["function"]) and line["python"], line["function"])
                caller = next(caller for caller in result["callers"] if caller["name"] == line["function"])
                self.assertGreater(min(line["flops"], caller["flops"]), 1e6, text)
        self.assertEqual(self.rlprof("report", "--function", "total", "result.json").returncode, 0)

    def test_work_is_charged_to_the_scripts_lines(self):
        if not (3, 10) <= sys.version_info[:2] <= (3, 14):
            self.skipTest("this Python's frames cannot be read")
        for python in PYTHONS:
            for start_method in ("fork", "spawn"):
                with self.subTest(python=python, start_method=start_method):
                    self.check_script(python, start_method)

    @unittest.skipUnless((3, 10) <= sys.version_info[:2] <= (3, 14), "this Python's frames cannot be read")
    def test_an_import_is_told_from_an_interpreted_loop(self):
        (self.dir / "site-packages").mkdir()
        (self.dir / "site-packages/slow.py").write_text("for i in range(2000000): pass\n")
        (self.dir / "run.py").write_text("import slow\nfor i in range(2000000): pass\n")
        self.env["PYTHONPATH"] = str(self.dir / "site-packages")
        lines = self.profile(sys.executable, "run.py")[1]["lines"]
        self.assertEqual({line["line"]: line["kernel"] == "[import]" for line in lines}, {1: True, 2: False})

    def test_an_unknown_version_gets_native_names_and_a_note(self):
        done, result = self.profile(self.build(FUTURE_PYTHON, "-rdynamic"))
        self.assertIn("CPython 3.10 to 3.14", " ".join(done.stderr.split()))
        self.assertIn("PyEval_EvalCode", [caller["name"] for caller in result["callers"]])


if __name__ == "__main__":
    unittest.main()
