"""What the end-to-end tests share: a scratch directory, a fixed machine, and ways to build and profile."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RLPROF = os.environ.get("RLPROF", str(ROOT / "build/rlprof"))
# Saved roofs, so that a test need not measure any.
MACHINE = ROOT / "tests/data/machine-format1.json"
# Likewise, with figures for the core, so that runs take excerpts and find causes.
MACHINE_WITH_CORE = ROOT / "tests/data/machine-with-core.json"
TIMEOUT = 120
# Whether this is `make test-sanitized`.
SANITIZED = "ASAN_OPTIONS" in os.environ

in_a_build_directory = unittest.skipUnless(Path(RLPROF).with_name("headers-found").exists(), "$RLPROF is not in a build directory")


def make(*arguments, environment=os.environ):
    """Runs make for the build directory of $RLPROF, apart from any make that runs the tests, and returns its output."""
    environment = {name: value for name, value in environment.items() if not name.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(["make", "-C", ROOT, f"BUILD={os.path.relpath(Path(RLPROF).parent, ROOT)}", *arguments],
                          env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


def load_json(text):
    def refuse(word):
        raise ValueError(f"{word} in JSON")
    return json.loads(text, parse_constant=refuse)


def shell_status(done):
    return done.returncode if done.returncode >= 0 else 128 - done.returncode


def words(text):
    return " ".join(text.split())


class RlprofTest(unittest.TestCase):
    """Each test runs its commands in a directory of its own, which also holds rlprof's cache."""

    machine = MACHINE

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="rlprof-test-")
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        # An empty root hides the PMU, so that a default run is the same on every machine.
        self.env = dict(os.environ, XDG_CACHE_HOME=str(self.dir / "cache"), RLPROF_SYSROOT=os.devnull)

    def execute(self, *argv, **options):
        """Runs any command to its end. The options are subprocess.run's; by default stdin is empty."""
        defaults = dict(cwd=self.dir, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        encoding="utf-8", errors="surrogateescape", timeout=TIMEOUT)
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run([str(word) for word in argv], **{**defaults, **options})

    def rlprof(self, *arguments, **options):
        return self.execute(RLPROF, *arguments, **options)

    def profile(self, *arguments, **options):
        """Runs `rlprof ARGUMENTS` on the fixed machine, and returns the finished process and its result."""
        saved = self.dir / "result.json"
        saved.unlink(missing_ok=True)
        done = self.rlprof("--machine", self.machine, "--json", saved, *arguments, **options)
        self.assertTrue(saved.exists(), done.stderr)
        return done, load_json(saved.read_text(encoding="utf-8"))

    def build(self, source, *flags, name="program"):
        """Compiles C, given as a Path or as text, and returns the program's path."""
        if not isinstance(source, Path):
            text, source = source, self.dir / f"{name}.c"
            source.write_text(text)
        program = self.dir / name
        done = self.execute(os.environ.get("CC", "cc"), "-O2", "-D_GNU_SOURCE", source, "-o", program, *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return program
