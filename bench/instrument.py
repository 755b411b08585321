#!/usr/bin/env python3
"""Prints the instrumenting backend's overhead, time error and byte error per workload, beside Cachegrind's overhead.

Each figure is the median of runs paired with native ones. Bytes are compared with the closed form where
there is one, and otherwise with a full trace. Name workloads as arguments to run only those; "exact" is the cost
of --exact on loops, and "extremes" is the start-up and a long run.
"""
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RLPROF = os.environ.get("RLPROF", "build/rlprof")
SOURCES = Path(__file__).resolve().parent / "workloads"
ENVIRONMENT = dict(os.environ, OPENBLAS_NUM_THREADS="1")
PAIRS = int(os.environ.get("PAIRS", "3"))
LEAST_SECONDS = 1.2
LONG_WORKLOAD, LONG_SECONDS = "jacobi", 24
CACHEGRIND_SCALE = 0.02
# Below this share of the DRAM roof, the range is all that is promised.
LOW_TRAFFIC = 0.02
PYTHON_LOOP = "import sys\nd = {}\nfor i in range(int(float(sys.argv[1]) * 8e6)): d[i & 1023] = i * 3"


@dataclass
class Workload:
    name: str
    kind: str
    command: list[str]
    without_avx512: str = ""  # a build of the program that Cachegrind can run
    full_scale: float = 1

    def at(self, scale: float) -> list[str]:
        return [*self.command, str(scale)]


@dataclass
class Run:
    seconds: float
    output: str


def run(argv: list[str], **environment: str) -> Run:
    start = time.monotonic()
    done = subprocess.run(argv, env=ENVIRONMENT | environment, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          check=True)
    return Run(time.monotonic() - start, done.stdout)


def profile(argv: list[str], scratch: Path, *options: str, **environment: str) -> tuple[Run, dict[str, Any]]:
    saved = scratch / "result.json"
    done = run([RLPROF, "--backend", "instrument", "--quiet", "--json", str(saved), *options, "--", *argv], **environment)
    return done, json.loads(saved.read_text())


def build(kind: str, program: Path, flags: list[str]) -> str:
    subprocess.run([os.environ.get("CC", "cc"), "-g", SOURCES / f"{kind}.c", "-o", program, *flags, "-lm"], check=True)
    return str(program)


def build_workloads(scratch: Path) -> list[Workload]:
    workloads = []
    for kind, flags in (("loops", ["-O3", "-march=native", "-fopenmp", "-lopenblas"]), ("calls", ["-O2"])):
        program = build(kind, scratch / kind, flags)
        without_avx512 = build(kind, scratch / f"{kind}-narrow", [*flags, "-mno-avx512f"])
        workloads += [Workload(name, kind, [program, name], without_avx512) for name in run([program]).output.split()]
    return [*workloads, Workload("python", "calls", [sys.executable, "-c", PYTHON_LOOP])]


def byte_error(workload: Workload, native: Run, results: list[dict[str, Any]], scratch: Path) -> str:
    dram_bytes = statistics.median(result["total"]["dram_bytes"] for result in results)
    roof = max(row["gb_per_s"] for row in results[0]["machine"]["memory"] if row["level"] == "dram" and row["threads"] == 1)
    if native.output.startswith("dram"):
        return f"{dram_bytes / float(native.output.split()[1]) - 1:+.1%} of closed form"
    if dram_bytes / native.seconds < LOW_TRAFFIC * roof * 1e9:
        return "low traffic"
    traced = profile(workload.at(workload.full_scale), scratch, RLPROF_EVERY_LINE="1")[1]["total"]["dram_bytes"]
    return f"{dram_bytes / traced - 1:+.1%} of full trace"


def cachegrind_overhead(workload: Workload) -> str:
    if not shutil.which("valgrind"):
        return "no valgrind"
    small = workload.at(CACHEGRIND_SCALE)
    small[0] = workload.without_avx512 or small[0]
    try:
        slow = run(["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=/dev/null", *small])
    except subprocess.CalledProcessError:
        return "fails"
    return f"{slow.seconds / run(small).seconds:.0f}x"


def measure(workload: Workload, scratch: Path) -> float:
    workload.full_scale = max(1, LEAST_SECONDS / run(workload.at(1)).seconds)
    natives, overheads, results = [], [], []
    for _ in range(PAIRS):
        natives.append(run(workload.at(workload.full_scale)))
        done, result = profile(workload.at(workload.full_scale), scratch)
        overheads.append(done.seconds / natives[-1].seconds)
        results.append(result)
    overhead = statistics.median(overheads)
    time_error = statistics.median(result["total"]["seconds"] / native.seconds for result, native in zip(results, natives)) - 1
    print(f"| {workload.name} | {natives[-1].seconds:.1f} s | {overhead:.2f}x | {time_error:+.0%} "
          f"| {byte_error(workload, natives[-1], results, scratch)} | {cachegrind_overhead(workload)} |", flush=True)
    return overhead


def measure_exact(workload: Workload, scratch: Path) -> float:
    """The overhead of the traced run of --exact, which follows one ordinary run and some untouched ones."""
    log = scratch / f"{workload.name}.seconds"
    timer = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@"; } 2>> "$0"', str(log)]
    profile([*timer, *workload.at(workload.full_scale)], scratch, "--exact", LC_ALL="C")
    _, *untouched, traced = map(float, log.read_text().split())
    return traced / statistics.median(untouched)


def measure_extremes(workload: Workload, scratch: Path) -> None:
    start_up = statistics.median(profile(["true"], scratch)[0].seconds for _ in range(21))
    print(f"rlprof true: {start_up * 1000:.0f} ms", flush=True)
    long_run = workload.at(LONG_SECONDS / run(workload.at(1)).seconds)
    pairs = [(run(long_run).seconds, profile(long_run, scratch)[0].seconds) for _ in range(PAIRS)]
    overhead = statistics.median(profiled / native for native, profiled in pairs)
    print(f"{workload.name} for {pairs[-1][0]:.0f} s: {overhead:.2f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        profile(["true"], scratch)  # measures the roofs, if they are not saved yet
        print("| Workload | Native | Overhead | Time error | DRAM byte error | Cachegrind, small input |\n|---|---|---|---|---|---|")
        overheads: dict[str, list[float]] = {}
        workloads = {workload.name: workload for workload in build_workloads(scratch)}
        chosen = sys.argv[1:] or [*workloads, "exact", "extremes"]
        for workload in workloads.values():
            if workload.name in chosen:
                overheads.setdefault(workload.kind, []).append(measure(workload, scratch))
        for kind, values in overheads.items():
            print(f"Geometric mean overhead of {kind}: {statistics.geometric_mean(values):.2f}x")
        if "exact" in chosen:
            costs = {name: measure_exact(one, scratch) for name, one in workloads.items() if one.kind == "loops"}
            print("The traced run of --exact:", ", ".join(f"{name} {cost:.1f}x" for name, cost in costs.items()))
        if "extremes" in chosen:
            measure_extremes(workloads[LONG_WORKLOAD], scratch)


if __name__ == "__main__":
    main()
