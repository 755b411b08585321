"""make dist: the tarball runs wherever it is unpacked, and takes nothing from the system but its kernel."""
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import test_pmu_kernel
import test_pmu_tables
from pmu_hardware import Hardware
from support import MACHINE, MACHINE_WITH_CORE, SANITIZED, RlprofTest, in_a_build_directory, load_json, make

# The loader's search paths give a meaning to colons and dollar signs.
UNPACKED_IN = "my tools: $LIB"
PAGES = 2000
STEPS = 20000000
# The loop has two flops a step, and the region a page fault for each page.
MARKED = f"""
#include <rlprof.h>
static volatile char pages[{PAGES}][4096];
__attribute__((noinline)) static void iterate(void)
{{
    volatile double x = 1;
    for (long step = 0; step < {STEPS}; step++)
        x = x * 0.5 + 1;
}}
int main(void)
{{
    rlprof_begin("work");
    iterate();
    for (int page = 0; page < {PAGES}; page++)
        pages[page][0] = 1;
    rlprof_end("work");
}}"""
# Takes the new root, the directory that becomes its /tmp, and the command.
ENTER_ROOT = """
root=$1 tmp=$2
shift 2
for directory in proc sys dev; do mount --rbind /$directory "$root/$directory"; done
mount --bind "$tmp" "$root/tmp"
exec unshare --root "$root" --wd /tmp "$@"
"""
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")

needs_translator = unittest.skipUnless(platform.machine() == "x86_64", "the translator needs x86-64")
bare_root = top = None


@in_a_build_directory
@unittest.skipIf(SANITIZED, "the tarball is not made of a sanitized build")
@unittest.skipUnless(shutil.which("dpkg-query"), "needs dpkg")
def setUpModule():
    global bare_root, top
    scratch = tempfile.TemporaryDirectory(prefix="rlprof-test-")
    unittest.addModuleCleanup(scratch.cleanup)
    make("dist", f"DIST_DIRECTORY={scratch.name}")
    [tarball] = Path(scratch.name).glob(f"rlprof-*-{platform.machine()}.tar.gz")
    bare_root = Path(scratch.name) / "root"
    for directory in "proc", "sys", "dev", "tmp", UNPACKED_IN:
        (bare_root / directory).mkdir(parents=True)
    subprocess.run(["tar", "-xf", tarball], cwd=bare_root / UNPACKED_IN, check=True)
    [top] = (bare_root / UNPACKED_IN).iterdir()


class OnThisSystem(RlprofTest):
    def rlprof(self, *arguments, **options):
        return self.execute(top / "bin/rlprof", *arguments, **options)

    def test_it_holds_the_bindings_and_the_manual(self):
        for name in ("include/rlprof.h", "include/rlprof.f90", "lib/librlprof.a", "lib/rlprof/python/rlprof/librlprof.so",
                     "share/man/man1/rlprof.1", "share/man/man3/rlprof_begin.3"):
            self.assertTrue((top / name).is_file(), name)

    def test_every_library_has_its_licence_and_the_source_to_link_again(self):
        licenses = top / "share/doc/rlprof/licenses"
        listing = (licenses / "README").read_text()
        copyrights = dict(re.findall(r"(?m)^(\S+) +(\S+\.copyright) +\S+=\S+$", listing))
        self.assertEqual(set(copyrights), {path.name for path in top.glob("lib/rlprof/bundle/*.so*")})
        for name in *copyrights.values(), "libiberty-dev.copyright", "LGPL-2.1", "LGPL-3", "GPL-3":
            self.assertIn("copyright", (licenses / name).read_text().lower())
        with tarfile.open(licenses / "rlprof-source.tar.gz") as source:
            self.assertLessEqual({"rlprof-source/Makefile", "rlprof-source/packaging/starter.c", "rlprof-source/src/cli/main.c"},
                                 set(source.getnames()))

    @needs_translator
    def test_the_loaders_variables_reach_the_program_and_not_rlprof(self):
        announce = '#include <unistd.h>\n__attribute__((constructor)) static void announce(void) { write(1, "loaded\\n", 7); }'
        self.env.update(LD_PRELOAD=str(self.build(announce, "-shared", "-fPIC", name="announce.so")), LD_LIBRARY_PATH=str(self.dir))
        (self.dir / "libjansson.so.4").write_text("not a library")
        self.assertEqual(self.profile("env")[0].stdout, self.execute("env").stdout)

    @needs_translator
    def test_it_runs_through_a_link_and_under_its_own_name(self):
        (self.dir / "link").symlink_to(top / "bin/rlprof")
        done = self.execute("./link", "--machine", MACHINE, "sh", "-c", "cat /proc/$PPID/comm; exit 3")
        self.assertEqual((done.returncode, done.stdout), (3, "rlprof\n"), done.stderr)

    def test_a_copy_of_the_starter_alone_says_what_is_missing(self):
        done = self.execute(shutil.copy(top / "bin/rlprof", self.dir), "--version")
        self.assertEqual(done.returncode, 125)
        self.assertIn("keep the unpacked directory whole", done.stderr)


class InBareRoot(test_pmu_kernel.SoftwareEventsFixture):
    """The root holds only the tarball, /proc, /sys and /dev, and the test's directory as /tmp."""

    def setUp(self):
        super().setUp()
        probe = self.execute(*OWN_MOUNTS, "true")
        if probe.returncode != 0:
            self.skipTest(f"needs a user namespace for chroot: {probe.stderr.strip()}")
        self.env.update(XDG_CACHE_HOME="/tmp/cache", RLPROF_SYSROOT="/tmp/root", TMPDIR="/tmp")

    def rlprof(self, *arguments, **options):
        program = "/" / top.relative_to(bare_root) / "bin/rlprof"
        return self.execute(*OWN_MOUNTS, "sh", "-ec", ENTER_ROOT, "sh", bare_root, self.dir, program, *arguments, **options)

    def build_marked(self):
        return "./" + self.build(MARKED, "-static", "-g", "-gz", "-I", top / "include").name

    @needs_translator
    def test_the_translator_gives_flops_lines_regions_and_causes(self):
        shutil.copy(MACHINE_WITH_CORE, self.dir / "machine.json")
        done = self.rlprof("--backend", "instrument", "--machine", "machine.json", "--json", "-", self.build_marked())
        self.assertEqual(done.returncode, 0, done.stderr)
        result = load_json(done.stdout)
        [iterate] = (function for function in result["functions"] if function["name"] == "iterate")
        self.assertEqual((iterate["flops"], Path(iterate["file"]).name), (2 * STEPS, "program.c"))
        self.assertEqual([(region["name"], region["flops"]) for region in result["regions"]], [("work", 2 * STEPS)])
        self.assertTrue(iterate["causes"])

    def test_the_agent_counts_a_region(self):
        self.pass_the_self_test()
        done, result = self.count(self.build_marked())
        [region] = result["regions"]
        self.assertAlmostEqual(region["flops"] / 1000, PAGES, delta=0.05 * PAGES, msg=done.stderr)

    @unittest.skipUnless(platform.machine() == "x86_64", "libpfm knows only its own architecture's events")
    def test_libpfm_encodes_the_built_in_events(self):
        hardware = Hardware("zen3", uncore=False)
        self.add_files(hardware.files)
        sources = load_json(self.rlprof("doctor", "--json", "-").stdout)["pmu"]["sources"]
        encoded = test_pmu_tables.table_events([source for source in sources if source["role"] == "flops"], hardware)
        self.assertEqual(encoded, {event for event in test_pmu_tables.published_events("zen3") if event[1] == "flops"})

    def test_hwloc_finds_the_caches_and_the_roofs_are_measured(self):
        done = self.rlprof("machine", "--json", "-", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertLessEqual({"l1", "l2", "dram"}, {row["level"] for row in load_json(done.stdout)["memory"]})
