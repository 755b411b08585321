"""Programs are counted, and behave as ever, in containers and on systems that restrict them."""
import errno
import platform
import resource
import unittest
from pathlib import Path

from support import MACHINE, RLPROF, ROOT, SANITIZED, RlprofTest, load_json

FLOPS = 3000000
BUSY = f'#include "hazard.h"\nint main(void) {{ work({FLOPS}); }}'
NEW_PIDS = ["--pid", "--fork", "--mount-proc"]
ROOTLESS = ["--user", "--map-root-user", *NEW_PIDS]

# Starts its argument as a container runtime does: by clone, with every inherited descriptor closed.
CONTAINER_RUNTIME = r"""
#include "hazard.h"
#include <sched.h>
int main(int argc, char **argv)
{
    pid_t child = syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
    if (child)
        return wait_for(child);
    for (int fd = 3; fd < 2048; fd++)
        if (fcntl(fd, F_GETFD) >= 0 || close(fd) == 0)
            SAY("%d is open\n", fd);
    closefrom(3);
    return execv(argv[1], argv + 1);
}"""

OPEN_ALL = r"""
#include "hazard.h"
int main(void)
{
    int last = 0;
    for (int fd; (fd = open("/dev/null", O_RDONLY)) >= 0;)
        last = fd;
    SAY("%d %d\n", last, errno);
}"""

ENABLE_SHADOW_STACK = r"""
#include "hazard.h"
enum { ENABLE = 0x5001, SHADOW_STACK = 1 };
int main(void) { return syscall(SYS_arch_prctl, ENABLE, SHADOW_STACK) < 0 ? errno : 0; }"""


@unittest.skipUnless(platform.machine() == "x86_64", "needs the translator")
class Restricted(RlprofTest):
    def compile(self, text, name="program"):
        return self.build(text, "-I", ROOT / "tests/programs", name=name)

    def need_namespaces(self, options):
        done = self.execute("sh", "-c", 'unshare "$@" true', "sh", *options)
        if done.returncode:
            self.skipTest(f"needs namespaces: {done.stderr.strip()}")

    def check_as_native(self, *command, flops=0, **options):
        native = self.execute(*command, **options)
        done, result = self.profile("--backend", "instrument", *command, **options)
        self.assertEqual((done.stdout, done.returncode), (native.stdout, 0), done.stderr)
        self.assertFalse(result["incomplete"], done.stderr)
        self.assertAlmostEqual(result["total"]["flops"], flops, delta=1000)

    def test_a_program_with_its_own_proc_is_counted(self):
        self.need_namespaces(NEW_PIDS)
        self.check_as_native("unshare", *NEW_PIDS, self.compile(BUSY), flops=FLOPS)

    def test_all_that_a_rootless_container_starts_is_counted(self):
        self.need_namespaces(ROOTLESS)
        self.compile(BUSY)
        self.check_as_native("unshare", *ROOTLESS, "sh", "-c", "./program; env ./program", flops=2 * FLOPS)

    def test_a_container_may_close_all_descriptors(self):
        self.need_namespaces(ROOTLESS)
        self.check_as_native(self.compile(CONTAINER_RUNTIME, "runtime"), self.compile(BUSY), flops=FLOPS)

    def test_a_container_lists_only_its_own_descriptors(self):
        self.need_namespaces(ROOTLESS)
        self.check_as_native("unshare", *ROOTLESS, "ls", "/proc/self/fd")

    def test_a_container_can_open_as_many_files_as_ever(self):
        self.need_namespaces(ROOTLESS)
        self.check_as_native("unshare", *ROOTLESS, self.compile(OPEN_ALL),
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))

    def test_memory_files_need_not_be_executable_by_default(self):
        # The setting belongs to the PID namespace, and ends with it.
        setting = Path("/proc/sys/vm/memfd_noexec")
        restricted = ["unshare", *NEW_PIDS, "sh", "-c", f'echo 1 > {setting} && "$@"', "sh"]
        self.need_namespaces(NEW_PIDS)
        if self.execute(*restricted, "true").returncode:
            self.skipTest("needs Linux 6.3, and the right to set vm.memfd_noexec to 1")
        done = self.execute(*restricted, RLPROF, "--machine", MACHINE, "--json", "result.json", self.compile(BUSY))
        self.assertEqual(done.returncode, 0, done.stderr)
        result = load_json((self.dir / "result.json").read_text())
        self.assertAlmostEqual(result["total"]["flops"], FLOPS, delta=1000)

    def test_a_shadow_stack_is_refused(self):
        done, _ = self.profile("--backend", "instrument", self.compile(ENABLE_SHADOW_STACK))
        self.assertEqual(done.returncode, errno.EOPNOTSUPP, done.stderr)

    @unittest.skipIf(SANITIZED, "the sanitizers cannot start under a huge stack limit")
    def test_a_poller_that_cannot_start_is_reported(self):
        # glibc sizes a thread's stack by this limit, which is more than the address space.
        _, hard = resource.getrlimit(resource.RLIMIT_STACK)
        if hard != resource.RLIM_INFINITY:
            self.skipTest("needs an unlimited hard limit on the stack")
        done, _ = self.profile("--backend", "instrument", "echo", "ran",
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (1 << 60, hard)))
        self.assertEqual((done.stdout, done.returncode), ("ran\n", 0), done.stderr)
        self.assertIn("cannot start the thread", done.stderr)
