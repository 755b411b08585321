"""--delay and --duration, and the result that a long run leaves when it is killed."""
import os
import re
import shutil
import signal
import subprocess
import time

from support import MACHINE, RLPROF, ROOT, TIMEOUT, RlprofTest, load_json, shell_status

# Two processes of two threads each work until the test makes a file.
STAGES = r"""
#include "hazard.h"
#include "rlprof.h"

static void wait_for_file(const char *path, long flops)
{
	while (access(path, F_OK) < 0) {
		rlprof_begin("step");
		work(flops);
		rlprof_end("step");
		usleep(1000);
	}
}

static void *worker(void *unused)
{
	wait_for_file("stop", 1000000);
	return unused;
}

int main(int argc, char **argv)
{
	pid_t child = fork();
	pthread_t thread = start_thread(worker);
	worker(NULL);
	pthread_join(thread, NULL);
	char path[256] = "", timers[8];
	readlink("/proc/self/exe", path, sizeof(path) - 1);
	// The translator has timers, and this program has none.
	int is_native = read(open("/proc/self/timers", O_RDONLY), timers, sizeof(timers)) <= 0;
	SAY("%s %d\n", strrchr(path, '/'), is_native);
	return child ? wait_for(child) + 7 : 0;
}
"""


def codes(result):
    return [note["code"] for note in result["note_codes"]]


class StretchTest(RlprofTest):
    def start(self, *arguments):
        process = subprocess.Popen([str(word) for word in (RLPROF, "--machine", MACHINE, *arguments)], cwd=self.dir,
                                   env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                   start_new_session=True)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        if not process.stdout.closed:
            process.communicate()

    def await_result(self, pattern):
        deadline = time.monotonic() + TIMEOUT
        while not (paths := list(self.dir.glob(pattern))):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return load_json(paths[0].read_text())

    def build_stages(self):
        return self.build(STAGES, "-w", "-pthread", f"-I{ROOT}/tests/programs", f"-I{ROOT}/include")


class Stretches(StretchTest):
    def check_stages(self, *arguments):
        process = self.start("--json", "out.json", *arguments)
        result = self.await_result("out.json")
        self.assertIsNone(process.poll())
        (self.dir / "stop").touch()
        output, errors = process.communicate(timeout=TIMEOUT)
        self.assertEqual((output, process.returncode), ("/program 1\n" * 2, 7), errors)
        self.assertEqual(codes(result), ["stretch"])
        self.assertIsNone(result["exit_status"])
        self.assertEqual(self.await_result("out.json")["exit_status"], 7)
        self.assertEqual(sum(thread["flops"] > 0 for thread in result["threads"]), 4)
        self.assertEqual([region["name"] for region in result["regions"]], ["step"])

    def test_all_threads_and_children_are_measured_and_then_run_on_natively(self):
        self.check_stages("--delay", 0.2, "--duration", 0.3, self.build_stages())

    def test_programs_that_start_during_the_stretch_are_handed_back_too(self):
        self.check_stages("--duration", 0.4, "sh", "-c", f"env {self.build_stages()}; exit $?")

    def test_an_orphan_is_measured(self):
        program = self.build_stages()
        _, result = self.profile("--delay", 0.2, "sh", "-c", f"({program} &); sleep 0.5; touch stop")
        self.assertGreater(result["total"]["flops"], 0)

    def test_work_before_the_delay_is_left_out(self):
        program = self.build('#include "hazard.h"\nint main(void) { work(1000); usleep(600000); work(5000); }',
                             "-w", f"-I{ROOT}/tests/programs")
        _, result = self.profile("--delay", 0.2, program)
        self.assertEqual(result["total"]["flops"], 5000)
        self.assertEqual([part["name"] for part in result["functions"] if part["flops"]], ["main"])

    def test_a_duration_that_outlasts_the_program_counts_all_of_it(self):
        program = self.build('#include "hazard.h"\nint main(void) { work(1000); }', "-w", f"-I{ROOT}/tests/programs")
        done, result = self.profile("--duration", 100, "sh", "-c", f"{program}; {program}; exit 4")
        self.assertEqual((done.returncode, result["total"]["flops"], codes(result)), (4, 2000, []))

    def test_calls_that_wait_end_as_they_would_have(self):
        program = self.build(ROOT / "tests/stretches/waits.c", "-w", "-pthread")
        for arguments, count in ([], 9), (["no transfers"], 6):
            done, result = self.profile("--delay", 0.3, "--duration", 0.2, program, *arguments)
            self.assertEqual(done.stdout.splitlines()[:count], [f"{i} right" for i in range(count)])
            self.assertEqual(done.returncode, 3)
            self.assertEqual("stays-translated" in codes(result), not arguments)

    def test_hazards_behave_as_they_do_natively(self):
        for name in ("sigalrm_storm", "thread_churn", "cancel_setuid", "ways_to_spawn", "segv_longjmp",
                     "preemptive_coroutines"):
            source = ROOT / f"tests/programs/{name}.c"
            recipe = re.search(r"build: (.*)", source.read_text())[1]
            self.execute("sh", "-c", recipe, env=dict(self.env, src=str(source), out=name))
            start = time.monotonic()
            native = self.execute(f"./{name}")
            seconds = time.monotonic() - start
            for options in ["--delay", seconds / 4, "--duration", seconds / 4], ["--duration", seconds / 2]:
                with self.subTest(name=name, options=options):
                    done = self.rlprof("--machine", MACHINE, *options, f"./{name}")
                    self.assertEqual(done.stdout, native.stdout, done.stderr)
                    if "before --delay" not in done.stderr:
                        self.assertEqual(shell_status(done), shell_status(native), done.stderr)

    def test_a_process_that_is_not_safe_to_take_over_is_left_alone(self):
        program = self.build('#include <unistd.h>\n__attribute__((section("__rseq_cs"))) char sequence[32];\n'
                             "int main(void) { return usleep(500000); }")
        done, result = self.profile("--delay", 0.2, program)
        self.assertEqual((done.returncode, result["incomplete"]), (0, True))
        self.assertIn("uncounted-restartable", codes(result))

    def test_it_needs_no_root(self):
        self.dir.chmod(0o777)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        done = self.execute(shutil.copy(RLPROF, self.dir), "--machine", shutil.copy(MACHINE, self.dir), "--json", "-",
                            "--delay", 0.1, "--duration", 0.1, "sleep", 0.5, **user)
        self.assertEqual(codes(load_json(done.stdout)), ["stretch"])

    def test_a_signal_after_the_stretch_reaches_the_program(self):
        process = self.start("--json", "out.json", "--duration", 0.1, "sleep", 100)
        self.await_result("out.json")
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT), -signal.SIGTERM)

    def test_a_program_that_ends_before_the_delay_is_an_error(self):
        done = self.rlprof("--machine", MACHINE, "--delay", 30, "true")
        self.assertEqual(done.returncode, 125)
        self.assertIn("--delay", done.stderr)

    def test_bad_options_are_refused_before_the_program_starts(self):
        for options in (["--delay", "-1"], ["--delay", "nan"], ["--delay", "5s"], ["--duration", "0"], ["--duration", ""],
                        ["--duration", "1", "--repeat", "3"], ["--delay", "1", "--isa", "x86-64-v2"]):
            done = self.rlprof(*options, "touch", "ran")
            self.assertEqual(done.returncode, 125, options)
            self.assertIn(options[0], done.stderr)
            self.assertFalse((self.dir / "ran").exists())


class SavedOnTheWay(StretchTest):
    def setUp(self):
        super().setUp()
        self.env["RLPROF_SAVE_SECONDS"] = "0.2"

    def test_sigkill_leaves_the_result_so_far(self):
        process = self.start("--json", "out.json", self.build_stages())
        self.await_result("out.json")
        self.end(process)
        result = self.await_result("out.json")
        self.assertGreater(result["total"]["flops"], 0)
        self.assertEqual((codes(result), result["exit_status"]), (["unfinished"], None))
        self.assertEqual(self.rlprof("report", "out.json").returncode, 0)

    def test_without_a_file_it_is_kept_in_the_cache_until_the_end(self):
        process = self.start(self.build_stages())
        self.await_result("cache/rlprof/*unfinished*")
        (self.dir / "stop").touch()
        errors = process.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(errors.count("its result so far is kept in"), 1)
        self.assertNotIn("had not ended", errors)
        self.assertEqual(list(self.dir.glob("cache/rlprof/*unfinished*")), [])
