#!/usr/bin/env python3
"""Adds a fixture for tests/unit/test_recordings.c: record.py NAME DESCRIPTION TOLERANCE PROGRAM [ARGUMENTS...]

The fixture holds one run's recording, and the truth about the program: the median time of native runs, and the DRAM
bytes of a full trace. TOLERANCE is how far off, as a share, the estimated time may be. Run it on a quiet machine.
"""
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RLPROF = [os.environ.get("RLPROF", "build/rlprof"), "--quiet", "--cache", "32K,1M,32M",
          "--machine", str(HERE.parent / "data/machine-format1.json")]
PAIRS = 5
KEY = ("context", "function", "loop")

Json = dict[str, Any]


def seconds_of(argv: list[str], **environment: str) -> float:
    start = time.monotonic()
    subprocess.run(argv, env=dict(os.environ, **environment), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                   check=True)
    return time.monotonic() - start


def has_samples(row: Json) -> bool:
    """The fourth of each version's five figures is its sampled time."""
    return any(row.get("versions", [])[3::5])


def folded(rows: list[Json]) -> list[Json]:
    """Joins the loops and the functions that no sample met, which are most of a recording's size."""
    sampled = {row["function"] for row in rows if has_samples(row)}
    others = max(sampled) + 1
    joined: dict[tuple[int, ...], Json] = {}
    for row in rows:
        key = (row["context"], row["function"] if row["function"] in sampled else others,
               row["loop"] if has_samples(row) else 0)
        sums = joined.setdefault(key, dict(zip(KEY, key)))
        for name in sorted(row.keys() - KEY):
            sums[name] = [a + b for a, b in itertools.zip_longest(sums.get(name, []), row[name], fillvalue=0)]
    return list(joined.values())


def as_text(fixture: Json) -> str:
    text = json.dumps(fixture, separators=(",", ":"))
    text = re.sub(r"\d+\.\d+(e-?\d+)?", lambda number: f"{float(number[0]):.5g}", text)
    return text.replace('{"context"', '\n{"context"').replace('"recording"', '\n"recording"') + "\n"


def main() -> None:
    name, description, tolerance, *command = sys.argv[1:]
    natives, recordings = [], []
    with tempfile.NamedTemporaryFile() as scratch:
        for _ in range(PAIRS):
            natives.append(seconds_of(command))
            seconds_of([*RLPROF, *command], RLPROF_RECORDING=scratch.name)
            recordings.append(json.loads(Path(scratch.name).read_text()))
        seconds_of([*RLPROF, "--json", scratch.name, *command], RLPROF_EVERY_LINE="1")
        dram_bytes = json.loads(Path(scratch.name).read_text())["total"]["dram_bytes"]
    recording = sorted(recordings, key=lambda one: float(one["facts"]["wall_seconds"][0]))[PAIRS // 2]
    recording["rows"] = folded(recording["rows"])
    (HERE / f"{name}.json").write_text(as_text({
        "description": description, "seconds": statistics.median(natives), "tolerance": float(tolerance),
        "dram_bytes": float(dram_bytes), "recording": recording}))


if __name__ == "__main__":
    main()
