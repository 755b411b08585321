#!/usr/bin/env python3
"""Prints what each output format adds to reading a result, for few functions and for very many."""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
from made_results import many_functions, save_result  # noqa: E402

RLPROF = os.environ.get("RLPROF", "build/rlprof")
FORMATS = {"text": ["--output", "out.txt", "--text-plot", "always"], "SVG": ["--plot", "out.svg"],
           "HTML": ["--plot", "out.html"], "CSV": ["--csv", "out.csv"], "Markdown": ["--markdown", "out.md"],
           "JSON": ["--json", "out.json"]}


def least_seconds(saved: Path, options: list[str]) -> float:
    times = []
    for _ in range(3):
        start = time.monotonic()
        subprocess.run([os.path.abspath(RLPROF), "report", "--quiet", *options, saved], cwd=saved.parent, check=True)
        times.append(time.monotonic() - start)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for count in 200, 50_000:
            saved = save_result(Path(scratch) / "result.json", many_functions(count))
            reading = least_seconds(saved, [])
            print(f"{count} functions, {saved.stat().st_size / 1e6:.1f} MB: reading alone takes {reading * 1e3:.0f} ms")
            for name, options in FORMATS.items():
                seconds = least_seconds(saved, options)
                print(f"  {name:10} {seconds * 1e3:7.0f} ms {seconds / reading:5.2f}x reading")


if __name__ == "__main__":
    main()
