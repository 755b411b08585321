"""Compares rlprof's roofs with likwid-bench and OpenBLAS. A true roof is at or above both.

Then shows how well five measurements in a row agree.
"""
import ctypes
import ctypes.util
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

RLPROF = os.environ.get("RLPROF", "build/rlprof")
Machine = dict[str, Any]


def measure() -> Machine:
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run([RLPROF, "machine", "--quiet", "--json", "-"], check=True, stdout=subprocess.PIPE,
                              env=dict(os.environ, XDG_CACHE_HOME=cache))
    return json.loads(done.stdout)


def roof(machine: Machine, **kind: object) -> dict[str, Any]:
    rows = [row for row in machine["compute"] + machine["memory"] if kind.items() <= row.items()]
    return max(rows, key=rate)


def rate(row: dict[str, Any]) -> float:
    return row.get("gflops") or row["gb_per_s"]


def show(name: str, threads: int, ours: float, other: str, theirs: float) -> None:
    print(f"{name:<24}{threads:>7}{ours:>9.1f}  {other:<38}{theirs:>7.1f}{ours / theirs:>7.2f}x", flush=True)


def likwid(kernel: str, size: float, threads: int, unit: str, iterations: float) -> float:
    command = ["likwid-bench", "-t", kernel, "-W", f"N:{size // 1000:.0f}kB:{threads}", "-i", f"{max(iterations, 4):.0f}"]
    text = subprocess.run(command, check=True, text=True, capture_output=True).stdout
    return float(re.findall(unit + r":\s+(\S+)", text)[0]) / 1000


def compare_with_likwid(machine: Machine, threads: int) -> None:
    isa = "avx512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "avx"
    for precision, suffix in (("fp64", ""), ("fp32", "_sp")):
        kernel = f"peakflops{suffix}_{isa}_fma"
        ours = rate(roof(machine, threads=threads, precision=precision, mix="fma"))
        show(f"{precision} fma, GFlop/s", threads, ours, f"likwid-bench {kernel}",
             likwid(kernel, 16000 * threads, threads, "MFlops/s", 300000))

    # likwid-bench leaves out the line that a store fetches, so only accesses without one compare.
    for level, access, kernel in (("l1", "read", "load"), ("l2", "read", "load"), ("l3", "read", "load"),
                                  ("dram", "read", "load"), ("dram", "update", "update"), ("dram", "nontemporal", "copy_mem")):
        if level != "dram" and not machine["caches"][level]:
            continue
        row = roof(machine, threads=threads, level=level, access=access)
        size, seconds = row["working_set"], 0.3
        show(f"{level} {access}, GB/s", threads, rate(row), f"likwid-bench {kernel}_{isa}",
             likwid(f"{kernel}_{isa}", size, threads, "MByte/s", seconds * rate(row) * 1e9 / size))


def dgemm_gflops(blas: ctypes.CDLL, threads: int) -> float:
    size, row_major, not_transposed, one = 2000, 101, 111, ctypes.c_double(1)
    a, b, c = ((ctypes.c_double * size**2).from_buffer_copy(bytes(one) * size**2) for _ in range(3))
    blas.openblas_set_num_threads(threads)
    times = []
    for _ in range(3):
        start = time.monotonic()
        blas.cblas_dgemm(row_major, not_transposed, not_transposed, size, size, size, one, a, size, b, size, one, c, size)
        times.append(time.monotonic() - start)
    return 2 * size**3 / min(times) / 1e9


def show_agreement(machines: list[Machine]) -> None:
    gaps: dict[tuple[int, str], list[float]] = {}
    for table in ("compute", "memory"):
        for rows in zip(*(machine[table] for machine in machines)):
            rates = [rate(row) for row in rows]
            gaps.setdefault((rows[0]["threads"], rows[0].get("level", table)), []).append(1 - min(rates) / max(rates))
    print(f"\nFrom the highest to the lowest of {len(machines)} measurements in a row")
    print(f"{'roofs':<24}{'threads':>7}{'median':>9}{'worst':>9}")
    for (threads, name), values in sorted(gaps.items()):
        print(f"{name:<24}{threads:>7}{statistics.median(values):>9.1%}{max(values):>9.1%}")


def main() -> None:
    start = time.monotonic()
    machine = measure()
    print(f"All roofs of {machine['cpu']}: {len(machine['compute']) + len(machine['memory'])} in {time.monotonic() - start:.1f} s")
    print(f"{'roof':<24}{'threads':>7}{'rlprof':>9}  {'other':<45}{'ratio':>8}")
    has_likwid = shutil.which("likwid-bench") and " fma " in Path("/proc/cpuinfo").read_text()
    openblas = ctypes.util.find_library("openblas")
    for threads in (row["threads"] for row in machine["conditions"]):
        if has_likwid:
            compare_with_likwid(machine, threads)
        if openblas:
            ours = rate(roof(machine, threads=threads, precision="fp64", mix="fma"))
            show("fp64 fma, GFlop/s", threads, ours, "OpenBLAS dgemm", dgemm_gflops(ctypes.CDLL(openblas), threads))
    if not has_likwid:
        print("Skipped likwid-bench: it needs the package likwid, and an x86 CPU with FMA.")
    if not openblas:
        print("Skipped OpenBLAS: it needs the package libopenblas-dev.")
    show_agreement([measure() for _ in range(5)])


if __name__ == "__main__":
    main()
