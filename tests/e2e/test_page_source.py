"""Which of the user's source gets into a page."""
import json
import os

from made_results import checksum
from support import RlprofTest

PROGRAM = """// A private remark.
int main(void)
{
	volatile double x = 1;
	for (int i = 0; i < 30000000; i++) x = x * 0.5 + 1;
	return x < 0; // Cold code.
}
"""
HOT_TEXT = "x = x * 0.5 + 1;"


class PageSource(RlprofTest):
    def page(self, *options):
        done = self.rlprof("report", "--quiet", "--plot", "page.html", *options, "result.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return (self.dir / "page.html").read_text()

    def assertHasNoSource(self, page, reason):
        self.assertNotIn("<code>", page)
        self.assertIn(reason, page)
        self.assertIn("holds no source text", page)

    def test_only_hot_lines_of_the_file_that_ran_are_embedded(self):
        _, result = self.profile("--plot", "live.html", self.build(PROGRAM, "-g"))
        source = self.dir / "program.c"
        self.assertEqual(result["lines"][0]["source_checksum"], checksum(source))
        self.assertNotIn(HOT_TEXT, json.dumps(result))
        for page in (self.dir / "live.html").read_text(), self.page():
            self.assertIn(HOT_TEXT, page)
            self.assertIn("--no-source leaves it out", page)
            self.assertNotRegex(page, "private remark|Cold code")
        self.assertHasNoSource(self.page("--no-source"), "made with --no-source")

        source.write_text(PROGRAM.replace("private", "changed"))
        self.assertHasNoSource(self.page(), "has changed since the run")
        source.unlink()
        self.assertHasNoSource(self.page(), "no longer there")
        os.mkfifo(source)
        self.assertHasNoSource(self.page(), "no longer there")

        # A result from someone else may name any file, but cannot know its checksum.
        (self.dir / "notes").write_text("not for others\n" * 9)
        for claimed in result["lines"][0]["source_checksum"], None:
            result["lines"][0].update(file=str(self.dir / "notes"), source_checksum=claimed)
            (self.dir / "result.json").write_text(json.dumps(result))
            self.assertNotIn("not for others", self.page())

    def test_a_file_that_is_newer_than_the_program_is_left_out(self):
        program = self.build(PROGRAM, "-g")
        os.utime(program, (0, program.stat().st_mtime - 60))
        self.profile(program)
        self.assertHasNoSource(self.page(), "newer than the program")
