"""make install, uninstall and deb; and that the help, the manual and the completions agree."""
import platform
import re
import shutil
import sys
import unittest

from support import MACHINE, RLPROF, ROOT, RlprofTest, in_a_build_directory, make


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@in_a_build_directory
class Installing(RlprofTest):
    def make(self, *arguments):
        make(*arguments, environment=self.env)

    def test_an_installed_tree_works_after_a_move(self):
        self.make("install", f"DESTDIR={self.dir}/stage", "PREFIX=/opt/my tools")
        moved = (self.dir / "stage/opt/my tools").rename(self.dir / "moved")
        self.assertLessEqual({"share/man/man1/rlprof.1", "share/bash-completion/completions/rlprof",
                              "share/zsh/site-functions/_rlprof"}, files_under(moved))
        self.assertIn("bound", self.execute(moved / "bin/rlprof", "--machine", MACHINE, "true").stderr)

    @unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
    def test_programs_find_the_moved_header_and_python_module(self):
        self.make("install", f"PREFIX={self.dir}/first")
        moved = (self.dir / "first").rename(self.dir / "moved")
        self.env.update(PKG_CONFIG_PATH=f"{moved}/lib/pkgconfig", PYTHONPATH=f"{moved}/lib/rlprof/python")
        flags = self.execute("pkg-config", "--cflags", "--libs", "rlprof").stdout.split()
        program = self.build('#include <rlprof.h>\nint main(void) { rlprof_begin("a"); rlprof_end("a"); }', *flags)
        self.assertEqual([region["name"] for region in self.profile(program)[1]["regions"]], ["a"])
        self.assertIn(str(moved), self.execute(sys.executable, "-c", "import rlprof; print(rlprof.__file__)").stdout)

    def test_uninstall_removes_what_was_installed_and_nothing_else(self):
        self.env["HOME"] = str(self.dir)
        self.make("install", "PREFIX=~/local")
        (self.dir / "local/bin/other").touch()
        self.make("uninstall", "PREFIX=~/local")
        self.assertEqual(files_under(self.dir / "local"), {"bin/other"})
        self.assertEqual(list((self.dir / "local").rglob("rlprof*")), [])

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_the_package_names_its_libraries_and_holds_a_working_program(self):
        self.make("deb", f"DEB_DIRECTORY={self.dir}")
        package, = self.dir.glob("rlprof_*.deb")
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends").stdout, "libhwloc.*libjansson.*libpfm4")
        self.execute("dpkg-deb", "--extract", package, "root")
        self.assertIn("bound", self.execute("root/usr/bin/rlprof", "--machine", MACHINE, "true").stderr)

    def test_the_demo_builds_the_python_module_too(self):
        self.assertIn("python/rlprof/librlprof.so", make("--dry-run", "demo", f"BUILD={self.dir}", environment=self.env))

    @unittest.skipUnless(platform.machine() == "x86_64", "only the translator uses Zydis")
    def test_an_unsuitable_zydis_is_named(self):
        (self.dir / "Zydis").mkdir()
        for major, definition in (3, "(ZyanU64)0x0003000200010000"), (5, "0x0005000000000000ULL"):
            (self.dir / "Zydis/Zydis.h").write_text(f"#define ZYDIS_VERSION {definition}\n")
            with self.assertRaisesRegex(AssertionError, f"has Zydis {major} but rlprof needs Zydis 4"):
                self.make(f"BUILD={self.dir}/build", f"CPPFLAGS=-I{self.dir}")


class Options(RlprofTest):
    def options_by_command(self):
        def listed(text):
            return set(re.findall(r"(?m)(?:^  |^  --help, )(--[a-z-]+)", text)) | {"--help"}
        usage = self.rlprof("--help").stdout
        commands = re.findall(r"(?m)^  rlprof (\w+)", usage)
        self.assertIn("report", commands)
        return {(): listed(usage) | {"--version"},
                **{(command,): listed(self.rlprof(command, "--help").stdout) for command in commands}}

    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rlprof; printf "%s\\n" "${COMPREPLY[@]}"'
        done = self.execute("bash", "-c", script, ROOT / "packaging/rlprof.bash", RLPROF, *words)
        self.assertEqual(done.stderr, "")
        return set(done.stdout.split())

    def test_the_help_lists_every_option_that_the_code_takes(self):
        sources = "".join(path.read_text() for path in (ROOT / "src/cli").glob("*.[ch]"))
        taken = {f"--{name}" for name in re.findall(r'\{"([a-z-]+)", \w+_argument', sources)}
        self.assertEqual(taken, set().union(*self.options_by_command().values()))

    def test_the_manual_has_every_command_and_option(self):
        manual = (ROOT / "man/rlprof.1").read_text().replace("\\-", "-")
        for command, options in self.options_by_command().items():
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", manual)), set(), command)
            for name in command:
                self.assertIn(f".SS rlprof {name}", manual)

    def test_bash_completes_every_command_and_option(self):
        for command, options in self.options_by_command().items():
            self.assertEqual(self.complete(*command, "--"), options)
            for name in command:
                self.assertIn(name, self.complete(name[:-1]))

    def test_bash_completes_values_and_leaves_the_programs_options_alone(self):
        (self.dir / "saved.json").touch()
        self.assertEqual(self.complete("--backend", "p"), {"pmu"})
        self.assertEqual(self.complete("--backend", "=", "p"), {"pmu"})
        self.assertEqual(self.complete("--text-plot", "a"), {"auto", "always"})
        self.assertEqual(self.complete("--quiet", "--machine", "sav"), {"saved.json"})
        self.assertEqual(self.complete("report", "sav"), {"saved.json"})
        self.assertEqual(self.complete("--repeat", ""), set())
        self.assertIn("sleep", self.complete("--repeat", "3", "slee"))
        self.assertEqual(self.complete("--repeat", "3", "sleep", "--qui"), set())

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh_is_given_every_option(self):
        script = '_arguments() { print -l -- "$@" }; complete() { source $1 }; words=("$@"); CURRENT=$#; complete $0'
        for command, options in self.options_by_command().items():
            done = self.execute("zsh", "-fc", f"PREFIX=--; {script}", ROOT / "packaging/rlprof.zsh", RLPROF, *command, "--")
            self.assertEqual((set(re.findall(r"(?m)^\*?(--[a-z-]+)", done.stdout)), done.stderr), (options, ""))
