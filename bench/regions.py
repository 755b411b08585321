#!/usr/bin/env python3
"""What a pair of region calls costs, and how near a region's estimated time is to its time without rlprof."""
import platform
import statistics
import sys
import unittest
from pathlib import Path
from typing import Callable

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
from support import RLPROF, ROOT  # noqa: E402
from test_pmu_kernel import SoftwareEventsFixture  # noqa: E402

PAIRS = 20000
RUNS = 3

PYTHON_PAIRS = f"""
import rlprof, time
start = time.perf_counter_ns()
for _ in range({PAIRS}):
    with rlprof.region("pair"):
        pass
print((time.perf_counter_ns() - start) / {PAIRS})
"""

Runner = Callable[..., str]


def print_costs(fixture: SoftwareEventsFixture, runners: dict[str, Runner]) -> None:
    program = fixture.build(ROOT / "bench/workloads/region_pairs.c", "-I", ROOT / "include", "-fopenmp", name="pairs")
    fixture.env["PYTHONPATH"] = str(Path(RLPROF).parent / "python")
    commands = {"C, one thread": (program, PAIRS, "alone"), "C, around a team of 2": (program, PAIRS, "around"),
                "C, inside a team of 2": (program, PAIRS, "inside"), "Python": (sys.executable, "-B", "-c", PYTHON_PAIRS)}
    print(f"{'nanoseconds a pair':<24}" + "".join(f"{name:>20}" for name in runners))
    for label, command in commands.items():
        costs = (statistics.median(float(run(*command)) for _ in range(RUNS)) for run in runners.values())
        print(f"{label:<24}" + "".join(f"{cost:20.1f}" for cost in costs))


def print_time_estimates(fixture: SoftwareEventsFixture) -> None:
    command = (fixture.build(ROOT / "tests/regions/two_sizes.c", "-I", ROOT / "include", "-O3"), 200)
    ratios: dict[str, list[float]] = {"large": [], "small": []}
    for _ in range(RUNS):
        native = dict(zip(ratios, map(float, fixture.execute(*command).stdout.split())))
        for region in fixture.profile("--backend", "instrument", *command)[1]["regions"]:
            ratios[region["name"]].append(region["seconds"] / native[region["name"]])
    for name, values in ratios.items():
        print(f"one loop on {name} arrays: estimated / native time {statistics.median(values):.2f}")


def main() -> None:
    fixture = SoftwareEventsFixture()
    fixture.setUp()
    translates = platform.machine() == "x86_64"
    runners: dict[str, Runner] = {"without rlprof": lambda *command: fixture.execute(*command).stdout}
    if translates:
        runners["instrumented"] = lambda *command: fixture.profile("--backend", "instrument", *command)[0].stdout
    try:
        fixture.pass_the_self_test()
        runners["2 software events"] = lambda *command: fixture.count(*command)[0].stdout
    except unittest.SkipTest as reason:
        print(f"PMU: skipped, {reason}")
    try:
        print_costs(fixture, runners)
        if translates:
            print_time_estimates(fixture)
    finally:
        fixture.doCleanups()


if __name__ == "__main__":
    main()
