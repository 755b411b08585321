#!/usr/bin/env python3
"""What the PMU backend adds to a program. Software events stand in for hardware ones, so this runs anywhere."""
import json
import statistics
import sys
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
from pmu_hardware import DEVICES  # noqa: E402
from test_pmu_kernel import SoftwareEvents  # noqa: E402

# Linux switches its perf hooks off a second after their last use, and the next user waits for them.
HOOKS_OFF_SECONDS = 1.2


def seconds(fixture: SoftwareEvents, command: list[str], pause: float) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    fixture.execute(*command, timeout=None).check_returncode()
    return time.perf_counter() - start


def compare(fixture: SoftwareEvents, label: str, command: list[str], pairs: int, pause: float = 0) -> None:
    counted = ["./rlprof", *fixture.OPTIONS, *command]
    times = [(seconds(fixture, command, 0), seconds(fixture, counted, pause)) for _ in range(pairs)]
    alone, under = (statistics.median(column) for column in zip(*times))
    print(f"{label:<40} {alone * 1e3:7.1f} ms alone, {(under - alone) * 1e3:+6.1f} ms, {under / alone:6.3f}x")


def load_libpfm_too(fixture: SoftwareEvents) -> None:
    """Real tables need it. The kernel refuses the set that is put first, which leaves the software one."""
    [path] = (fixture.dir / "events").glob("*.json")
    table = json.loads(path.read_text())
    core = table["cores"]["software"]
    core["flops"] = ["fp-arith-512", core["flops"]]
    path.write_text(json.dumps(table))


def sample_a_timer(fixture: SoftwareEvents) -> None:
    """A triad takes no page faults, so the task's clock stands in for an event that keeps overflowing."""
    [path] = (fixture.dir / "events").glob("*.json")
    table = json.loads(path.read_text())
    table["sets"]["page-faults"]["events"][0].update(config="0x1", weight=1)
    table["sets"]["minor-faults"]["events"][0].update(config="0x1", weight=1)
    path.write_text(json.dumps(table))


def main() -> None:
    fixture = SoftwareEvents()
    fixture.setUp()
    try:
        sample_a_timer(fixture)
        has_uncore = Path(f"{DEVICES}/msr").exists()
        if has_uncore:
            fixture.add_uncore()
        has_uncore = not fixture.pass_the_self_test()["uncore"]["errno"] and has_uncore
        (fixture.dir / f"root{DEVICES}/msr/type").unlink(missing_ok=True)
        fixture.pass_the_self_test()  # the plan is another without the uncore
        load_libpfm_too(fixture)
        triad = fixture.build(Path(__file__).resolve().parents[1] / "tests/pmu/triad.c", name="triad")
        compare(fixture, "PMU, core events: true", ["true"], 21)
        compare(fixture, "PMU, core events: true, after a pause", ["true"], 9, HOOKS_OFF_SECONDS)
        compare(fixture, "PMU, core events: a long triad", [str(triad), "1000", "8000000"], 5)
        if has_uncore:
            fixture.add_uncore()
            compare(fixture, "PMU, uncore: true", ["true"], 21)
            compare(fixture, "PMU, uncore: true, after a pause", ["true"], 9, HOOKS_OFF_SECONDS)
    except unittest.SkipTest as reason:
        print(f"PMU: skipped, {reason}")
    finally:
        fixture.doCleanups()


if __name__ == "__main__":
    main()
