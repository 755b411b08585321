#!/usr/bin/env python3
"""Scores the causes on slow programs that each have one known cause and a fix. Name pairs as arguments to run only those.

A program in workloads/pairs states its cause, its hot function and its compiler flags in its head, and runs the fixed
code when its argument is "fixed". Savings are shares of the whole run's time. Waiting is left aside, since it comes
from the other work on the machine.
"""
import fnmatch
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wrapping import RLPROF, median_seconds

PAIRS = Path(__file__).resolve().parent / "workloads/pairs"
HEAD = re.compile(r"cause: (\w+), hot: (\S+), flags: (.*)")
SAVING_TOLERANCE = 0.2
MODEL_TOLERANCE = 0.3


@dataclass
class Outcome:
    expected: str
    first: str
    predicted_saving: float
    real_saving: float
    modelled_over_measured: float


def causes_in_code(point: dict[str, Any]) -> list[dict[str, Any]]:
    return [cause for cause in point.get("causes") or [] if cause["cause"] != "waiting"]


def seconds_running(point: dict[str, Any]) -> float:
    waited = sum(cause["seconds_saved"] for cause in point.get("causes") or [] if cause["cause"] == "waiting")
    return float(point["seconds"] - waited)


def measure(source: Path, scratch: Path) -> Outcome:
    head = HEAD.search(source.read_text())
    assert head, f"{source} does not state its cause, hot function and flags"
    expected, hot, flags = head.groups()
    program, saved = str(scratch / source.stem), scratch / "result.json"
    subprocess.run([os.environ.get("CC", "cc"), "-g", *flags.split(), source, "-o", program], check=True)
    real_saving = 1 - median_seconds([program, "fixed"], 3) / median_seconds([program], 3)

    subprocess.run([RLPROF, "--backend", "instrument", "--quiet", "--json", saved, program], stdout=subprocess.DEVNULL,
                   check=True)
    result = json.loads(saved.read_text())
    named = [function for function in result["functions"] if fnmatch.fnmatchcase(function["name"], hot)]
    function: dict[str, Any] = max(named, key=lambda point: point["seconds"], default={})
    causes = causes_in_code(function)
    if not causes:
        return Outcome(expected, "none", 0, real_saving, 0)
    waited = function["seconds"] - seconds_running(function)
    return Outcome(expected, causes[0]["cause"], causes[0]["seconds_saved"] / seconds_running(result["total"]), real_saving,
                   ((function["modelled_seconds"] or 0) - waited) / seconds_running(function))


def print_score(outcomes: list[Outcome]) -> None:
    right = [outcome for outcome in outcomes if outcome.first == outcome.expected]
    priced = sum(abs(outcome.predicted_saving - outcome.real_saving) <= SAVING_TOLERANCE for outcome in right)
    modelled = sum(abs(outcome.modelled_over_measured - 1) <= MODEL_TOLERANCE for outcome in outcomes)
    print(f"Of {len(outcomes)} pairs, {len(right)} have the right cause first, and {priced} of those a saving within "
          f"{SAVING_TOLERANCE * 100:.0f} points. The model is within {MODEL_TOLERANCE:.0%} of the time for {modelled}.")


def main() -> None:
    if os.uname().machine != "x86_64":
        print("skipped: causes come from instrumentation, which needs x86-64")
        return
    sources = [PAIRS / f"{name}.c" for name in sys.argv[1:]] or sorted(PAIRS.glob("*.c"))
    print(f"{'pair':16} {'expected':14} {'first':14} predicted  real  modelled/measured")
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources:
            outcome = measure(source, Path(scratch))
            print(f"{source.stem:16} {outcome.expected:14} {outcome.first:14} {outcome.predicted_saving:9.0%} "
                  f"{outcome.real_saving:5.0%} {outcome.modelled_over_measured:18.2f}", flush=True)
            outcomes.append(outcome)
    print_score(outcomes)


if __name__ == "__main__":
    main()
