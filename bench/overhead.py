#!/usr/bin/env python3
"""Prints the translator's overhead in time and memory for each kind of work, beside the aim for it.

Times are medians of runs paired with native ones. Name kinds as arguments to run only those: loops, long, calls,
large, stretch, memory. $TORCH_PYTHON names a Python that has PyTorch, if this one does not.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from instrument import ENVIRONMENT, LEAST_SECONDS, PAIRS, RLPROF, Workload, build_workloads, profile, run

LONG_WORKLOADS, LONG_SECONDS = ("jacobi", "n-body"), 20
STRETCH_RUN_SECONDS = 60
SYSTEM_PYTHON = "/usr/bin/python3"
TORCH_PYTHON = os.environ.get("TORCH_PYTHON", sys.executable)
REGEX = '#include <regex>\nint main(int, char **argv) { return std::regex_match(argv[0], std::regex("a+")); }\n'
JAVA = """import java.util.stream.*;
public class Words {
    public static void main(String[] arguments) {
        System.out.println(IntStream.range(0, 100000).mapToObj(i -> "w" + i % 977).distinct().count());
    }
}
"""
POOL_PROCESSES = 64
POOL = f"""import multiprocessing, time
def work(count):
    time.sleep(1)
    return sum(i * i % 7 for i in range(count))
with multiprocessing.get_context("fork").Pool({POOL_PROCESSES}) as pool:
    pool.map(work, [20000] * {2 * POOL_PROCESSES}, chunksize=1)
"""


def print_row(work: str, measured: str, aim: str) -> None:
    print(f"| {work} | {measured} | {aim} |", flush=True)


def compare(command: list[str], scratch: Path, *options: str, pairs: int = PAIRS) -> tuple[float, float]:
    """The whole command's wall time and the estimated time, each over the native time."""
    overheads, estimates = [], []
    for _ in range(pairs):
        native = run(command).seconds
        done, result = profile(command, scratch, *options)
        overheads.append(done.seconds / native)
        estimates.append(result["total"]["seconds"] / native)
    return statistics.median(overheads), statistics.median(estimates)


def lasting(workload: Workload, seconds: float) -> list[str]:
    return workload.at(max(1, seconds / run(workload.at(1)).seconds))


def mean_overhead(workloads: list[Workload], seconds: float, scratch: Path) -> str:
    return f"{statistics.geometric_mean(compare(lasting(one, seconds), scratch)[0] for one in workloads):.2f}x"


def works(command: list[str]) -> bool:
    try:
        run(command)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def large_programs(scratch: Path) -> dict[str, list[str]]:
    (scratch / "regex.cpp").write_text(REGEX)
    (scratch / "Words.java").write_text(JAVA)
    return {"g++": ["g++", "-O1", "-c", str(scratch / "regex.cpp"), "-o", os.devnull],
            "Java": ["java", str(scratch / "Words.java")],
            "importing SciPy": [SYSTEM_PYTHON, "-c", "import scipy.optimize, scipy.signal, scipy.stats"]}


def print_code_heavy(name: str, command: list[str], scratch: Path) -> list[float]:
    """Returns the overhead, or nothing for a program that is not installed."""
    if not works(command):
        print_row(f"Much code: {name}", "not installed", "")
        return []
    overhead, estimate = compare(command, scratch)
    print_row(f"Much code: {name}", f"{overhead:.1f}x", "")
    print_row("Its estimated time", f"{estimate - 1:+.0%}", "within 25%")
    return [overhead]


def print_large(scratch: Path) -> None:
    overheads = [overhead for name, command in large_programs(scratch).items()
                 for overhead in print_code_heavy(name, command, scratch)]
    if overheads:
        print_row("Much code: the mean of those", f"{statistics.geometric_mean(overheads):.1f}x", "2x")
    print_code_heavy("`import torch`", [TORCH_PYTHON, "-c", "import torch"], scratch)


def read_proc(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def family_of(pid: int) -> list[int]:
    lists = [read_proc(str(path)) for path in Path("/proc").glob(f"{pid}/task/*/children")]
    return [pid, *(member for child in " ".join(lists).split() for member in family_of(int(child)))]


def session_bytes(pid: int) -> int:
    """What rlprof's sparse session file holds, whether or not any process has it mapped."""
    try:
        return sum(path.stat().st_blocks * 512 for path in Path(f"/proc/{pid}/fd").iterdir()
                   if os.readlink(path).startswith("/memfd:rlprof "))
    except OSError:
        return 0


def peak_mebibytes(command: list[str]) -> float:
    """Of anonymous memory, with each page counted once, and of the session file."""
    process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        lines = [line.split() for pid in family_of(process.pid) for line in read_proc(f"/proc/{pid}/smaps_rollup").splitlines()]
        peak = max(peak, sum(int(words[1]) << 10 for words in lines if words[0] == "Pss_Anon:") + session_bytes(process.pid))
        time.sleep(0.05)
    return peak / 2 ** 20


def print_memory(scratch: Path) -> None:
    for name, command, processes in (("g++", large_programs(scratch)["g++"], 0),
                                     (f"a forked Python pool of {POOL_PROCESSES}", [sys.executable, "-c", POOL], POOL_PROCESSES)):
        native = peak_mebibytes(command)
        extra = peak_mebibytes([RLPROF, "--backend", "instrument", "--quiet", *command]) - native
        aim = 64 + 0.02 * native + 2 * processes if processes else 100
        print_row(f"Extra memory, {name}", f"{extra:.0f} MiB", f"{aim:.0f} MiB")


def print_stretch(workload: Workload, scratch: Path) -> None:
    overhead = compare(lasting(workload, STRETCH_RUN_SECONDS), scratch, "--delay", "5", "--duration", "2", pairs=1)[0]
    print_row(f"`--delay 5 --duration 2` on a run of {STRETCH_RUN_SECONDS} s", f"{overhead:.3f}x", "1.01x")


def main() -> None:
    chosen = sys.argv[1:] or ["loops", "long", "calls", "large", "stretch", "memory"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        profile(["true"], scratch)  # measures the roofs, if they are not saved yet
        workloads = build_workloads(scratch)
        long_ones = [one for one in workloads if one.name in LONG_WORKLOADS]
        print("| Work | Measured | Aim |\n|---|---|---|")
        if "loops" in chosen:
            loops = [one for one in workloads if one.kind == "loops"]
            print_row("Loops, 1 to 3 s", mean_overhead(loops, LEAST_SECONDS, scratch), "1.15x")
        if "long" in chosen:
            print_row(f"Loops, {LONG_SECONDS} s", mean_overhead(long_ones, LONG_SECONDS, scratch), "1.05x")
        if "calls" in chosen:
            calls = [one for one in workloads if one.kind == "calls"]
            print_row("Call-heavy", mean_overhead(calls, LEAST_SECONDS, scratch), "1.3x")
        if "large" in chosen:
            print_large(scratch)
        if "stretch" in chosen:
            print_stretch(long_ones[-1], scratch)
        if "memory" in chosen:
            print_memory(scratch)


if __name__ == "__main__":
    main()
