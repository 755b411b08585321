"""Options, outputs, and the saved result."""
import json
import os
import resource
import socket

from support import MACHINE, ROOT, RlprofTest, load_json

SAMPLE = ROOT / "tests/data/result-format1.json"


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


class Options(RlprofTest):
    def test_help_and_version(self):
        self.assertRegex(self.rlprof("--version").stdout, r"^rlprof \d+\.\d+\.\d+\n$")
        self.assertIn("rlprof report", self.rlprof("--help").stdout)
        self.assertIn("--machine", self.rlprof("report", "--help").stdout)

    def test_mistakes_are_refused_before_the_program_starts(self):
        (self.dir / "plain").write_text("text\n")
        (self.dir / "roofs.json").write_bytes(MACHINE.read_bytes())
        for options, words in (("--bogus", "--bogus"), ("-x", "-x"), ("--quiet=1", "no value"), ("--repeat 0", "--repeat"),
                               ("--backend magic", "magic"), ("--cache 32K", "--cache"), ("--json nowhere/x", "nowhere"),
                               ("--json .", "directory"), ("--json --quiet", "file name"), ("--json x --output ./x", "both"),
                               ("--machine plain", "plain"), ("--machine roofs.json --json roofs.json", "input"),
                               ("--backend pmu --cache 32K,1M,32M", "--cache"), ("--quiet report", "options go after")):
            with self.subTest(options):
                done = self.rlprof(*options.split(), "touch", "ran")
                self.assertEqual(done.returncode, 125)
                self.assertIn(words, done.stderr)
                self.assertEqual(sorted(os.listdir(self.dir)), ["plain", "roofs.json"])


class Outputs(RlprofTest):
    def wrap(self, *arguments, **options):
        return self.rlprof("--machine", MACHINE, *arguments, **options)

    def test_quiet_and_output(self):
        self.assertEqual(self.wrap("--quiet", "true").stderr, "")
        self.assertEqual(self.wrap("--output", "report.txt", "true").stderr, "")
        self.assertIn("bound", (self.dir / "report.txt").read_text())

    def test_names_expand(self):
        self.env["OMPI_COMM_WORLD_RANK"] = "12"
        parent = self.wrap("--json", "%r.%h.%p.100%%", "sh", "-c", "echo $PPID").stdout.strip()
        self.assertEqual(load_json((self.dir / f"12.{socket.gethostname()}.{parent}.100%").read_text())["rank"], 12)

    def test_stdout_follows_what_the_program_wrote(self):
        for name in ("-", "/dev/stdout", "log"):
            with self.subTest(name), open(self.dir / "log", "w") as log:
                self.wrap("--json", name, "echo", "first", stdout=log)
                first, rest = (self.dir / "log").read_text().split("\n", 1)
                self.assertEqual((first, load_json(rest)["format"]), ("first", 1))

    def test_links_modes_and_fifos_survive(self):
        link, target, fifo = self.dir / "link", self.dir / "target", self.dir / "fifo"
        link.symlink_to("target")
        self.wrap("--json", link, "true")
        target.chmod(0o600)
        os.mkfifo(fifo)
        with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.wrap("--json", link, "--output", fifo, "false")
            self.assertIn("bound", reader.read())
        self.assertTrue(link.is_symlink() and fifo.is_fifo())
        self.assertEqual((load_json(target.read_text())["exit_status"], target.stat().st_mode & 0o777), (1, 0o600))

    def test_a_full_disk_loses_neither_the_report_nor_the_status(self):
        for option in ("--json", "--output"):
            done = self.wrap(option, "/dev/full", "true")
            self.assertEqual(done.returncode, 125)
            self.assertIn("No space", done.stderr)
            self.assertIn("bound", done.stderr)
        self.assertEqual(self.wrap("--json", "/dev/full", "sh", "-c", "exit 9").returncode, 9)

    def test_a_closed_pipe_is_an_error_only_where_a_run_would_be_lost(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for option in ("--json", "--output"):
            done = self.wrap("--quiet", option, "-", "true", stdout=writer)
            self.assertEqual(done.returncode, 125)
            self.assertRegex(done.stderr, "(?s)Broken pipe.*bound")
        done = self.rlprof("report", SAMPLE, stdout=writer)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_help_that_cannot_be_written_is_an_error(self):
        for command in ((), ("report",), ("doctor",)):
            with open("/dev/full", "w") as full:
                done = self.rlprof(*command, "--help", stdout=full)
            self.assertEqual(done.returncode, 125)
            self.assertIn("No space", done.stderr)

    def test_a_failed_write_keeps_the_old_file(self):
        (self.dir / "old").write_text("precious")
        done = self.rlprof("report", "--json", "old", SAMPLE, restore_signals=False,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual(done.returncode, 125)
        self.assertEqual(os.listdir(self.dir), ["old"])
        self.assertEqual((self.dir / "old").read_text(), "precious")


class SavedResults(RlprofTest):
    def test_a_saved_result_shows_what_the_run_did(self):
        done, result = self.profile("sh", "-c", "exit 3")
        self.assertEqual(self.rlprof("report", "result.json").stdout, done.stderr.lstrip())
        self.assertEqual(load_json(self.rlprof("report", "--json", "-", "result.json").stdout), result)

    def test_an_output_does_not_replace_a_program_on_the_path(self):
        program = self.dir / "app"
        program.write_text("#!/bin/sh\n")
        program.chmod(0o755)
        done = self.rlprof("--machine", MACHINE, "--json", "app", "app", env={**self.env, "PATH": str(self.dir)})
        self.assertEqual((done.returncode, program.read_text()), (125, "#!/bin/sh\n"))

    def test_format_1_opens_whole_however_it_was_saved(self):
        clean = SAMPLE.read_text()
        for text in (clean, "\ufeff\r\n" + clean.replace("\n", "\r\n")):
            done = self.rlprof("report", "--json", "-", "-", input=text)
            self.assertIn("Memory-bound", done.stderr)
            self.assertLessEqual(set(leaves(load_json(clean))), set(leaves(load_json(done.stdout))))

    def test_a_bad_file_names_its_fault(self):
        clean = SAMPLE.read_text()
        for contents, words in ((b"", "empty"), (clean[:200].encode(), "cut short"), (clean.encode("utf-16"), "UTF-16"),
                                (b'{"a": 1.', "cut short"), (b'{"a": 1e-', "cut short"), (b'{"a": nu', "cut short"),
                                (b'{"a": "\xc3', "cut short"), (b'{"a": 1.}', "not valid"), (b"{} x", "not valid"),
                                (b"[]", "list"), (b'{"format": 2}', "newer"), (b'{"format": 1}', "total"),
                                (json.dumps(dict(load_json(clean), command=[])).encode(), "command"),
                                (json.dumps(dict(load_json(clean), user_seconds="1")).encode(), "user_seconds")):
            with self.subTest(words):
                (self.dir / "bad").write_bytes(contents)
                done = self.rlprof("report", "bad")
                self.assertEqual(done.returncode, 125)
                self.assertIn(words, done.stderr)

    def test_another_machine_sets_another_limit(self):
        result = load_json(SAMPLE.read_text())
        slower = dict(result["machine"], cpu="Slower")
        slower["memory"] = [dict(roof, gb_per_s=roof["gb_per_s"] / 2) for roof in slower["memory"]]
        (self.dir / "slower").write_text(json.dumps(slower))
        same = load_json(self.rlprof("report", "--machine", SAMPLE, "--json", "-", SAMPLE).stdout)
        done = self.rlprof("report", "--machine", "slower", "--json", "-", SAMPLE)
        self.assertIn("Limit on Slower", done.stderr)
        self.assertAlmostEqual(load_json(done.stdout)["total"]["roof_gflops"], same["total"]["roof_gflops"] / 2)
