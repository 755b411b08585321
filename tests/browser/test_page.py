"""The HTML page, as a user with a mouse or a keyboard meets it."""
import itertools
import json
import tempfile
from pathlib import Path

from chromium import Chromium
from made_results import AWKWARD_NAMES, five_functions, many_functions, part, save_result, shown
from made_runs import PRODUCT, SOURCE, STREAM, save_thousand, save_three_phases
from support import MACHINE, RlprofTest

SCREENS = [(390, 844), (1280, 720), (1440, 900)]
NAMES = "tbody.function .name"
# The text of each element that its own box, its cell or the screen cuts off. A phase's name may be, by design.
CLIPPED = """[...document.querySelectorAll("h1, h2, h3, th, td, code, p, dd, .name, [role=tab], svg text")].filter(e => {
    const box = e.getBoundingClientRect(), home = (e.closest("svg") || document.documentElement).getBoundingClientRect();
    const overflows = !e.closest("svg") && e.scrollWidth > e.clientWidth + 1;
    return box.width > 0 && (overflows || box.left < home.left - 1 || box.right > home.right + 1);
}).map(e => e.textContent)"""
# Notes each control that gets the focus.
WATCH_FOCUS = "document.addEventListener('focusin', event => event.target.wasFocused = true)"


def row(part_id):
    return f'tbody[data-part="{part_id}"]'


def dot(part_id):
    return f'.dot[data-part="{part_id}"]'


def tab(name):
    return f'[role="tab"][data-tab="{name}"]'


class PageTest(RlprofTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)
        scratch = tempfile.TemporaryDirectory(prefix="rlprof-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.three_phases = save_three_phases(Path(scratch.name) / "run.json")

    def show_files(self, *arguments, scheme="light", screen=SCREENS[-1]):
        self.page = self.dir / "page.html"
        done = self.rlprof("report", "--plot", self.page, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.browser.call("Emulation.setEmulatedMedia", features=[dict(name="prefers-color-scheme", value=scheme)])
        self.reopen(screen)

    def reopen(self, screen):
        self.browser.resize(*screen)
        self.browser.open(self.page)

    def show(self, functions, **options):
        self.show_files(save_result(self.dir / "run.json", functions), **options)

    def tearDown(self):
        self.browser.evaluate("0")
        for event in "Runtime.exceptionThrown", "Log.entryAdded":
            self.assertEqual(self.browser.seen(event), [])
        requests = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [self.page.as_uri()])

    def text(self, selector):
        [text] = self.browser.texts(selector)
        return text

    def parts(self, selector):
        return self.browser.each_visible(selector, "e.dataset.part")

    def tab_to(self, selector):
        for _ in range(40):
            self.browser.press("Tab")
            if self.browser.boxes(f"{selector}:focus"):
                return
        self.fail(f"Tab does not reach {selector}")

    def assertInView(self, selector):
        """It is on the screen, and no sticky heading or plot lies over it."""
        self.browser.settle()
        self.assertEqual(self.browser.each_visible(selector, """(box => e.contains(document.elementFromPoint(
            box.x + box.width / 2, box.y + box.height / 2)))(e.getBoundingClientRect())"""), [True], selector)

    def assertNothingIsClipped(self):
        self.assertEqual(self.browser.evaluate(CLIPPED), [])
        self.assertEqual(self.browser.each_visible("html", "e.scrollWidth - e.clientWidth"), [0])

    def test_the_top_says_what_limits_it_where_and_what_a_fix_gains(self):
        self.show_files(self.three_phases)
        self.assertIn("memory-bound", self.text(".verdict"))
        first = ".tips li:first-child"
        self.assertEqual([self.text(f"{first} {piece}") for piece in ("h3 b", ".gain strong", "code")],
                         ["DRAM bandwidth", "34%", SOURCE[1].strip()])
        self.assertRegex(self.text(f"{first} .link"), r"^simulation_of.*:2$")
        self.assertEqual(self.browser.texts(".tips h3")[-1], "Unused cores")
        self.browser.click(f"{first} .link")
        self.assertEqual(self.parts("tbody.chosen"), ["0l0"])
        self.assertIn("waits on DRAM bandwidth", self.text(".chosen .causes"))

    def test_lines_functions_arrays_and_calls_lead_to_each_other(self):
        self.show_files(self.three_phases)
        self.browser.click(f'{row("0l0")} .name')
        for target, open_tab in ("0f0", "Functions"), ("0a0", "Arrays"), ("0f0", "Functions"), ("0c3", "Calls"):
            self.browser.click(f'.chosen [data-target="{target}"]')
            self.assertEqual((self.parts("tbody.chosen"), self.text('[aria-selected="true"]')), ([target], open_tab))
            self.assertInView(".chosen .name")

    def test_a_name_is_short_and_its_row_opens_to_the_full_one(self):
        self.show_files(self.three_phases)
        self.browser.click(tab("functions"))
        self.assertEqual(self.browser.texts(NAMES)[:2], ["dense_assignment_loop::run", "gebp_kernel::operator()"])
        self.assertEqual(self.browser.texts(".loop .name"), ["loop at 0x4000", "loop at 0x4040", "loop at 0x4080"])
        self.assertEqual(self.browser.texts(".full"), [])
        self.browser.click(f'{row("0f0")} .name')
        self.assertEqual(self.text(".full"), STREAM)

    def test_instances_of_one_template_are_told_apart(self):
        self.show([part(STREAM.replace("scalar_sum_op", operation), 1, gflops, 1)
                   for operation, gflops in (("scalar_sum_op", 2), ("scalar_max_op", 9))])
        self.assertEqual(self.browser.texts(".function th small"), ["solver.c:10, with scalar_sum_op", "solver.c:10, with scalar_max_op"])
        self.assertIn("(scalar_max_op)", self.text(".plot svg"))
        self.show([part(PRODUCT.replace("-1, -1, 0", f"-1, {columns}, 0"), 1, 2, 1) for columns in (1, 3)])
        self.assertEqual(self.browser.texts(".function th small")[1], "solver.c:10, with Matrix<double, -1, 3, 0, -1, -1>")

    def test_pointing_at_a_dot_tells_of_it_and_marks_its_row(self):
        self.show(five_functions())
        self.assertEqual(self.browser.texts("#tooltip"), [])
        self.browser.hover(dot("0f0"))
        for fact in "Grid::sweep", "2.90", "memory (DRAM)", "solver.c:10", "55.4 GB":
            self.assertIn(fact, self.text("#tooltip"))
        self.assertEqual(self.parts("tbody.pointed"), ["0f0"])
        self.browser.hover(row("0f1"))
        self.assertEqual(self.parts(".dot.pointed"), ["0f1"])
        self.browser.click(dot("0f2"))
        self.browser.hover("h1")
        self.assertEqual((self.parts("tbody.chosen"), self.browser.texts("#tooltip, .pointed")), (["0f2"], []))

    def test_a_dot_shows_the_ceiling_that_holds_it_down(self):
        def height_of(selector):
            [box] = self.browser.boxes(selector)
            return box["y"] + box["height"] / 2
        self.show_files(self.three_phases)
        self.assertRegex(self.text("#ceiling"), r":2 Takes 2.00 s, at \d+% of DRAM bandwidth")
        self.assertGreater(self.browser.boxes(".roof-line")[0]["height"], 20, "the DRAM roof slopes")
        self.assertEqual(self.browser.boxes(".lift-line"), [])
        self.browser.hover(dot("0l2"))
        self.assertIn("Held down by mispredicted branches: 50% of its time.", self.text("#ceiling"))
        # Without half of its time it would run at 2 GFlop/s, which is this far from its 1 towards the 40 of the product.
        rise = (height_of(dot("0l2")) - self.browser.boxes(".lift-line")[0]["top"]) / (height_of(dot("0l2")) - height_of(dot("0l1")))
        self.assertAlmostEqual(40 ** rise, 2, delta=0.1)
        self.assertLess(height_of(".roof-line"), height_of(".lift-line"))

    def test_the_rest_follows_a_stretch_of_the_timeline(self):
        self.show_files(self.three_phases)
        self.browser.click(".phases button:nth-child(2)")
        self.assertEqual(self.browser.texts(".readout strong"), ["1.00", "40.0", "2.00"])
        self.assertEqual(self.browser.texts(".readout li"), ["arithmetic40%"])
        self.assertEqual(self.parts("tbody:not(.faded)"), ["0l1"])
        self.assertEqual(sorted(self.parts(".dot:not(.faded)")), ["0l1", "0w0"])
        [diamond], [product] = self.browser.boxes(".sum"), self.browser.boxes(dot("0l1"))
        self.assertAlmostEqual(diamond["x"] + diamond["width"] / 2, product["x"] + product["width"] / 2, delta=1)
        self.browser.click(tab("calls"))
        self.assertEqual(self.browser.texts("tbody:not(.faded) .name"), ["main", "gebp_kernel::operator()"])

        self.browser.drag(".tracks", 1.1 / 3.5, 2.6 / 3.5)
        cut = json.loads(self.rlprof("report", "--from", 1.1, "--to", 2.6, "--json", "-", self.three_phases).stdout)["total"]
        for text, value in zip(self.browser.texts(".readout strong"),
                               (cut["seconds"], cut["gflops"], cut["dram_bytes"] / cut["seconds"] / 1e9), strict=True):
            self.assertAlmostEqual(float(text) / value, 1, delta=0.02)
        self.browser.click(".readout .link")
        self.assertEqual((self.text(".readout h3"), self.browser.texts(".faded, .sum")), ("The whole run", []))

    def test_a_stretch_keeps_each_python_line_that_calls_its_function(self):
        result = json.loads(self.three_phases.read_text())
        figures = dict(seconds=0.1, flops=0, dram_bytes=0)
        result["stacks"] += [dict(figures, caller=None, name="step", file=result["lines"][2]["file"], line=4),
                             dict(figures, caller=len(result["stacks"]), name=STREAM)]
        (self.dir / "run.json").write_text(json.dumps(result))
        self.show_files(self.dir / "run.json")
        self.browser.click(".phases button:first-child")
        self.assertEqual(self.parts("tbody:not(.faded)"), ["0l0", "0l2"])

    def test_a_stretch_keeps_a_long_function_that_leads_no_step_where_its_bound_is(self):
        result = json.loads(self.three_phases.read_text())
        for step in result["timeline"]:
            step["function"] = PRODUCT if step["function"] == STREAM else step["function"]
        (self.dir / "run.json").write_text(json.dumps(result))
        self.show_files(self.dir / "run.json")
        self.browser.click(".phases button:first-child")
        self.assertEqual(self.parts("tbody:not(.faded)"), ["0l0", "0l1"])
        self.browser.click(".phases button:last-child")
        self.assertEqual(self.parts("tbody:not(.faded)"), ["0l2"])

    def test_no_roof_strikes_through_a_label_and_no_label_hides_a_dot(self):
        for screen, intensity, gflops in itertools.product(SCREENS[::2], (0.01, 1), (30, 42)):
            self.show([part("f", 2, gflops, 10), part("g", 1, 2 * intensity, intensity)], screen=screen)
            labels = self.browser.each_visible(".plot text:not([transform])", "[e.textContent, e.getBoundingClientRect().toJSON()]")
            roofs = [box for box in self.browser.boxes('.plot path[stroke="var(--ink)"]') if box["height"] < 4]
            for (text, label), box in itertools.product(labels, roofs + self.browser.boxes(dot("0f0"))):
                middle = label["y"] + label["height"] / 2
                is_struck = box["top"] - 2 < middle < box["bottom"] + 2 and label["left"] < box["x"] + box["width"] / 2 < label["right"]
                self.assertFalse(is_struck, text)

    def test_the_call_tree_folds(self):
        self.show_files(self.three_phases)
        self.browser.click(tab("calls"))
        self.assertEqual(self.parts("tbody"), ["0c0", "0c3", "0c4", "0c5", "0c1"])
        self.browser.click(f'{row("0c1")} .fold')
        self.assertEqual(self.browser.texts(".name")[-2:], ["prepare", "allocate"])
        self.browser.click(f'{row("0c0")} .fold')
        self.assertEqual(self.browser.texts(".name"), ["main"])

    def test_a_region_has_a_row_and_a_dot(self):
        self.show_files("--region", "time step", self.three_phases)
        self.assertEqual(self.browser.texts("tbody th"), ["time step40 calls"])
        self.browser.hover(row("0r0"))
        self.assertEqual(self.parts(".dot.pointed"), ["0r0"])

    def test_nothing_is_clipped_and_a_row_is_seen_with_its_dot(self):
        self.show_files(self.three_phases)
        for screen in SCREENS:
            with self.subTest(screen=screen):
                self.reopen(screen)
                for name in "lines", "regions", "calls", "arrays", "run", "functions":
                    self.browser.each_visible(tab(name), "e.click()")
                    self.browser.each_visible("tbody:first-of-type .name", "e.click()")
                    self.assertNothingIsClipped()
                self.assertLess(max(box["height"] for box in self.browser.boxes("tbody > tr:first-child")), 90)
                sizes = self.browser.each_visible(".plot text", "e.getAttribute('font-size') * e.ownerSVGElement.getScreenCTM().a")
                self.assertGreater(min(sizes), 9)
                self.assertEqual(self.browser.each_visible("#ceiling", "e.scrollHeight - e.clientHeight"), [0])
                self.browser.hover(f'{row("0f2")} .name')
                for selector in f'{row("0f2")} .name', dot("0f2"), "thead":
                    self.assertInView(selector)

    def test_the_keyboard_reaches_everything(self):
        def unreached(selector):
            return [text for text in self.browser.each_visible(selector, "e.wasFocused ? null : e.outerHTML") if text]
        self.show_files(self.three_phases)
        for screen in SCREENS:
            with self.subTest(screen=screen):
                self.reopen(screen)
                self.browser.evaluate(WATCH_FOCUS)
                self.tab_to(".dot")
                self.browser.press(*["ArrowRight"] * 3)
                self.assertIn(":4", self.text("#tooltip b"))
                self.assertEqual(unreached(".dot"), [])
                self.tab_to(f'{row("0l3")} .name')
                self.assertEqual(unreached("button, input[type=range], :checked"), [])

                self.browser.each_visible(dot("0l1"), "e.focus()")
                self.browser.press("Enter")
                self.assertInView(f'{row("0l1")}.chosen .name:focus')
                self.browser.press("ArrowUp", "Enter")
                self.assertInView(f'{row("0l0")}.chosen .name:focus')
                self.browser.each_visible(tab("lines"), "e.focus()")
                self.browser.press("ArrowRight")
                self.assertEqual(self.text('[aria-selected="true"]'), "Functions")
                self.browser.each_visible(".sliders :first-child", "e.focus()")
                self.browser.press("End")
                self.assertIn("branches", self.text(".readout li"))
                self.browser.press("Escape")
                self.assertEqual(self.text(".readout h3"), "The whole run")

    def test_a_level_changes_the_plot_and_the_table_and_keeps_the_sort(self):
        self.show([part("tiled", 2, 9, 8, l2_read_bytes=9e9, l2_write_bytes=9e9, l2_bytes=18e9), part("plain", 1, 9, 4)])
        self.browser.click("thead th:nth-child(4) button")
        self.assertEqual((self.browser.texts(NAMES), self.browser.texts(".function .intensity")), (["tiled", "plain"], ["8.00", "4.00"]))
        self.browser.click('#levels [value="1"] + span')
        self.assertEqual((self.browser.texts(NAMES), self.browser.texts(".function .intensity")), (["plain", "tiled"], ["2.00", "1.00"]))
        self.assertEqual(self.browser.texts(".function .bytes"), ["4.50 GB", "18.0 GB"])
        self.assertIn("of L2 traffic", self.text(".plot svg"))
        self.browser.hover(dot("0f1"))
        self.assertIn("L2 GB/s", self.text("#tooltip"))

    def test_sorting_goes_by_value_and_keeps_loops_with_their_function(self):
        self.show(five_functions())
        by_speed = ["dgemm_kernel", "norm", "Grid::sweep", "equation_of_state", "spmv"]
        self.browser.click("thead th:nth-child(3) button")
        self.assertEqual(self.browser.texts(NAMES), by_speed)
        self.browser.click("thead th:nth-child(3) button")
        self.assertEqual(self.browser.texts(NAMES), by_speed[::-1])
        self.assertEqual(self.browser.texts(".function:has(+ .loop + .loop) .name"), [by_speed[2]])
        self.browser.click("thead th:nth-child(1) button")
        self.assertEqual(self.browser.texts(NAMES), sorted(by_speed, key=str.lower))

    def test_light_and_dark_follow_the_system_and_the_button(self):
        def plot_is_white():
            return self.browser.each_visible(".plot svg > rect", "getComputedStyle(e).fill") == ["rgb(255, 255, 255)"]
        self.show(five_functions(), scheme="dark")
        self.assertFalse(plot_is_white())
        self.browser.click("#theme")
        self.assertTrue(plot_is_white())

    def test_names_stay_text(self):
        self.show([part(name, 1 - i / 20, 2, 0.1 * 2 ** i, file=name) for i, name in enumerate(AWKWARD_NAMES)])
        expected = [shown(name).replace("\uffff", r"\xef\xbf\xbf") for name in AWKWARD_NAMES]
        self.assertEqual(self.browser.each_visible(".function", "(e.querySelector('.full') || e.querySelector('.name')).textContent"),
                         expected)
        self.browser.hover(dot("0f1"))
        self.assertEqual(self.browser.texts("#tooltip b, #ceiling b"), [expected[1]] * 2)
        self.assertEqual(self.browser.evaluate("document.scripts.length"), 1)

    def test_source_stays_text(self):
        self.show_files(self.three_phases)
        self.assertEqual(self.browser.texts(".source code"), [line.strip() for line in SOURCE[1:4]])
        self.assertEqual(self.browser.evaluate("[document.scripts.length, document.images.length]"), [1, 0])

    def test_labels_do_not_overlap_in_a_crowd(self):
        for seed in range(3):
            self.show(many_functions(200, seed))
            labels = self.browser.each_visible(
                ".plot svg > text:not([transform]):has(tspan)", "[e.textContent, e.getBoundingClientRect().toJSON()]")
            self.assertGreater(len(labels), 6)
            for (one, a), (other, b) in itertools.combinations(labels, 2):
                across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                self.assertFalse(across > 0 and down > 3, f"{one} and {other}")

    def test_an_overlay_links_each_dot_to_its_own_result(self):
        self.show_files(save_result(self.dir / "before.json", [part(STREAM, 2, 1, 0.1), part("g", 1, 20, 9)]),
                        save_result(self.dir / "after.json", [part("g", 1, 20, 9), part(STREAM, 0.5, 4, 0.4)]), MACHINE)
        for screen in SCREENS:
            with self.subTest(screen=screen):
                self.reopen(screen)
                self.assertEqual(self.text("#results :checked + span"), "after")
                self.assertNothingIsClipped()
                self.browser.hover(dot("0f0"))
                self.assertRegex(self.text("#tooltip"), "Resultbefore.*GFlop/s1.00")
                self.browser.click(dot("0f0"))
                self.assertEqual(self.text("#results :checked + span"), "before")
                self.assertInView(f'{row("0f0")}.chosen .name')
        self.browser.each_visible("#results :checked", "e.focus()")
        self.browser.press("ArrowRight", "ArrowRight")
        self.assertIn("Roofs of AMD EPYC", self.text("pre"))

    def test_a_thousand_functions_and_steps(self):
        self.show_files(save_thousand(self.dir / "run.json"))
        self.assertLess(self.page.stat().st_size, 3e6)
        self.assertEqual(self.browser.evaluate("['.function', '.step'].map(kind => document.querySelectorAll(kind).length)"), [1000] * 2)
        for screen in SCREENS:
            with self.subTest(screen=screen):
                self.reopen(screen)
                self.browser.evaluate("document.querySelector('.name').focus()")
                self.browser.press("End")
                self.browser.settle()
                self.assertEqual(self.text(":focus"), "kernel_999::operator()")
                for selector in ":focus", "thead", "#levels":
                    self.assertInView(selector)
                self.assertEqual(self.browser.each_visible("html", "e.scrollWidth - e.clientWidth"), [0])
