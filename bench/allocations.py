#!/usr/bin/env python3
"""Prints the overhead on programs that do little but allocate, all of which rlprof follows for their arrays."""
import os
import subprocess
import tempfile
from pathlib import Path

from wrapping import RLPROF, median_seconds, show


def main() -> None:
    if os.uname().machine != "x86_64":
        print("skipped: arrays come from instrumentation, which needs x86-64")
        return
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/allocations"
        source = Path(__file__).parent / "workloads/allocations.c"
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-g", source, "-o", program], check=True)
        profile = [RLPROF, "--backend", "instrument"]
        subprocess.run([*profile, "--quiet", "true"], check=True)
        for pattern in ("small-churn", "large-churn", "list", "rows"):
            show(f"rlprof, {pattern}", median_seconds([*profile, program, pattern], 3),
                 "the program", median_seconds([program, pattern], 3))


if __name__ == "__main__":
    main()
