#!/usr/bin/env python3
"""Prints how often a range holds the truth, which should be nine times in ten, on programs it was not tuned to.

The truth for time is the median of native runs, in which the functions time themselves. For DRAM bytes it is a run
that simulates every line of every access. Name workloads as arguments to run only those.
"""
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from instrument import SOURCES, build, profile, run

FOLDER = "held_out"
# A timed function must not turn into a call to memset or memcpy.
FLAGS = ["-O3", "-march=native", "-fopenmp", "-fno-builtin"]
CACHES_MIB = [8, 32]
LARGE_CACHE_MIB = 256
LARGE_WORKLOADS = {"hash_join", "skewed_stencil", "transpose"}
RUNS = 3
MOST_TRACES_AT_ONCE = 4  # each may take half a gigabyte
# Only functions with this share of the true total are judged.
LEAST_SHARE = 0.05
TOTAL = "(total)"

Result = dict[str, Any]
Truth = dict[str, float]  # by function, and for TOTAL


@dataclass
class Case:
    """A workload under one last cache."""
    program: str
    cache_mib: int
    true_seconds: Truth = field(default_factory=dict)
    true_bytes: Truth = field(default_factory=dict)
    wall_seconds: list[float] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    def profile(self, **environment: str) -> tuple[float, Result]:
        with tempfile.TemporaryDirectory() as scratch:
            done, result = profile([self.program], Path(scratch), "--cache", f"32K,1M,{self.cache_mib}M", **environment)
        return done.seconds, result


@dataclass
class Estimate:
    name: str
    truth: float
    value: float
    low: float
    high: float


def points_of(result: Result) -> dict[str, Result]:
    return {TOTAL: result["total"], **{function["name"]: function for function in result["functions"]}}


def time_natively(program: str) -> Truth:
    done = run([program])
    return {TOTAL: done.seconds, **{name: float(seconds) for name, seconds in map(str.split, done.output.splitlines())}}


def measure(program: str) -> list[Case]:
    """Native runs alternate with the others, so that a change in the machine's speed reaches both."""
    caches = [*CACHES_MIB, LARGE_CACHE_MIB] if Path(program).name in LARGE_WORKLOADS else CACHES_MIB
    cases = [Case(program, cache_mib) for cache_mib in caches]
    natives = [time_natively(program)]
    for _ in range(RUNS):
        for case in cases:
            seconds, result = case.profile()
            case.wall_seconds.append(seconds)
            case.results.append(result)
        natives.append(time_natively(program))
    for case in cases:
        case.true_seconds = {name: statistics.median(native[name] for native in natives) for name in natives[0]}
    return cases


def trace_fully(case: Case) -> Case:
    _, result = case.profile(RLPROF_EVERY_LINE="1")
    case.true_bytes = {name: point["dram_bytes"] for name, point in points_of(result).items()}
    return case


def estimates(case: Case, key: str) -> list[Estimate]:
    """One for each run and judged point. A function that a run leaves out counts as an estimate of 0."""
    truths = case.true_seconds if key == "seconds" else case.true_bytes
    missing = {key: 0, f"{key}_range": [0, 0]}
    found = []
    for points in map(points_of, case.results):
        for name, truth in truths.items():
            if truth >= LEAST_SHARE * truths[TOTAL]:
                point = points.get(name, missing)
                found.append(Estimate(name, truth, point[key], *point[f"{key}_range"]))
    return found


def median_errors(case: Case, key: str) -> dict[str, float]:
    errors = defaultdict(list)
    for estimate in estimates(case, key):
        errors[estimate.name].append(estimate.value / estimate.truth - 1)
    return {name: statistics.median(values) for name, values in errors.items()}


def error_columns(case: Case, key: str) -> str:
    errors = median_errors(case, key)
    total = errors.pop(TOTAL)
    return f"{total:+.1%} | {max(errors.values(), key=abs):+.1%}"


def print_row(case: Case) -> None:
    native = case.true_seconds[TOTAL]
    dram_bytes = [result["total"]["dram_bytes"] for result in case.results]
    spread = (max(dram_bytes) - min(dram_bytes)) / statistics.median(dram_bytes)
    print(f"| {Path(case.program).name} | {case.cache_mib} MiB | {native:.2f} s "
          f"| {statistics.median(case.wall_seconds) / native:.2f}x "
          f"| {error_columns(case, 'seconds')} | {error_columns(case, 'dram_bytes')} | {spread:.1%} |", flush=True)


def print_coverage(title: str, judged: list[Estimate]) -> None:
    held = sum(estimate.low <= estimate.truth <= estimate.high for estimate in judged)
    width = statistics.median((estimate.high - estimate.low) / estimate.truth for estimate in judged)
    print(f"{title}: {held} of {len(judged)} ranges held ({held / len(judged):.0%}), with a median width of {width:.1%}")


def report(cases: list[Case]) -> None:
    print("| Workload | Last cache | Native | Overhead | Time error | Worst function | Byte error | Worst function "
          "| Byte spread |\n|---|---|---|---|---|---|---|---|---|")
    for case in cases:
        print_row(case)
    print()
    for title, key in ("Time", "seconds"), ("DRAM bytes", "dram_bytes"):
        judged = [estimate for case in cases for estimate in estimates(case, key)]
        print_coverage(f"{title} of totals", [estimate for estimate in judged if estimate.name == TOTAL])
        print_coverage(f"{title} of functions", [estimate for estimate in judged if estimate.name != TOTAL])


def main() -> None:
    if os.uname().machine != "x86_64":
        print("skipped: these ranges come from instrumentation, which needs x86-64")
        return
    names = sys.argv[1:] or sorted(source.stem for source in (SOURCES / FOLDER).glob("*.c"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        profile(["true"], scratch)  # measures the roofs, if they are not saved yet
        cases = [case for name in names for case in measure(build(f"{FOLDER}/{name}", scratch / name, FLAGS))]
        # Full traces are slow and their time is of no interest, so they run side by side, after all that is timed.
        with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_TRACES_AT_ONCE)) as pool:
            report(list(pool.map(trace_fully, cases)))


if __name__ == "__main__":
    main()
