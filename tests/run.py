"""Runs the cmocka programs named on the command line and tests/e2e/test_*.py, and prints the totals.

Programs and modules run side by side, as many as $TEST_JOBS says, or else one for each CPU.
"""
import collections
import concurrent.futures
import io
import os
import re
import subprocess
import sys
import time
import unittest
from pathlib import Path

END_TO_END = Path(__file__).resolve().parent / "e2e"
OUTCOMES = {"       OK ": "passed", "  FAILED  ": "failed", "  SKIPPED ": "skipped"}

Totals = collections.Counter[str]


def run_unit_program(program: str) -> tuple[Totals, str]:
    done = subprocess.run([program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    # cmocka repeats failures and skips in its summary, hence the set.
    found = set(re.findall(r"^\[(.{10})\] (\w+)$", done.stdout, re.MULTILINE))
    totals = collections.Counter(OUTCOMES[label] for label, _ in found if label in OUTCOMES)
    if (done.returncode != 0 or not totals) and not totals["failed"]:
        totals["failed"] = 1
    return totals, done.stdout if totals["failed"] or totals["skipped"] else ""


def run_module(file_name: str) -> tuple[Totals, str]:
    suite = unittest.defaultTestLoader.discover(str(END_TO_END), file_name)
    output = io.StringIO()
    result = unittest.TextTestRunner(stream=output, verbosity=0).run(suite)
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    skips = "".join(f"skipped {test.id()}: {reason}\n" for test, reason in result.skipped)
    totals = Totals(passed=max(result.testsRun - failed - skipped, 0), failed=failed, skipped=skipped)
    return totals, skips + (output.getvalue() if failed else "")


def run(name: str) -> Totals:
    start = time.monotonic()
    totals, details = run_module(name) if name.endswith(".py") else run_unit_program(name)
    verdict = f"{totals['failed']} FAILED" if totals["failed"] else f"{totals['passed']} ok"
    print(f"{details}{name}: {verdict} in {time.monotonic() - start:.1f} s", flush=True)
    return totals


def main() -> int:
    os.chdir(END_TO_END.parent.parent)
    names = sorted(path.name for path in END_TO_END.glob("test_*.py")) + sys.argv[1:]
    jobs = int(os.environ.get("TEST_JOBS", len(os.sched_getaffinity(0))))
    with concurrent.futures.ProcessPoolExecutor(jobs) as pool:
        totals = sum(pool.map(run, names), Totals())
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
