"""Results with functions of chosen names and speeds, placed under the fixed machine's roofs by rlprof itself."""
import json
import random
import re
import subprocess

from support import MACHINE, RLPROF, ROOT

# Each must come out of every format as the same text. JSON cannot hold invalid UTF-8; a command line can.
AWKWARD_NAMES = ["<script>alert(1)</script>", "a&amp;b & c", "\"q\" 'r'", "=1+2", "\x1b[31mred\x07", "x|y`z``",
                 "]]>--></svg>", "line\nbreak", "caf\u00e9\u6f22\uffff", "@a,b;c"]
WIDTHS, OPERATIONS = ["scalar", "128", "256", "512", "tile"], ["add", "mul", "fma", "div"]


def shown(name):
    """As rlprof writes a name: control characters become \\xNN."""
    return "".join(f"\\x{ord(c):02x}" if ord(c) < 0x20 else c for c in name)


def part(name, seconds, gflops, intensity, width="256", operation="fma", **more):
    flops = round(gflops * seconds * 1e9)
    moved = round(flops / intensity if flops else seconds * 12e9)
    made = dict(name=name, module="/opt/solver", file="src/solver.c", line=10, seconds=seconds,
                working_seconds=seconds, seconds_range=[seconds * 0.93, seconds * 1.07], flops=flops, flops_range=[flops, flops],
                flops_by_precision=dict(fp64=flops, fp32=0, fp16=0, bf16=0, fp80=0), nontemporal_bytes=0,
                flops_by_width=dict(fp64=dict.fromkeys(WIDTHS, 0) | {width: flops}),
                flops_by_operation=dict(fp64={width: dict.fromkeys(OPERATIONS, 0) | {operation: flops}}),
                dram_bytes=moved, dram_bytes_range=[moved * 0.85, moved * 1.15 + 4096])
    for level, times in dict(dram=1, l3=1.2, l2=2, core=4).items():
        made[f"{level}_read_bytes"], made[f"{level}_write_bytes"] = moved * times * 0.75, moved * times * 0.25
        made[f"{level}_bytes"] = moved * times
    return made | more


def add(total, value):
    if isinstance(value, dict):
        total = total or {}
        return total | {key: add(total.get(key), inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [add(a, b) for a, b in zip(total or [0, 0], value)]
    return (total or 0) + value


def save_result(path, functions, command=("./solver", "input.dat"), regions=()):
    total = None
    for function in functions:
        total = add(total, {key: value for key, value in function.items()
                            if key.endswith(("seconds", "bytes", "range")) or key.startswith("flops")})
    sample = json.loads((ROOT / "tests/data/result-format1.json").read_text())
    result = sample | dict(command=command, total=total, functions=functions, regions=list(regions), notes=[],
                           user_seconds=total["seconds"], system_seconds=0, idle_seconds=0)
    placed = subprocess.run([RLPROF, "report", "--quiet", "--machine", MACHINE, "--json", "-", "-"],
                            input=json.dumps(result).encode(), stdout=subprocess.PIPE, check=True).stdout
    path.write_text(re.sub(r'("other_machine": ?)true', r"\1false", placed.decode()))
    return path


def five_functions():
    loops = [part(None, 1.5, 2.9, 0.11, line=41), part("axpy", 0.5, 2.9, 0.11, file="src/blas.h", line=7)]
    return [part("Grid::sweep(double const*, double*) const", 2.1, 2.9, 0.11, loops=loops),
            part("dgemm_kernel", 1.2, 44, 18), part("spmv", 0.6, 1.1, 0.16, "scalar"),
            part("equation_of_state", 0.35, 2.4, 3.1, "scalar", "mul"), part("norm", 0.1, 5.5, 0.25)]


def many_functions(count, seed=1):
    rng = random.Random(seed)
    functions = []
    for i in range(count):
        intensity = 10 ** rng.gauss(-0.4, 0.75)
        gflops = min(30 * intensity, 48) * 10 ** -min(abs(rng.gauss(0.1, 0.5)) + 0.03, 2)
        functions.append(part(f"physics::Model<double>::kernel_{i}(int)", 2 / (i + 1) ** 1.1, gflops, intensity))
    return functions


def checksum(path):
    """Of a source file, as a result holds it: 64-bit FNV-1a."""
    value = 0xcbf29ce484222325
    for byte in path.read_bytes():
        value = (value ^ byte) * 0x100000001b3 % 2 ** 64
    return f"{value:016x}"
