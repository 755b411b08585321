"""Runs the cmocka programs named on the command line, then tests/e2e/test_*.py, and prints the totals."""
import collections
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

OUTCOMES = {"       OK ": "passed", "  FAILED  ": "failed", "  SKIPPED ": "skipped"}


def run_unit_program(program: str) -> collections.Counter[str]:
    done = subprocess.run([program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    # cmocka repeats failures and skips in its summary, hence the set.
    found = set(re.findall(r"^\[(.{10})\] (\w+)$", done.stdout, re.MULTILINE))
    totals = collections.Counter(OUTCOMES[label] for label, _ in found if label in OUTCOMES)
    if (done.returncode != 0 or not totals) and not totals["failed"]:
        totals["failed"] = 1
    if totals["failed"] or totals["skipped"]:
        print(done.stdout)
    print(f"{program}: {totals['passed']} ok", flush=True)
    return totals


def run_end_to_end() -> collections.Counter[str]:
    suite = unittest.defaultTestLoader.discover(str(Path(__file__).parent / "e2e"))
    result = unittest.TextTestRunner(stream=sys.stdout, verbosity=2).run(suite)
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    skipped = len(result.skipped)
    return collections.Counter(passed=max(result.testsRun - len(failed) - skipped, 0), failed=len(failed), skipped=skipped)


def main() -> int:
    os.chdir(Path(__file__).resolve().parent.parent)
    totals = sum(map(run_unit_program, sys.argv[1:]), collections.Counter()) + run_end_to_end()
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
