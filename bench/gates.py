#!/usr/bin/env python3
"""Counts how often the default gate is right beside a busy process: `gates.py [RUNS]`, 20 by default.

Each unchanged run is judged against three baselines. They are recorded separately under one set of cost figures, so that
`rlprof check` can hold one run to all three. With RUNS of 0, only the regressions are tried.

A regression slows some of a program's rounds. How many is chosen from their native times, to aim at a slowdown.
"""
import collections
import itertools
import json
import math
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

RLPROF = os.environ.get("RLPROF", "build/rlprof")
SOURCES = Path(__file__).resolve().parent / "workloads/gates"
BASELINES = 3
SECONDS = 0.25
AIMS = (0.12, 0.15, 0.25, 0.5)
FAILED = 3

Command = list[str | Path]


@dataclass
class Regression:
    name: str
    before: Command
    after: Command
    slowdown: float


def run(*argv: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=check)


def build(name: str, scratch: Path, *flags: str) -> Path:
    run(os.environ.get("CC", "cc"), "-O3", "-g", "-fno-math-errno", *flags, SOURCES / f"{name}.c", "-o", scratch / name, "-lm")
    return scratch / name


def python_with_numpy() -> str | None:
    return next((python for python in (sys.executable, "/usr/bin/python3")
                 if shutil.which(python) and run(python, "-c", "import numpy", check=False).returncode == 0), None)


def unchanged_programs(scratch: Path) -> dict[str, Command | None]:
    python, lammps = python_with_numpy(), shutil.which("lmp")
    return {"FFT": [build("fft", scratch)], "sort": [build("sort", scratch)],
            "OpenMP multigrid": [build("multigrid", scratch, "-fopenmp")],
            "NumPy solver": [python, SOURCES / "solver.py"] if python else None,
            "LAMMPS": [lammps, "-log", "none", "-in", SOURCES / "liquid.lammps"] if lammps else None}


@contextmanager
def busy_process() -> Iterator[None]:
    """It streams memory, so it takes bandwidth and cache as well as a CPU."""
    neighbour = subprocess.Popen([sys.executable, "-c", "a = bytearray(1 << 26)\nwhile True: a.reverse()"])
    try:
        yield
    finally:
        neighbour.kill()
        neighbour.wait()


def record(baseline: Path, command: Command) -> None:
    run(RLPROF, "--quiet", "--cache", "32K,1M,32M", "--baseline", baseline, "--update-baseline", *command)


def cost_in(path: Path) -> float:
    return float(json.loads(path.read_text())["total"].get("cost", math.nan))


def try_unchanged(name: str, command: Command, runs: int, scratch: Path) -> None:
    baselines, result = [scratch / f"{name} {number}.json" for number in range(BASELINES)], scratch / "result.json"
    record(baselines[0], command)
    for baseline in baselines[1:]:
        shutil.copy(baselines[0], baseline)  # an update keeps only its figures and settings
        record(baseline, command)
    statuses, changes = collections.Counter[int](), []
    for _ in range(runs):
        run(RLPROF, "--quiet", "--baseline", baselines[0], "--json", result, *command, check=False)
        for baseline in baselines:
            statuses[run(RLPROF, "check", "--baseline", baseline, result, check=False).returncode] += 1
            changes.append(cost_in(result) / cost_in(baseline) - 1)
        result.unlink()
    others = "".join(f", {count} exit with {status}" for status, count in sorted(statuses.items()) if status)
    known = [change for change in changes if not math.isnan(change)]
    spread = f"cost {min(known):+.1%} to {max(known):+.1%}" if known else "no cost"
    if len(known) < len(changes):
        spread += f"; {len(changes) - len(known)} were held only to counts"
    print(f"{name:18} {statuses[0]} of {runs * BASELINES} pass{others}; {spread}", flush=True)


def cpu_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def plan_regression(program: Path, name: str, aim: float) -> Regression:
    fast, slow = map(float, run(program, name).stdout.split())
    rounds = round(SECONDS / fast)
    changed = min(math.ceil(aim * SECONDS / (slow - fast)), rounds) if slow > fast else rounds
    before: Command = [program, name, str(rounds), "0"]
    after: Command = [program, name, str(rounds), str(changed)]
    return Regression(name, before, after, statistics.median(cpu_seconds(after) / cpu_seconds(before) for _ in range(3)) - 1)


def is_caught(regression: Regression, scratch: Path) -> bool:
    baseline, result = scratch / f"{regression.name}.json", scratch / f"{regression.name} after.json"
    record(baseline, regression.before)
    status = run(RLPROF, "--quiet", "--baseline", baseline, "--json", result, *regression.after, check=False).returncode
    slowdowns = json.loads(run(RLPROF, "diff", "--json", "-", baseline, result).stdout)["slowdowns"]
    blamed = f"{slowdowns[0]['place']} {slowdowns[0]['cause'] or ''}" if slowdowns else ""
    print(f"{regression.name:18} {regression.slowdown:+7.0%} {cost_in(result) / cost_in(baseline) - 1:+7.0%} {status:5}  {blamed}",
          flush=True)
    return status == FAILED


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        with busy_process():
            for name, command in unchanged_programs(scratch).items() if runs else ():
                if command:
                    try_unchanged(name, command, runs, scratch)
                else:
                    print(f"{name:18} skipped: it is not installed")
        program = build("regressions", scratch)
        regressions = [plan_regression(program, name, aim) for name, aim in zip(run(program).stdout.split(), itertools.cycle(AIMS))]
        print(f"\n{'Regression':18} {'Native':>7} {'Cost':>7} {'Exit':>5}  Blamed")
        with busy_process():
            caught = sum(is_caught(regression, scratch) for regression in regressions)
        print(f"Caught {caught} of {len(regressions)}.")


if __name__ == "__main__":
    main()
