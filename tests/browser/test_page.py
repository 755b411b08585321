"""The HTML page, as a user with a mouse meets it."""
import itertools

from chromium import Chromium
from made_results import AWKWARD_NAMES, five_functions, many_functions, part, save_result, shown
from support import MACHINE, RlprofTest

NAMES = "tr.function th"


class PageTest(RlprofTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def show_files(self, *files, scheme="light"):
        page = self.dir / "page.html"
        done = self.rlprof("report", "--plot", page, *files)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.browser.call("Emulation.setEmulatedMedia", features=[dict(name="prefers-color-scheme", value=scheme)])
        self.browser.open(page)

    def show(self, functions, **options):
        self.show_files(save_result(self.dir / "run.json", functions), **options)

    def tearDown(self):
        self.browser.evaluate("0")
        for event in "Runtime.exceptionThrown", "Log.entryAdded":
            self.assertEqual(self.browser.seen(event), [])
        requests = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [(self.dir / "page.html").as_uri()])

    def test_pointing_at_a_dot_tells_of_it_and_marks_its_row(self):
        self.show(five_functions())
        self.assertEqual(self.browser.texts("#tooltip"), [])
        self.browser.hover('.dot[data-part="0f0"]')
        [tooltip] = self.browser.texts("#tooltip")
        for fact in "Grid::sweep(double const*, double*) const", "2.90", "memory (DRAM)", "solver.c:41", "blas.h:7":
            self.assertIn(fact, tooltip)
        self.assertEqual(self.browser.texts("tr.function.pointed th"), ["Grid::sweep(double const*, double*) const"])
        self.browser.hover("h1")
        self.assertEqual(self.browser.texts("#tooltip, .pointed"), [])

    def test_a_row_marks_its_dot_and_a_click_keeps_the_mark(self):
        self.show(five_functions())
        self.browser.hover('tr[data-part="0f1"]')
        self.assertEqual(self.browser.each_visible(".dot.pointed", "e.dataset.part"), ["0f1"])
        self.browser.click('.dot[data-part="0f2"]')
        self.browser.hover("h1")
        self.assertEqual(self.browser.texts("tr.chosen th"), ["spmv"])

    def test_a_level_moves_the_dots_and_changes_the_table(self):
        self.show(five_functions())
        intensity = 'tr[data-part="0f1"] td:nth-child(n+6):nth-child(even)[data-level]'
        self.assertEqual(self.browser.texts(intensity), ["18.0"])
        self.browser.click('input[value="l2"]')
        self.assertEqual(self.browser.texts(intensity), ["9.00"])
        [plot] = self.browser.texts("svg")
        self.assertIn("of L2 traffic", plot)
        self.browser.hover('.dot[data-part="0f1"]')
        self.assertIn("L2 GB/s", self.browser.texts("#tooltip")[0])

    def test_sorting_goes_by_value_and_keeps_loops_with_their_function(self):
        self.show(five_functions())
        by_speed = ["dgemm_kernel", "norm", "Grid::sweep(double const*, double*) const", "equation_of_state", "spmv"]
        self.browser.click("thead th:nth-child(4)")
        self.assertEqual(self.browser.texts(NAMES), by_speed)
        self.browser.click("thead th:nth-child(4)")
        self.assertEqual(self.browser.texts(NAMES), by_speed[::-1])
        self.assertEqual(self.browser.texts("tr.function:has(+ tr.loop) th"), [by_speed[2]])
        self.browser.click("thead th:nth-child(1)")
        self.assertEqual(self.browser.texts(NAMES), sorted(by_speed, key=str.lower))

    def test_light_and_dark_follow_the_system_and_the_button(self):
        def plot_is_white():
            return self.browser.each_visible("svg > rect", "getComputedStyle(e).fill") == ["rgb(255, 255, 255)"]
        self.show(five_functions(), scheme="dark")
        self.assertFalse(plot_is_white())
        self.browser.click("#theme")
        self.assertTrue(plot_is_white())

    def test_names_stay_text(self):
        self.show([part(name, 1 - i / 20, 2, 0.1 * 2 ** i, file=name) for i, name in enumerate(AWKWARD_NAMES)])
        expected = [shown(name).replace("\uffff", r"\xef\xbf\xbf") for name in AWKWARD_NAMES]
        self.assertEqual(self.browser.texts(NAMES), expected)
        self.browser.hover('.dot[data-part="0f0"]')
        self.assertEqual(self.browser.texts("#tooltip b"), [expected[0]])
        self.assertEqual(self.browser.evaluate("document.scripts.length"), 1)

    def test_level_labels_do_not_overlap_in_a_crowd(self):
        for seed in range(6):
            self.browser.events.clear()
            self.show(many_functions(200, seed))
            self.assertEqual(len(self.browser.texts(NAMES)), 200)
            self.assertLabelsAreApart()

    def assertLabelsAreApart(self):
        labels = self.browser.each_visible(
            "svg > text:not([transform]):has(tspan)", "[e.textContent, e.getBoundingClientRect().toJSON()]")
        self.assertGreater(len(labels), 8)
        for (one, a), (other, b) in itertools.combinations(labels, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            self.assertFalse(across > 0 and down > 3, f"{one} and {other}")

    def test_the_whole_table_is_in_view_beside_the_plot(self):
        self.show(five_functions())
        self.assertEqual(self.browser.each_visible(".parts", "e.scrollWidth - e.clientWidth"), [0])

    def test_an_overlay_links_each_dot_to_its_own_table(self):
        self.show_files(save_result(self.dir / "before.json", [part("f", 2, 1, 0.1), part("g", 1, 20, 9)]),
                        save_result(self.dir / "after.json", [part("g", 1, 20, 9), part("f", 0.5, 4, 0.4)]), MACHINE)
        self.browser.hover('.dot[data-part="1f1"]')
        self.assertEqual(self.browser.texts("section:has(.pointed) h2"), ["after"])
        self.assertIn("4.00", self.browser.texts("#tooltip")[0])
        self.assertIn("Roofs of AMD EPYC", self.browser.texts("pre")[0])
