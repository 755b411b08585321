#!/usr/bin/env python3
"""Prints the time and memory that merging a job's rank files takes, beside the time to read them with cat.

The ranks are copies of one real result: that of the command given as arguments, or of a short Python program.
"""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RLPROF = os.environ.get("RLPROF", "build/rlprof")
RANKS_PER_NODE = 64
DEFAULT_COMMAND = [sys.executable, "-c", "import json, math; json.dumps([math.sin(i) for i in range(300000)])"]


def write_ranks(result: dict, ranks: int, directory: Path) -> list[str]:
    text = json.dumps({**result, "rank": "@rank", "host": "@host", "job": {"id": "bench", "size": ranks}}, separators=(",", ":"))
    paths = [directory / f"out.{rank}.json" for rank in range(ranks)]
    for rank, path in enumerate(paths):
        path.write_text(text.replace('"@rank"', str(rank)).replace("@host", f"node{rank // RANKS_PER_NODE}"))
    return [str(path) for path in paths]


def seconds_and_mebibytes(argv: list[str]) -> tuple[float, float]:
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(argv, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"{argv[0]} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(scratch, "sample.json")
        subprocess.run([RLPROF, "--quiet", "--json", sample, *(sys.argv[1:] or DEFAULT_COMMAND)],
                       env={**os.environ, "PMI_RANK": "0", "PMI_SIZE": "2"}, stdout=subprocess.DEVNULL, check=True)
        result = json.loads(sample.read_text())
        loops = sum(len(function["loops"]) for function in result["functions"])
        print(f"each rank: {len(result['functions'])} functions, {loops} loops, {sample.stat().st_size / 1e3:.0f} kB")
        for ranks in (256, 4096):
            paths = write_ranks(result, ranks, Path(scratch))
            reading, _ = seconds_and_mebibytes(["cat", *paths])
            merging, memory = seconds_and_mebibytes([RLPROF, "report", "--json", f"{scratch}/job.json", *paths])
            print(f"{ranks:5} ranks {merging:6.2f} s {merging / reading:6.1f}x cat {memory:6.0f} MiB")


if __name__ == "__main__":
    main()
