"""The gate on the modelled cost, and what it says of a slowdown."""
import json
import platform
import unittest

from support import MACHINE, MACHINE_WITH_CORE, load_json, words
from test_gates import BASELINE, HOSTILE, SAMPLE, SavedTest

COST_GATE = "cost <= baseline + 5% + 2 ms"

PROGRAM = r"""
#include <stdlib.h>
double values[512];
__attribute__((noipa)) double smooth(int rounds) {
    double sum = 0;
    while (rounds--) for (int i = 0; i < 512; i++) sum += values[i];
    return sum;
}
__attribute__((noipa)) unsigned wrap(unsigned x, unsigned size) {
    for (int i = 0; i < 10000000; i++) x = WRAP(x * 5 + 1);
    return x;
}
int main(void) { return smooth(10000) + wrap(1, 1024) < 0; }
"""

WORK_AND_WAITS = """#include <poll.h>
int main(void) {
    for (int round = 0; round < 150; round++) {
        for (volatile int i = 0; i < 3000 * round; i++);
        if (poll(0, 0, 1) != 0) return 1;
    }
}
"""
STREAM = r"""
double values[1 << 20];
int main(void) {
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 1 << 20; i++) values[i] += 1;
        __asm__ volatile("" ::: "memory");
    }
}
"""
# The first argument chooses how the main thread passes the time until the other one wakes.
SPINS = r"""
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
atomic_int locked = 1;
static void *unlock(void *unused) { usleep(100000); locked = 0; return unused; }
__attribute__((noipa)) int is_locked(void) { return locked; }
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, 0, unlock, 0);
    switch (argv[1][0]) {
    case 'l': while (locked); break;
    case 'x': while (atomic_exchange(&locked, 1)); break;
    case 'c': while (is_locked()); break;
    case 'w': for (int i = 0; i < 20000000; i++) { is_locked(); is_locked(); is_locked(); }
    }
    return pthread_join(thread, 0);
}
"""


def set_cost(point, seconds, doubt=0.02, faults=0.0):
    point.update(cost=seconds, cost_range=[seconds * (1 - doubt), seconds * (1 + doubt)], fault_cost=faults)


def line(function, number, cost, instructions=1e9, cause="instructions", l2_bytes=1e9, **evidence):
    made = dict(function=function, file="/build/heat.c", line=number, seconds=cost, working_seconds=cost, instructions=instructions,
                core_bytes=8e9, l2_bytes=l2_bytes, causes=[dict(cause=cause, seconds_saved=0.8 * cost, **evidence)],
                model=dict(work_seconds=cost, replayed_seconds=cost, savings={cause: 0.8}))
    set_cost(made, cost)
    return made


LINES = [line("step", 10, 0.4, 3e9), line("step", 20, 0.1), line("norm", 30, 0.5, 2e9)]


class CostTest(SavedTest):
    def costed(self, name, lines=LINES, edit=lambda result: None):
        def add_costs(result):
            cost = sum(entry["cost"] for entry in lines)
            result.update(lines=lines, cost_machine=load_json(MACHINE_WITH_CORE.read_text()))
            result["source"].update(huge_pages="never", isa="x86-64-v3")
            result["total"].update(model=dict(work_seconds=cost, replayed_seconds=cost))
            set_cost(result["total"], cost)
            edit(result)
        return self.edited(add_costs, name)

    def record(self, status, text, result, *options):
        return self.expect(status, text, "check", "--baseline", "base", "--update-baseline", *options, result)

    def check(self, status, text, result, *options):
        return self.expect(status, text, "check", "--baseline", "base", *options, result)

    def with_total(self, seconds, **options):
        return self.costed("new", edit=lambda r: set_cost(r["total"], seconds, **options))


class SavedCosts(CostTest):
    def setUp(self):
        super().setUp()
        self.record(0, "is saved", self.costed("old"))

    def test_the_default_gate_holds_the_cost_and_nothing_else(self):
        for status, seconds in ((0, 1), (0, 1.04), (4, 1.06), (3, 1.1)):
            self.assertNotIn("Next: to keep", self.check(status, COST_GATE, self.with_total(seconds)).stdout)
        self.check(0, "1 passed", self.costed("new", edit=lambda r: r["total"].update(flops=1e12, flops_range=[1e12, 1e12])))
        self.check(0, "1 passed", self.costed("new", edit=lambda r: (r.update(cpu="Other"), r["machine"].update(cpu="Other"))))

    def test_a_gain_of_a_tenth_suggests_a_new_baseline(self):
        self.check(0, "record the baseline again", self.with_total(0.89))
        self.assertNotIn("again", self.check(0, "1 passed", self.with_total(0.93)).stdout)

    def test_without_a_like_cost_the_defaults_fall_back_and_a_named_gate_is_refused(self):
        for edit, text in ((lambda r: r["cost_machine"]["core"].update(ghz=2), "figures of different baselines"),
                           (lambda r: r["cost_machine"]["memory"][0].update(gb_per_s=1), "figures of different baselines"),
                           (lambda r: r.pop("cost_machine"), "run has no cost"),
                           (lambda r: r.update(job=dict(size=2)), "merged job")):
            with self.subTest(text):
                new = self.costed("new", edit=edit)
                self.assertIn("2 passed", self.check(0, "Only flops and DRAM bytes are held", new).stdout)
                self.check(0, "Only flops and DRAM bytes are held", new, "--quiet")
                self.check(125, text, new, "--gate", "cost <= 2 * baseline")
                self.expect(0, "Costs are not compared", "diff", "base", new)

    def test_ranks_that_poll_are_held_to_counts(self):
        def launched(result, daemon_seconds):
            result["functions"][0].update(module="/usr/lib/libmpi.so.40")
            result.update(threads=[dict(process=7, id=7, flops=0, busy_seconds=1), dict(process=8, id=8, flops=0, busy_seconds=daemon_seconds)])
        self.check(0, COST_GATE, self.costed("new", edit=lambda r: launched(r, 0.02)))
        for edit in (lambda r: launched(r, 0.9), lambda r: r.update(rank=1, job=dict(size=2))):
            self.check(0, "polling for messages", self.costed("new", edit=edit))
            self.expect(0, "polling for messages", "check", "--baseline", "ranks", "--update-baseline", "new")

    def test_an_old_baseline_is_held_to_its_counts(self):
        new = self.costed("new", edit=lambda r: r["source"].pop("isa"))
        self.assertIn("2 passed", self.expect(0, "record the baseline from a run", "check", "--baseline", BASELINE, new).stdout)
        self.expect(125, "old run has no cost", "check", "--baseline", BASELINE, "--gate", COST_GATE, new)

    def test_page_faults_count_only_under_one_setting_for_huge_pages(self):
        def edit(result, setting):
            set_cost(result["total"], 1.3, faults=0.3)
            result["source"].update(huge_pages=setting)
        self.check(3, "+30.0%", self.costed("new", edit=lambda r: edit(r, "never")))
        self.check(0, "same; without page faults", self.costed("new", edit=lambda r: edit(r, "always")))
        self.record(0, "is saved", "new")
        self.check(0, "same; without page faults", "old")

    def test_a_loose_figure_is_not_recorded(self):
        loose, recorded = self.with_total(1, doubt=0.08), (self.dir / "base").read_text()
        self.record(125, "too wide for a margin of 52.0 ms; give the program more work", loose, "--gate", COST_GATE)
        self.record(125, "--exact", loose, "--gate", "dram_bytes <= baseline + 1%")
        self.assertEqual((self.dir / "base").read_text(), recorded)
        self.record(0, "hold only flops and DRAM bytes: the range of cost", loose)
        self.assertNotIn("cost", (self.dir / "base").read_text())
        self.check(0, "2 passed", loose)
        self.record(0, "is saved", loose, "--gate", "cost <= baseline + 10%")
        self.check(0, "1 passed", loose, "--gate", "cost <= baseline + 10%")

    def test_a_baseline_reads_well_in_a_diff(self):
        text = (self.dir / "base").read_text()
        self.assertLess(max(map(len, text.splitlines())), 200)
        self.assertNotIn("/build", text)


class Slowdowns(CostTest):
    def found(self, lines, old="base"):
        self.record(0, "is saved", self.costed("old"))
        done = self.rlprof("diff", "--json", "-", old, self.costed("new", lines))
        return [f"{entry['place']}: {entry['finding']}" for entry in load_json(done.stdout)["slowdowns"]]

    def test_the_line_is_found_after_moves_and_renames(self):
        for step, norm in (("step", "norm"), ("advance", "length")):
            strided = line(step, 10, 0.26, cause="partial_lines", l2_bytes=3.5e9, level="l2", stride=16000, used_bytes=8)
            self.assertEqual(self.found([strided, line(step, 20, 0.4, 3e9), line(norm, 77, 0.5, 2e9)]),
                             ["heat.c:10: 2.6x the cost (+0.160 s); L2 traffic 3.5x; it uses 8 bytes of each cache line that it gets "
                              "from L2, with a stride of 16000 bytes"])

    def test_a_line_whose_cost_fell_is_not_blamed_for_its_neighbours(self):
        self.assertRegex(self.found([line("step", 10, 0.3, 3e9), line("step", 20, 0.45, 6e9), LINES[2]])[0], "^heat.c:20: 1.5x the cost")

    def test_a_line_that_is_now_too_small_to_list_is_not_taken_for_the_new_code(self):
        self.record(0, "is saved", self.costed("small", [*LINES, line("log", 40, 0.012, 1e7)]))
        (self.dir / "base").rename(self.dir / "with-small")
        self.assertRegex(self.found([*LINES, line("log", 40, 0.012, 1e7), line("copy", 5, 2, 9e9)], "with-small")[0], "^heat.c:5: 2.00 s of new cost")

    def test_traffic_is_quoted_where_no_single_cause_grew(self):
        slower = line("norm", 30, 0.7, 2e9, l2_bytes=6e9)
        slower["model"]["savings"]["instructions"] = 0.8 * 0.5 / 0.7
        self.assertEqual(self.found([*LINES[:2], slower]), ["heat.c:30: 40% more cost (+0.200 s); L2 traffic 6x"])

    def test_a_stride_is_named_before_the_misses_that_it_causes(self):
        slower = line("norm", 30, 1, 2e9, cause="partial_lines", level="l2", stride=4800, used_bytes=8)
        slower["model"]["savings"].update(latency=0.9)
        self.assertIn("stride of 4800 bytes", self.found([*LINES[:2], slower])[0])

    def test_new_work_has_no_ratio(self):
        self.assertEqual(self.found([*LINES, line("main", 5, 0.2, cause="system_calls")]),
                         ["heat.c:5: 0.200 s of new cost; it spends time in system calls"])

    def test_work_that_only_moves_is_no_slowdown(self):
        self.assertEqual(self.found([line("step", 10, 0.1), line("other", 3, 0.9, 7e9)]), [])

    def test_a_cause_that_did_not_grow_is_not_named(self):
        slower = line("norm", 30, 0.7, 2e9)
        slower["model"]["savings"]["instructions"] = 0.8 * 0.5 / 0.7
        self.assertEqual(self.found([*LINES[:2], slower]), ["heat.c:30: 40% more cost (+0.200 s)"])

    def test_plain_results_of_one_machine_are_compared_by_their_modelled_time(self):
        slower = [*LINES[:2], line("norm", 30, 1, 4e9)]
        old, new = (self.costed(name, lines, lambda r: r.pop("cost_machine")) for name, lines in (("old", LINES), ("new", slower)))
        self.expect(0, "to new Slower heat.c:30: 2x the modelled time (+0.500 s); instructions 2x", "diff", old, new)
        other = self.costed("new", slower, lambda r: (r.pop("cost_machine"), r["machine"].update(cpu="Other")))
        self.assertNotIn("Slower", self.rlprof("diff", old, other).stdout)
        self.assertNotIn("Slower", self.rlprof("diff", old, SAMPLE).stdout)

    def test_every_output_of_a_failure_names_the_line_as_text(self):
        self.found(LINES)
        new = self.costed("new", [*LINES[:2], line("norm", 30, 1, 4e9) | dict(kernel=HOSTILE)])
        done = self.check(3, "heat.c:30: 2x the cost", new, "--quiet", "--markdown", "md", "--junit", "junit")
        self.assertNotIn("\x1b", done.stderr)
        self.assertRegex((self.dir / "md").read_text(), r"^### What got slower\n\n- `.*heat.c:30.*: ``.*@all.*``\n\n### Changes")
        self.assertIn("heat.c:30", (self.dir / "junit").read_text())


@unittest.skipUnless(platform.machine() == "x86_64", "instrumentation needs x86-64")
class LiveCosts(SavedTest):
    def test_a_slower_line_fails_on_any_machine(self):
        fast = self.build(PROGRAM, "-g", "-DWRAP(x)=(x) & (size - 1)", name="fast")
        slow = self.build("\n\n" + PROGRAM, "-g", "-DWRAP(x)=(x) % size", "-Dwrap=fold", name="slow")
        self.expect(0, "is saved", "--machine", MACHINE_WITH_CORE, "--baseline", "base", "--update-baseline", fast)
        recorded = load_json((self.dir / "base").read_text())
        other = load_json(MACHINE_WITH_CORE.read_text())
        other["core"]["ghz"] /= 2
        (self.dir / "other").write_text(json.dumps(other))
        self.expect(0, COST_GATE, "--machine", MACHINE, "--baseline", "base", fast)
        done = self.expect(3, COST_GATE, "--machine", "other", "--baseline", "base", "--markdown", "md", slow)
        self.assertRegex(words(done.stderr), r"slow.c:12: [\d.]+x the cost .*integer divisions")
        self.assertTrue((self.dir / "md").read_text().startswith("### What got slower"))
        self.expect(0, "is saved", "--machine", "other", "--baseline", "base", "--update-baseline", fast)
        self.assertEqual(load_json((self.dir / "base").read_text())["cost_machine"], recorded["cost_machine"])

    def test_bytes_cost_what_the_baselines_bandwidth_says(self):
        program = self.build(STREAM, "-O3")
        slow = load_json(MACHINE_WITH_CORE.read_text())
        for roof in slow["memory"]:
            roof["gb_per_s"] = 2 if roof["level"] == "dram" else roof["gb_per_s"]
        (self.dir / "slow").write_text(json.dumps(slow))
        self.expect(0, "1 passed", "--machine", "slow", "--cache", "32K,256K,1M", "--gate", "cost > 0", "--json", "run", program)
        total = load_json((self.dir / "run").read_text())["total"]
        self.assertGreater(total["cost"], 0.8 * total["dram_bytes"] / 2e9)

    def test_a_loop_that_changes_nothing_is_a_wait_and_one_that_counts_is_work(self):
        program = self.build(SPINS, "-pthread")
        for how in ("load", "xchg", "call"):
            self.expect(0, "2 passed", "--machine", MACHINE_WITH_CORE, "--gate", "cost < 5 ms", "--gate", "instructions < 5 MInstr", program, how)
        self.expect(0, "2 passed", "--machine", MACHINE_WITH_CORE, "--gate", "cost > 30 ms", "--gate", "instructions > 200 M", program, "work")

    def test_the_denser_ticks_of_a_run_with_a_cost_interrupt_no_wait(self):
        self.expect(0, "1 passed", "--machine", MACHINE_WITH_CORE, "--gate", "cost > 0", self.build(WORK_AND_WAITS))

    def test_a_gate_that_can_have_no_cost_is_refused_before_the_program_starts(self):
        self.expect(125, 'no "core"', "--machine", MACHINE, "--gate", "cost < 1 s", "touch", "ran")
        self.expect(0, 'has no "core"', "--machine", MACHINE, "--baseline", "base", "--update-baseline", "true")
        self.expect(125, "old run has no cost", "--machine", MACHINE, "--baseline", "base", "--gate", COST_GATE, "touch", "ran")
        self.assertFalse((self.dir / "ran").exists())
