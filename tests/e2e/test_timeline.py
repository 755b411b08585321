"""The timeline of a run, spans of it, and that of a job."""
from support import MACHINE, ROOT, RlprofTest, load_json, words

THREE_STAGES = r"""
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { COUNT = 1 << 21 };

__attribute__((noinline)) void stream(volatile double *a)
{
	for (long i = 0; i < COUNT; i += 8)
		a[i] += 1;
}

__attribute__((noinline)) void divide(volatile double *a)
{
	for (long i = 0; i < 10000; i++)
		a[0] = 1 / (a[0] + 1);
}

int main(void)
{
	double *a = calloc(COUNT, sizeof(*a));
	while (clock() < 0.35 * CLOCKS_PER_SEC)
		stream(a);
	usleep(400000);
	while (clock() < 0.7 * CLOCKS_PER_SEC)
		divide(a);
}
"""
SMALL_CACHES = ("--cache", "32K,256K,2M")


class Timeline(RlprofTest):
    def report(self, *arguments):
        done = self.rlprof("report", "--json", "-", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return load_json(done.stdout)

    def assertAddsUp(self, result):
        steps, start = result["timeline"], 0
        for key in "seconds", "flops", "dram_bytes":
            total = result["total"][key]
            self.assertAlmostEqual(sum(step[key] for step in steps), total, delta=1e-4 * total + 1e-6, msg=key)
        for step in steps:
            self.assertAlmostEqual(step["start"], start, places=5)
            start += step["seconds"]

    def test_stages_show_in_steps_in_the_report_and_in_spans(self):
        done, result = self.profile("--verbose", *SMALL_CACHES, self.build(THREE_STAGES))
        self.assertAddsUp(result)
        names = [step["function"] for step in result["timeline"]]
        self.assertLess(names.index("stream"), names.index("divide"))
        # On a crowded machine, waits for a CPU break the phases up.
        if result["total"]["threads"] > 0.45:
            self.assertRegex(words(done.stderr), r"Phases .*in stream until .* in divide until")
        dividing = [step for step in result["timeline"] if step["function"] == "divide"]
        self.assertLess(sum(step["dram_bytes"] for step in dividing), 0.02 * result["total"]["dram_bytes"])
        self.assertEqual(self.report("result.json")["timeline"], result["timeline"])

        cut = dividing[0]["start"] - 0.1
        before, after = self.report("--to", cut, "result.json"), self.report("--from", cut, "result.json")
        for span in before, after:
            self.assertAddsUp(span)
            self.assertEqual((span["functions"], span["note_codes"][-1]["code"]), ([], "span"))
        self.assertAlmostEqual(before["total"]["seconds"], cut, places=5)
        self.assertAlmostEqual(before["total"]["flops"] + after["total"]["flops"], result["total"]["flops"], delta=2)
        self.assertAlmostEqual(before["total"]["intensity"], 1 / 128, delta=0.002)
        self.assertGreater(after["total"]["intensity"], 3 * before["total"]["intensity"])

    def test_ranks_lie_side_by_side(self):
        for rank, command in enumerate([[self.build(THREE_STAGES)], ["sleep", 0.3]]):
            environment = dict(self.env, OMPI_COMM_WORLD_RANK=str(rank), OMPI_COMM_WORLD_SIZE="2")
            self.rlprof("--machine", MACHINE, *SMALL_CACHES, "--json", "rank%r.json", "sh", "-c", "exec $WORK",
                        env=dict(environment, WORK=" ".join(map(str, command))))
        job = self.report("rank0.json", "rank1.json")
        self.assertAddsUp(job)
        names = [step["function"] for step in job["timeline"]]
        self.assertLess(names.index("stream"), names.index("divide"))
        self.assertAddsUp(self.report("--from", 0.1, "rank0.json", "rank1.json"))

    def test_a_short_run_and_a_series_have_one_too(self):
        for options in [], ["--repeat", 2]:
            self.assertAddsUp(self.profile(*options, "true")[1])

    def test_spans_that_cannot_be_shown_are_refused(self):
        self.profile("true")
        for arguments, cause in ((["--from", 100, "result.json"], "ended before --from"),
                                 (["--from", 2, "--to", 1, "result.json"], "not after"),
                                 (["--to", "soon", "result.json"], "not a number of seconds"),
                                 (["--to", 1, "--function", "main", "result.json"], "whole run"),
                                 (["--to", 1, ROOT / "tests/data/result-format1.json"], "no timeline"),
                                 (["--to", 1, MACHINE], "no timeline")):
            done = self.rlprof("report", *arguments)
            self.assertEqual((done.returncode, done.stdout), (125, ""))
            self.assertIn(cause, done.stderr)
