"""--repeat and --exact."""
import os

from support import MACHINE, RlprofTest

CACHE = ("--cache", "32K,1M,32M")

# Does 2 flops a step: a million steps, or with an argument a million more on each run.
STEPPER = r"""
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    FILE *log = fopen("log", "a");
    fputc('x', log);
#ifdef NAPS_IN_MS
    usleep(1000 * (int[]){NAPS_IN_MS}[ftell(log) - 1]);
#endif
    volatile double x = 1;
    for (long step = 1000000 * (argc > 1 ? ftell(log) : 1); step > 0; step--)
        x = x * 0.5 + 1;
    return fclose(log);
}
"""


class Series(RlprofTest):
    def runs_made(self):
        return (self.dir / "log").stat().st_size

    def test_repeat_gives_a_median_and_its_range(self):
        done, result = self.profile(*CACHE, "--repeat", 4, self.build(STEPPER))
        total = result["total"]
        self.assertEqual((self.runs_made(), result["source"]["runs"]), (4, 4))
        self.assertAlmostEqual(total["flops"], 2e6, delta=1000)
        self.assertTrue(total["seconds_range"][0] < total["seconds"] < total["seconds_range"][1])
        self.assertIn("median of 4", done.stderr)

    def test_exact_takes_its_time_from_untouched_runs(self):
        # The second, third and fourth runs are untouched. They sleep longer than the first, though not so much longer that
        # a busy machine could make the runs disagree.
        naps = "-DNAPS_IN_MS=600,800,800,800,0"
        _, result = self.profile("--exact", self.build(STEPPER, naps))
        self.assertEqual(self.runs_made(), 5)
        self.assertAlmostEqual(result["total"]["flops"], 2e6, delta=1000)
        self.assertTrue(result["source"]["exact"], result["notes"])
        self.assertGreaterEqual(result["total"]["seconds"], 0.8)

    def test_work_that_differs_is_noticed(self):
        program = self.build(STEPPER)
        _, result = self.profile("--exact", program, "grow")
        self.assertFalse(result["source"]["exact"])
        self.assertAlmostEqual(result["total"]["flops"], 2e6, delta=1000)
        self.assertIn("differs", result["notes"][-1])
        _, result = self.profile(*CACHE, "--repeat", 2, program, "grow")
        self.assertEqual(result["source"]["runs"], 1)
        self.assertIn("different amounts of work", result["notes"][-1])

    def test_a_failed_run_is_the_last(self):
        done, result = self.profile("--repeat", 5, "sh", "-c", 'printf x >> log; read x < log; [ "$x" != xxx ]')
        self.assertEqual((done.returncode, result["exit_status"], self.runs_made()), (1, 1, 3))
        self.assertIn("Run 3 of 5 failed", result["notes"][-1])

    def test_a_pipe_is_replayed(self):
        done, _ = self.profile("--exact", "wc", "-c", input="x" * 1000000)
        self.assertEqual(done.stdout.split(), ["1000000"] * 5)

    def test_a_pipe_that_never_ends_holds_nothing_up(self):
        reader, writer = os.pipe()
        os.write(writer, b"one\n")
        done, _ = self.profile("--repeat", 2, "head", "-n1", stdin=reader)
        os.close(reader)
        os.close(writer)
        self.assertEqual(done.stdout, "one\none\n")

    def test_a_pipe_that_cannot_be_recorded_is_refused(self):
        self.env["TMPDIR"] = "absent"
        done = self.rlprof("--machine", MACHINE, "--repeat", 2, "cat", input="x")
        self.assertEqual((done.returncode, done.stdout), (125, ""))
        self.assertIn("standard input", done.stderr)

    def test_a_pipe_among_the_arguments_is_refused(self):
        reader, writer = os.pipe()
        os.close(writer)
        done = self.rlprof("--machine", MACHINE, "--repeat", 2, "cat", f"/dev/fd/{reader}", pass_fds=[reader])
        os.close(reader)
        self.assertEqual(done.returncode, 125)
        self.assertIn("is a pipe", done.stderr)

    def test_a_file_is_rewound_to_where_it_stood(self):
        (self.dir / "input").write_text("skipped kept\n")
        with open(self.dir / "input", "rb", buffering=0) as file:
            file.seek(8)
            self.assertEqual(self.profile("--repeat", 2, "cat", stdin=file)[0].stdout, "kept\nkept\n")
