#!/usr/bin/env python3
"""Prints what rlprof's own work costs: wrapping a trivial program, reading a result, and replaying a pipe."""
import os
import statistics
import subprocess
import tempfile
import time

RLPROF = os.environ.get("RLPROF", "build/rlprof")
PIPED_BYTES = 100_000_000


def median_seconds(argv: list[str], repeats: int, piped: bytes = b"") -> float:
    times = []
    for _ in range(repeats):
        start = time.monotonic()
        subprocess.run(argv, input=piped, capture_output=True, check=True)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def show(what: str, seconds: float, reference: str, reference_seconds: float) -> None:
    print(f"{what:36} {seconds * 1e3:7.1f} ms {seconds / reference_seconds:6.1f}x {reference}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        result = f"{scratch}/result.json"
        subprocess.run([RLPROF, "--quiet", "--json", result, "true"], check=True)
        bare = median_seconds(["true"], 21)
        show("rlprof true", median_seconds([RLPROF, "true"], 21), "true", bare)
        show("rlprof report", median_seconds([RLPROF, "report", result], 21), "true", bare)
    piped = bytes(PIPED_BYTES)
    show("rlprof --repeat 3 wc, 100 MB piped", median_seconds([RLPROF, "--repeat", "3", "wc", "-c"], 3, piped),
         "three runs of wc", 3 * median_seconds(["wc", "-c"], 3, piped))


if __name__ == "__main__":
    main()
