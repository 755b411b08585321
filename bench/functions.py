#!/usr/bin/env python3
"""Prints how profiling, saving and reporting scale with the number of functions that a program runs."""
import os
import subprocess
import tempfile
from pathlib import Path

from wrapping import RLPROF, median_seconds, show


def build(directory: Path, count: int) -> str:
    """In assembly, since a compiler would take minutes."""
    def function(name: str, body: str) -> str:
        return f".globl {name}\n.type {name}, @function\n{name}:\n{body}ret\n.size {name}, . - {name}\n"

    loop = "mov $2000, %ecx\n1: addsd %xmm1, %xmm0\ndec %ecx\njnz 1b\n"
    calls = "".join(f"call f{i}\n" for i in range(count))
    text = "".join(function(f"f{i}", loop) for i in range(count)) + function("main", calls + "xor %eax, %eax\n")
    program = directory / f"functions{count}"
    subprocess.run([os.environ.get("CC", "cc"), "-Wa,--noexecstack", "-x", "assembler", "-", "-o", program],
                   input=text.encode(), check=True)
    return str(program)


def main() -> None:
    if os.uname().machine != "x86_64":
        print("skipped: functions come from instrumentation, which needs x86-64")
        return
    with tempfile.TemporaryDirectory() as scratch:
        result = f"{scratch}/result.json"
        for count in (500, 50_000):
            program = build(Path(scratch), count)
            profile = [RLPROF, "--backend", "instrument"]
            subprocess.run([*profile, "--quiet", "--json", result, program], check=True)
            native = median_seconds([program], 3)
            show(f"rlprof, {count} functions", median_seconds([*profile, program], 1), "the program", native)
            show("  with --json", median_seconds([*profile, "--json", result, program], 1), "the program", native)
            show("  rlprof report", median_seconds([RLPROF, "report", result], 1), "Python's json.load",
                 median_seconds(["python3", "-c", f"import json; json.load(open({result!r}))"], 1))


if __name__ == "__main__":
    main()
