"""Each program in tests/programs holds one hazard for the translator, and its native run is the oracle.

A program's head says how to build it and what to expect:

    // build: gcc -O2 $src -o $out
    // expect: flops=3000 fp64=3000 exit=0 needs=avx2

`loaded` and `stored` are core bytes. `needs` lists CPU flags and commands.
`incomplete=1` marks a program that partly runs natively.
"""
import re
import shutil
from pathlib import Path

from support import MACHINE_WITH_CORE, ROOT, RlprofTest, shell_status

PROGRAMS = sorted((ROOT / "tests/programs").glob("[a-z]*.[cf]*"))
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
# The C and Fortran libraries do a little arithmetic of their own.
LIBRARY_FLOPS = 100
# What the dynamic loader and signal handlers move.
LIBRARY_BYTES = 1000000


class AnyProgram(RlprofTest):
    machine = MACHINE_WITH_CORE

    def check(self, source):
        head = source.read_text()
        recipe = re.search(r"build: (.*)", head)[1]
        expect = dict(pair.split("=") for pair in re.search(r"expect: (.*)", head)[1].split())
        for need in ["sse2", recipe.split()[0], *filter(None, expect.get("needs", "").split(","))]:
            if need not in CPU_FLAGS and not shutil.which(need):
                self.skipTest(f"needs {need}")
        program = self.dir / source.stem
        built = self.execute("sh", "-c", recipe, env=dict(self.env, src=str(source), out=str(program)))
        self.assertEqual(built.returncode, 0, built.stderr)

        native = self.execute(program)
        self.assertEqual(shell_status(native), int(expect["exit"]), native.stdout + native.stderr)
        done, result = self.profile("--backend", "instrument", program)
        self.assertEqual((done.stdout, shell_status(done)), (native.stdout, shell_status(native)), done.stderr)
        self.assertEqual(result["incomplete"], "incomplete" in expect, done.stderr)
        counted = dict(result["total"]["flops_by_precision"], flops=result["total"]["flops"])
        for name, field in ("loaded", "core_read_bytes"), ("stored", "core_write_bytes"):
            if name in expect:
                self.assertIn(result["total"][field] - int(expect[name]), range(LIBRARY_BYTES), name)
        for name in counted.keys() & expect.keys():
            self.assertIn(counted[name] - int(expect[name]), range(LIBRARY_FLOPS), name)


for path in PROGRAMS:
    setattr(AnyProgram, f"test_{path.stem}", lambda self, source=path: self.check(source))
