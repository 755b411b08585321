"""The program under rlprof sees and does what it would alone."""
import os
import pty
import resource
import select
import signal
import subprocess
import time

from support import MACHINE, RLPROF, TIMEOUT, RlprofTest, load_json, shell_status

# Prints the number of each signal that it gets, and ends on SIGTERM. Real-time signals queue, so a second
# delivery of one cannot hide behind the first.
LISTENER = r"""
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int main(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGTSTP);
    sigprocmask(SIG_SETMASK, &set, NULL);
    dprintf(1, "%d\n", getpid());
    for (int number; (number = sigwaitinfo(&set, NULL)) != SIGTERM;)
        if (number > 0)
            dprintf(1, "%d\n", number);
    return 0;
}
"""


class Transparency(RlprofTest):
    def assert_same(self, *argv, **options):
        native = self.execute(*argv, **options)
        done, result = self.profile(*argv, **options)
        self.assertEqual((done.stdout, done.returncode), (native.stdout, native.returncode))
        self.assertEqual(result["exit_status"], shell_status(native))
        return done, result

    def test_arguments_after_the_program_are_its_own(self):
        self.assert_same("printf", "[%s]", "two words", "", "--json", "--help", "é")

    def test_odd_arguments_stay_text(self):
        done, result = self.assert_same("echo", "caf\udce9", "\x1b[2J")
        self.assertEqual(result["command"], ["echo", "caf\\xe9", "\x1b[2J"])
        self.assertIn("\\x1b[2J", done.stderr)
        self.assertNotIn("\x1b", done.stderr)

    def test_it_runs_once_with_its_stdin(self):
        self.profile("sh", "-c", "cat >> log", input="x\n")
        self.assertEqual((self.dir / "log").read_text(), "x\n")

    def test_environment(self):
        del self.env["RLPROF_SYSROOT"]
        native, (done, _) = self.execute("env"), self.profile("env")
        self.assertEqual([line for line in done.stdout.splitlines() if not line.startswith("RLPROF_")],
                         native.stdout.splitlines())

    def test_exit_status_and_fatal_signal(self):
        self.assert_same("sh", "-c", "exit 7")
        done, result = self.assert_same("sh", "-c", "kill -PIPE $$")
        self.assertEqual(result["signal"], signal.SIGPIPE)
        self.assertIn("bound", done.stderr)

    def test_signal_state_and_limits_are_inherited(self):
        program = self.build(r"""
            #include <signal.h>
            #include <stdio.h>
            #include <sys/resource.h>
            int main(void)
            {
                sigset_t mask;
                sigprocmask(SIG_SETMASK, NULL, &mask);
                for (int number = 1; number < 32; number++)
                    printf("%d %d\n", sigismember(&mask, number), signal(number, SIG_DFL) == SIG_IGN);
                struct rlimit files;
                getrlimit(RLIMIT_NOFILE, &files);
                return printf("%lu\n", files.rlim_cur) > 0 ? 5 : 0;
            }""")

        def alter():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            resource.setrlimit(resource.RLIMIT_NOFILE, (500, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        self.assert_same(program)
        self.assert_same(program, preexec_fn=alter)

    def test_closed_descriptors_stay_closed(self):
        program = self.build("""
            #include <fcntl.h>
            int main(void)
            {
                int open = 0;
                for (int fd = 0; fd < 100; fd++)
                    open += fcntl(fd, F_GETFD) >= 0;
                return open;
            }""")
        self.assert_same(program)
        self.assert_same(program, preexec_fn=lambda: os.closerange(0, 3))

    def test_rlprof_leaves_no_core_of_its_own(self):
        def allow_cores():
            os.chdir(self.dir)
            most = resource.getrlimit(resource.RLIMIT_CORE)[1]
            resource.setrlimit(resource.RLIMIT_CORE, (most, most))
        child = subprocess.Popen([RLPROF, "--machine", MACHINE, "--quiet", "sh", "-c", "ulimit -c 0; kill -ABRT $$"],
                                 env=self.env, preexec_fn=allow_cores)
        self.assertEqual(os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT).si_code, os.CLD_KILLED)
        self.assertEqual(child.wait(), -signal.SIGABRT)

    def test_a_closed_pipe_on_stderr_costs_nothing_else(self):
        reader, writer = os.pipe()
        os.close(reader)
        done, _ = self.profile("true", stderr=writer)
        os.close(writer)
        self.assertEqual(done.returncode, 0)

    def test_path_is_searched_as_by_execvp(self):
        for directory, mode in (("denied", 0o644), ("allowed", 0o755)):
            script = self.dir / directory / "tool"
            script.parent.mkdir()
            script.write_text(f'echo {directory} "$@"\n')  # no #! line
            script.chmod(mode)
        self.env["PATH"] = "/absent:denied:allowed"
        self.assertEqual(self.profile("tool", "a")[0].stdout, "allowed a\n")
        self.env["PATH"] = "denied:/absent"
        self.assertEqual(self.rlprof("tool").returncode, 126)

    def test_what_cannot_run_is_explained(self):
        (self.dir / "plain").write_text("text\n")
        (self.dir / "dos").write_bytes(b"#!/bin/sh\r\necho\r\n")
        (self.dir / "dos").chmod(0o755)
        for program, status, words in (("./absent", 127, "absent"), ("dos", 127, "write ./dos"), ("./dos", 127, "CRLF"),
                                       ("./plain", 126, "chmod"), ("/", 126, "directory"), ("", 127, "not found")):
            with self.subTest(program):
                done = self.rlprof("--machine", MACHINE, "--json", "result.json", program)
                self.assertEqual(done.returncode, status)
                self.assertIn(words, done.stderr)
                self.assertFalse((self.dir / "result.json").exists())


class Signals(RlprofTest):
    def start(self, **options):
        self.process = subprocess.Popen(
            [RLPROF, "--machine", MACHINE, "--quiet", "--json", "result.json", self.build(LISTENER)],
            cwd=self.dir, env=self.env, stdout=subprocess.PIPE, bufsize=0, **options)
        self.addCleanup(self.process.communicate)
        self.addCleanup(self.process.kill)
        self.program = self.next_number()

    def next_number(self):
        self.assertTrue(select.select([self.process.stdout], [], [], TIMEOUT)[0])
        line = self.process.stdout.readline()
        return int(line) if line else None

    def assert_got_only(self, number):
        self.assertEqual(self.next_number(), number)
        # rlprof takes the lowest signal first, so this one comes after any copy of the other.
        self.process.send_signal(signal.SIGRTMIN + 9)
        self.assertEqual(self.next_number(), signal.SIGRTMIN + 9)

    def assert_ends_with_result(self):
        self.process.terminate()
        self.assertEqual(self.process.wait(TIMEOUT), 0)
        self.assertEqual(load_json((self.dir / "result.json").read_text())["exit_status"], 0)

    def test_each_signal_arrives_once(self):
        self.start(start_new_session=True)
        for number in (signal.SIGUSR1, signal.SIGINT, signal.SIGRTMIN + 1):
            for send in (os.kill, os.killpg, os.kill):
                send(self.process.pid, number)
                self.assert_got_only(number)
        self.assert_ends_with_result()

    def test_ctrl_c_arrives_once(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        name = os.ttyname(terminal)
        self.start(start_new_session=True, preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)))
        os.write(keyboard, b"\x03")
        self.assert_got_only(signal.SIGINT)
        self.assert_ends_with_result()

    def test_job_control_stops_and_resumes_both(self):
        def become_job():
            os.setpgid(0, 0)
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        self.start(preexec_fn=become_job)
        for stop, number, resume in ((os.killpg, signal.SIGTSTP, os.killpg), (os.kill, signal.SIGTSTP, os.kill),
                                     (os.killpg, signal.SIGSTOP, os.kill)):
            stop(self.process.pid, number)
            self.assertEqual(os.waitid(os.P_PID, self.process.pid, os.WSTOPPED).si_status, number)
            resume(self.process.pid, signal.SIGCONT)
            self.assert_got_only(signal.SIGCONT)
        self.assert_ends_with_result()

    def test_stopping_only_the_program_does_not_strand_rlprof(self):
        self.start()
        os.kill(self.program, signal.SIGSTOP)
        time.sleep(0.05)
        os.kill(self.program, signal.SIGCONT)
        self.assert_got_only(signal.SIGCONT)
        self.assert_ends_with_result()

    def test_killing_rlprof_kills_the_program(self):
        self.start()
        self.process.kill()
        self.assertIsNone(self.next_number())
