#!/usr/bin/env python3
"""Counts how often the default gates are right beside a busy process: `gates.py [ROUNDS]`, 50 by default."""
import collections
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RLPROF = os.environ.get("RLPROF", "build/rlprof")
HERE = Path(__file__).resolve().parent
OPTIONS = ["--quiet", "--cache", "32K,1M,32M", "--machine", str(HERE.parent / "tests/data/machine-format1.json")]
# variant: (what it stands for, the right exit status)
VARIANTS = {"same": ("unchanged", 0), "traffic": ("10% more traffic", 3), "flops": ("10% more flops", 3)}
ROUNDS_PER_BASELINE = 5


def timed(argv: list[str | Path]) -> tuple[int, float]:
    start = time.monotonic()
    status = subprocess.run(argv, stderr=subprocess.DEVNULL).returncode
    return status, time.monotonic() - start


def traffic(path: Path) -> tuple[float, float]:
    """DRAM bytes, and the half-width of their range as a share of them."""
    total = json.loads(path.read_text())["total"]
    low, high = total["dram_bytes_range"]
    return total["dram_bytes"], (high - low) / 2 / total["dram_bytes"]


def measure(program: Path, rounds: int) -> None:
    baseline, result = program.with_name("baseline.json"), program.with_name("result.json")
    gated: list[str | Path] = [RLPROF, *OPTIONS, "--baseline", baseline]
    statuses = {variant: collections.Counter[int]() for variant in VARIANTS}
    changes: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    widths, slowdowns = [], []
    for number in range(rounds):
        if number % ROUNDS_PER_BASELINE == 0:
            subprocess.run([*gated, "--update-baseline", program, "same", "1"], check=True)
        for variant in VARIANTS:
            status, seconds = timed([*gated, "--json", result, program, variant, "1"])
            statuses[variant][status] += 1
            dram_bytes, width = traffic(result)
            changes[variant].append(dram_bytes / traffic(baseline)[0] - 1)
            widths.append(width)
            if variant == "same":
                slowdowns.append(seconds / timed([program, variant, "1"])[1])
    for variant, (title, right) in VARIANTS.items():
        print(f"{title:18} right {statuses[variant][right]} of {rounds}; exit statuses {dict(statuses[variant])}; "
              f"traffic {min(changes[variant]):+.1%} to {max(changes[variant]):+.1%}")
    print(f"range of traffic: up to +-{max(widths):.1%}; wall time {statistics.median(slowdowns):.1f}x native")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "gated"
        subprocess.run([os.environ.get("CC", "cc"), "-O3", "-g", HERE / "workloads/gated.c", "-o", program], check=True)
        neighbour = subprocess.Popen([program, "same", "1000000"])
        try:
            measure(program, int(sys.argv[1]) if len(sys.argv) > 1 else 50)
        finally:
            neighbour.kill()
            neighbour.wait()


if __name__ == "__main__":
    main()
