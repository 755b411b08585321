"""The terminal plot, SVG, HTML, CSV and Markdown. tests/browser drives the page."""
import contextlib
import csv
import fcntl
import html.parser
import io
import itertools
import json
import math
import os
import pty
import random
import re
import struct
import subprocess
import termios
import tty
import xml.etree.ElementTree as ElementTree

from made_results import AWKWARD_NAMES, five_functions, many_functions, part, save_result, shown
from support import MACHINE, RLPROF, RlprofTest

SVG = "{http://www.w3.org/2000/svg}"
ALL_FILES = ["--plot", "out.svg", "--plot", "out.html", "--csv", "out.csv", "--markdown", "out.md"]
PAPER = ["model", "--ghz", "2.1", "--cores", "4", "--flops-per-cycle", "2", "--bandwidth", "16", "--intensity", "0.25"]


class Plot:
    """An SVG file, read as a person would: by its labels and its axes."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.texts = ["".join(text.itertext()) for text in self.root.iter(f"{SVG}text")]
        self.dots = {group[0].text.rpartition(": ")[0]: group[1] for group in self.root.findall("*[@class='dot']")}
        self.arrows = self.root.findall("*[@class='arrow']")

    def read_off(self, name):
        """A round dot's intensity and speed."""
        def along(anchor, coordinate, pixel):
            ticks = [(float(text.get(coordinate)), math.log(float(text.text))) for text in self.root.iter(f"{SVG}text")
                     if text.get("text-anchor") == anchor and re.fullmatch(r"[\d.]+", text.text)]
            (first, low), (last, high) = ticks[0], ticks[-1]
            return math.exp(low + (high - low) * (pixel - first) / (last - first))
        to_baseline = 0.35 * 14
        dot = self.dots[name]
        return along("middle", "x", float(dot.get("cx"))), along("end", "y", float(dot.get("cy")) + to_baseline)


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


class FormatTest(RlprofTest):
    def succeed(self, *arguments, **options):
        done = self.rlprof(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def save(self, functions, name="run", **more):
        return save_result(self.dir / f"{name}.json", functions, **more).name

    def plot(self, *arguments):
        self.succeed(*arguments, "--plot", "out.svg")
        return Plot(self.dir / "out.svg")

    def read(self, name):
        return (self.dir / name).read_text(encoding="utf-8")

    def rows(self):
        rows = list(csv.DictReader(io.StringIO(self.read("out.csv"))))
        self.assertFalse([row for row in rows if None in row or None in row.values()], "ragged rows")
        return rows


class SvgTest(FormatTest):
    def test_dots_are_where_the_axes_say_and_as_large_as_their_time(self):
        plot = self.plot("report", self.save(five_functions()))
        for name, expected in {"Grid::sweep": (0.11, 2.9), "dgemm_kernel": (18, 44), "spmv": (0.16, 1.1)}.items():
            for read, value in zip(plot.read_off(name), expected):
                self.assertAlmostEqual(read / value, 1, delta=0.01)
        area_ratio = (float(plot.dots["dgemm_kernel"].get("r")) / float(plot.dots["spmv"].get("r"))) ** 2
        self.assertAlmostEqual(area_ratio, 1.2 / 0.6, delta=0.06)
        for label in "Grid::sweep 48%", "fp64 peak 66.1 GFlop/s", "L1 294 GB/s", "memory-bound", "compute-bound":
            self.assertIn(label, plot.texts)

    def test_roofs_are_those_of_the_verdict(self):
        saved = self.save([part("triad", 1, 1.6, 0.0625, "128", "mul")])
        total = json.loads(self.read(saved))["total"]
        texts = self.plot("report", saved).texts
        self.assertIn(f"ridge {total['ridge_intensity']:.3f}", texts)
        self.assertIn(f"DRAM {total['resources']['dram']['roof']:.1f} GB/s", texts)
        self.assertIn(f"roof for its arithmetic {total['resources']['fp']['roof']:.1f} GFlop/s", texts)

    def test_a_crowd_has_labels_for_the_longest(self):
        plot = self.plot("report", self.save(many_functions(200)))
        self.assertGreater(len(plot.dots), 190)
        self.assertEqual([text.split()[0] for text in plot.texts if "kernel_" in text],
                         [f"Model::kernel_{i}" for i in range(8)])

    def test_cache_slopes_that_lie_close_share_a_label(self):
        self.assertIn("L2 169, L3 140 GB/s", self.plot("report", self.save(five_functions())).texts)

    def test_overloads_and_instances_have_labels_of_their_own(self):
        names = ["linear::Vector<float>::axpy()", "linear::Vector<double>::axpy()", "norm(float*)", "norm(double*)"]
        plot = self.plot("report", self.save([part(name, 1, 2, 0.1 * 4 ** i) for i, name in enumerate(names)]))
        for name in names:
            self.assertIn(f"{name} 25%", plot.texts)

    def test_what_has_no_flops_is_named(self):
        plot = self.plot("report", self.save([part("memcpy", 1, 0, 1)]))
        self.assertEqual(plot.dots, {})
        self.assertIn("Not on the roofline: no flops", plot.texts)
        self.assertIn("its traffic 12.0 GB/s", plot.texts)
        plot = self.plot("report", self.save([part("f", 3, 2, 1), part("memcpy", 1, 0, 1)]))
        self.assertIn("Not shown: memcpy (25% of the time, no flops)", plot.texts)

    def test_arrows_join_versions_of_a_program_and_not_other_programs(self):
        before = self.save([part("f", 2, 1, 0.1), part("g", 1, 20, 9)], "before")
        after = self.save([part("g", 1, 20, 9), part("f", 0.5, 4, 0.4)], "after")
        other = self.save([part("h", 1, 3, 2)], "other", command=["other"])
        for command in "report", "diff":
            plot = self.plot(command, before, after)
            self.assertEqual(len(plot.arrows), 2, "for the whole and for f; g has not moved")
            self.assertIn("before 7.33 GFlop/s", plot.texts)
        self.assertEqual(self.plot("report", before, other).arrows, [])

    def test_an_overlaid_dot_lies_on_the_side_of_the_ridge_that_its_text_says(self):
        saved = [self.save([part("f", seconds, 2 / seconds, 0.5, "scalar", "add")], name) for name, seconds in (("old", 2), ("new", 1))]
        total = json.loads(self.read(saved[1]))["total"]
        self.assertEqual(total["ridge_side"], "compute")
        texts = self.plot("report", *saved).texts
        self.assertEqual({text for text in texts if re.search("^ridge|-bound$", text)}, {f"ridge {total['ridge_intensity']:.3f}"})

    def test_a_small_dot_without_dram_traffic_has_its_arrow(self):
        cached = part("cached", 0.005, 3, 0.1, dram_bytes=0, dram_bytes_range=[0, 1e8], dram_read_bytes=0, dram_write_bytes=0)
        plot = self.plot("report", self.save([*five_functions(), cached]))
        self.assertIn("or further right", plot.texts)
        start = "M{cx} {cy}L".format(**plot.dots["cached"].attrib)
        self.assertEqual(sum(path.get("d").startswith(start) for path in plot.root.iter(f"{SVG}path")), 1)

    def test_no_ceiling_strikes_through_a_label(self):
        for seed in range(4):
            root = self.plot("report", self.save(many_functions(30, seed))).root
            dashed = [[float(number) for number in re.findall(r"[\d.]+", path.get("d"))]
                      for path in root.iter(f"{SVG}path") if path.get("stroke-dasharray") == "5 4"]
            labels = [text for text in root.iter(f"{SVG}text") if "kernel_" in text.text]
            self.assertTrue(dashed and labels)
            for label, (x1, y1, x2, y2) in itertools.product(labels, dashed):
                # Such a label is over 100 pixels wide in any font.
                left = float(label.get("x")) - 100 * {None: 0, "middle": 0.5, "end": 1}[label.get("text-anchor")]
                for x in range(math.ceil(max(left, x1)), int(min(left + 100, x2))):
                    self.assertFalse(1 < float(label.get("y")) - (y1 + (y2 - y1) * (x - x1) / (x2 - x1)) < 9, label.text)

    def test_machines_overlay_and_a_limit_elsewhere_lies_on_the_roof(self):
        self.assertIn("limit 4.00 GFlop/s", self.plot(*PAPER, "--json", "paper.json").texts)
        texts = self.plot("report", MACHINE, "paper.json").texts
        self.assertIn("paper: DRAM 16.0 GB/s", texts)
        self.assertIn("machine-format1: DRAM 70.7 GB/s", texts)
        plot = self.plot("report", "--machine", "paper.json", self.save([part("f", 1, 3, 0.1)]))
        self.assertAlmostEqual(plot.read_off("f")[1], 1.6, delta=0.02)
        self.assertIn("a limit, not a measurement", plot.texts)

    def test_a_saved_sweep_is_shown_everywhere(self):
        sweep = [dict(threads=2.0, multiplies=n, intensity=n / 32, core_intensity=n / 24, gflops=n * 1.5, gb_per_s=48,
                      roof_gflops=n * 1.75, bound="memory") for n in (1, 2, 4)]
        machine = json.loads(MACHINE.read_text())
        (self.dir / "m.json").write_text(json.dumps(machine | dict(sweep=sweep)))
        self.assertIn("A=B*C^4", self.succeed("report", "m.json", *ALL_FILES, "--json", "again.json").stdout)
        self.assertIn("2 threads: DRAM 56.0 GB/s", Plot(self.dir / "out.svg").texts)
        self.assertEqual([row["gflops"] for row in self.rows() if row["kind"] == "sweep"], ["1.5", "3", "6"])
        self.assertEqual(len(json.loads(self.read("again.json"))["sweep"]), 3)
        (self.dir / "m.json").write_text(json.dumps(machine | dict(sweep=[dict(threads="two")])))
        self.assertIn('"sweep"', self.rlprof("report", "m.json").stderr)

    def test_any_figures_give_a_well_formed_plot(self):
        rng = random.Random(6)
        sample = self.read(self.save(five_functions()))
        odd = ["null", "0", "1e-300", "1e300", "1e-9", "1e14"]
        keys = "gflops|intensity|seconds|flops|dram_bytes|rate|roof|roof_gflops|peak_gflops|fraction_of_roof"
        drawn = 0
        for _ in range(40):
            points, _, machine = sample.partition('"machine"')
            points = re.sub(rf'("(?:{keys})": )[\d.e+-]+',
                            lambda found: found[1] + rng.choice(odd) if rng.random() < 0.15 else found[0], points)
            (self.dir / "odd.json").write_text(f'{points}"machine"{machine}')
            done = self.rlprof("report", "--text-plot", "always", *ALL_FILES, *["odd.json"] * rng.randint(1, 2))
            self.assertIn(done.returncode, (0, 125), done.stderr)
            if done.returncode == 0:
                drawn += 1
                Plot(self.dir / "out.svg")
                self.assertNotRegex(self.read("out.svg"), r"[ML\"-](nan|inf)")
        self.assertGreater(drawn, 10)


class TableTest(FormatTest):
    def test_csv_has_every_part_with_the_values_of_the_json(self):
        saved = self.save(five_functions(), regions=[part("solve", 2, 2, 0.1, calls=20)])
        self.succeed("report", saved, "--csv", "out.csv")
        result = json.loads(self.read(saved))
        points = [result["total"], *(point for function in result["functions"]
                                     for point in [function, *function.get("loops", [])]), *result["regions"]]
        rows = self.rows()
        self.assertEqual([row["kind"] for row in rows], "total function loop loop".split() + ["function"] * 4 + ["region"])
        for row, point in zip(rows, points):
            for key in row.keys() & point.keys() - {"name"}:
                if isinstance(point[key], (bool, str)):
                    self.assertEqual(row[key], str(point[key]).lower(), key)
                elif point[key] is None:
                    self.assertEqual(row[key], "", key)
                else:
                    self.assertAlmostEqual(float(row[key]), point[key], delta=point[key] * 1e-8, msg=key)
        self.assertEqual((rows[3]["inlined"], rows[3]["line"], rows[-1]["calls"]), ("axpy", "7", "20"))

    def test_csv_of_several_files_has_one_header(self):
        self.succeed("report", "--csv", "out.csv", self.save(five_functions(), "a"), self.save(five_functions(), "b"))
        self.assertEqual([row["source"] for row in self.rows() if row["kind"] == "total"], ["a.json", "b.json"])
        done = self.rlprof("report", "--csv", "mixed.csv", "a.json", MACHINE)
        self.assertEqual(done.returncode, 125)
        self.assertIn("cannot share --csv", done.stderr)
        self.assertFalse((self.dir / "mixed.csv").exists())

    def test_markdown_says_what_it_leaves_out(self):
        text = self.succeed("report", self.save(many_functions(50)), "--markdown", "-").stdout
        self.assertIn("- **Speed:** ", text)
        self.assertEqual(text.count("| `physics::"), 20)
        self.assertIn("And 30 more functions; --csv lists all.", text)

    def test_markdown_leaves_out_start_up(self):
        saved = self.save([part("solve", 1, 2, 1), part("copy", 0.1, 0, 1), part("relocate", 0.001, 0, 1)])
        text = self.succeed("report", saved, "--markdown", "-").stdout
        self.assertEqual(re.findall(r"^\| `(\w+)`", text, re.MULTILINE), ["solve", "copy"])

    def test_each_function_is_saved_on_a_line_of_its_own(self):
        text = self.read(self.save(many_functions(600)))
        on_lines = [json.loads(line.rstrip(",")) for line in text.splitlines() if line.startswith('    {"name"')]
        self.assertEqual((len(on_lines), on_lines), (600, json.loads(text)["functions"]))

    def test_a_saved_file_shows_what_the_live_command_did(self):
        for live in PAPER, ["--machine", MACHINE]:
            program = [] if live is PAPER else ["awk", "BEGIN { for (i = 1; i < 50000; i++) x += 1 / i }"]
            self.succeed(*live, *ALL_FILES, "--json", "awk.json", *program)
            first = [self.read(name) for name in ("out.svg", "out.html", "out.md")]
            self.succeed("report", *ALL_FILES, "awk.json")
            self.assertEqual([self.read(name) for name in ("out.svg", "out.html", "out.md")], first)

    def test_a_bad_option_is_refused_before_the_program_runs(self):
        for option, hint in (["--plot", "x.png"], ".svg or .html"), (["--text-plot", "yes"], "always or never"):
            done = self.rlprof(*option, "touch", "ran")
            self.assertEqual(done.returncode, 125)
            self.assertIn(hint, done.stderr)
        self.assertFalse((self.dir / "ran").exists())
        self.succeed(*PAPER, "--plot", "X.HTM")
        self.assertTrue(self.read("X.HTM").startswith("<!DOCTYPE html>"))


class UserTextTest(FormatTest):
    def test_names_stay_text(self):
        for names in AWKWARD_NAMES[:5], AWKWARD_NAMES[5:]:
            saved = self.save([part(name, 1 - i / 20, 2, 0.1 * 3 ** i, file=name) for i, name in enumerate(names)])
            text = self.succeed("report", saved, *ALL_FILES, "--text-plot", "always").stdout
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f]")
            in_xml = [shown(name).replace("\uffff", r"\xef\xbf\xbf") for name in names]
            self.assertLessEqual({name for name in in_xml if len(name) < 20}, Plot(self.dir / "out.svg").dots.keys())
            page = Page(self.dir / "out.html")
            self.assertEqual([name for name in in_xml if name not in "".join(page.texts)], [])
            self.assertEqual(page.tags.count("script"), 1)
            self.assertEqual([row["name"] for row in self.rows()[1:]],
                             ["'" * (name[0] in "=@") + shown(name) for name in names])
            table = [line for line in self.read("out.md").splitlines() if line.startswith("| `")]
            cells = [re.split(r"(?<!\\)\|", line) for line in table]
            self.assertEqual({len(row) for row in cells}, {12})
            self.assertEqual([re.fullmatch(r" (`+) ?(.*?) ?\1 ", row[1])[2].replace(r"\|", "|") for row in cells],
                             [shown(name) for name in names])

    def test_invalid_utf8_in_a_command_stays_text(self):
        program = self.dir / os.fsdecode(b"=<\xff>")
        program.symlink_to("/bin/sh")
        self.succeed("--machine", MACHINE, *ALL_FILES, program, "-c", ":", os.fsdecode(b"\xc3\x1b[2J"))
        title = r"=<\xff> -c : '\xc3\x1b[2J'"
        self.assertIn(title, Plot(self.dir / "out.svg").texts)
        self.assertIn(title, Page(self.dir / "out.html").texts)
        self.assertTrue(self.rows()[0]["source"].endswith(r"=<\xff>"))
        self.assertRegex(self.read("out.md"), r"^### `.*=<\\xff>.*\\xc3\\x1b\[2J.*`\n")


class TerminalTest(FormatTest):
    def on_terminal(self, *arguments, columns=120, **variables):
        """The plot's lines, as a terminal receives them."""
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
        env = self.env | dict(TERM="xterm", LC_ALL="C.UTF-8", NO_COLOR="") | variables
        with open(ours, "rb", buffering=0) as screen:
            running = subprocess.Popen([RLPROF, "report", *arguments], stdout=theirs, cwd=self.dir, env=env)
            os.close(theirs)
            received = b""
            with contextlib.suppress(OSError):  # how a terminal tells of the end
                while more := screen.read(4096):
                    received += more
        self.assertEqual(running.wait(), 0)
        return received.decode().partition("GFlop/s on 1 thread\n")[2].splitlines()

    def test_a_terminal_gets_a_plot_that_fits(self):
        saved = self.save([*five_functions(), part("\u6f22" * 40, 1, 2, 0.5), part("long" * 40, 1, 1, 5)])
        for columns, most in (120, 80), (64, 64):
            lines = self.on_terminal(saved, columns=columns, NO_COLOR="1")
            self.assertEqual(len(lines), 14)
            self.assertLessEqual(max(len(line) + line.count("\u6f22") for line in lines), most)
        self.assertRegex("\n".join(lines), r"1 Grid::sweep 33%")
        self.assertEqual(self.on_terminal(saved, columns=40), [])
        self.assertEqual(self.on_terminal(saved, "--text-plot", "never"), [])

    def test_markers_lie_as_their_functions_do(self):
        lines = [line[9:52] for line in self.on_terminal(self.save(five_functions()), NO_COLOR="1")[:12]]
        spots = {mark: (line.index(mark), -row) for row, line in enumerate(lines) for mark in "12345" if mark in line}
        self.assertEqual(sorted(spots, key=lambda mark: spots[mark][0]), list("13542"))
        self.assertLess(spots["3"][1], spots["1"][1])
        self.assertLess(spots["1"][1], spots["2"][1])

    def test_colour_and_characters_follow_the_environment(self):
        saved = self.save([*five_functions(), part("caf\u00e9", 1, 2, 0.5)])
        plot = "".join(self.on_terminal(saved))
        self.assertIn("\x1b[", plot)
        self.assertRegex(plot, "[\u2801-\u28ff]")
        self.assertNotIn("\x1b", "".join(self.on_terminal(saved, NO_COLOR="1") + self.on_terminal(saved, TERM="dumb")))
        plot = "".join(self.on_terminal(saved, LC_ALL="C"))
        self.assertTrue(plot and plot.isascii())

    def test_a_pipe_gets_no_plot_unless_asked_and_never_colour(self):
        saved = self.save(five_functions())
        self.assertNotIn("GFlop/s on 1 thread\n", self.succeed("report", saved).stdout)
        text = self.succeed("report", saved, "--text-plot", "always", env=self.env | dict(TERM="xterm")).stdout
        self.assertIn("GFlop/s on 1 thread\n", text)
        self.assertNotIn("\x1b", text)
