"""The instrumenting backend's bytes, against closed forms."""
import platform
import unittest
from pathlib import Path

from support import ROOT, RlprofTest

SMALL_CACHES = "32K,128K,2M"
START_UP_BYTES = 1e6


@unittest.skipUnless(platform.machine() == "x86_64", "the translator needs x86-64")
class TrafficTest(RlprofTest):
    def check(self, way, *options, needs=None):
        if needs and needs not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest(f"this CPU has no {needs}")
        done, result = self.profile("--cache", SMALL_CACHES, *options, self.build(ROOT / "tests/traffic/movers.c"), way)
        core, dram = map(float, done.stdout.split()[:2])
        total = result["total"]
        self.assertAlmostEqual(total["core_bytes"], core, delta=START_UP_BYTES)
        self.assertAlmostEqual(total["dram_bytes"], dram, delta=0.05 * dram)
        return total

    def test_a_store_fetches_its_line_and_writes_it_back(self):
        total = self.check("copy")
        self.assertAlmostEqual(total["dram_read_bytes"] / total["dram_write_bytes"], 2, delta=0.1)

    def test_a_nontemporal_store_fetches_nothing(self):
        self.check("stream")

    def test_a_long_string_copy_counts_every_element_and_fetches_no_destination(self):
        self.check("string")

    def test_a_prefetch_moves_lines_but_no_core_bytes(self):
        self.check("prefetch")

    def test_a_power_of_two_stride(self):
        self.check("stride")

    def test_a_gather_moves_its_active_lanes(self):
        self.check("gather", needs="avx2")

    def test_a_scatter_moves_its_active_lanes(self):
        self.check("scatter", needs="avx512f")

    def test_a_lane_that_has_gone_idle_moves_nothing(self):
        self.check("scatter in turn", needs="avx512f")

    def test_exact_bytes_are_within_one_percent(self):
        total = self.check("stream", "--exact")
        self.assertAlmostEqual(total["dram_bytes"] / total["core_bytes"], 1, delta=0.01)

    def test_data_that_fits_is_fetched_once(self):
        _, result = self.profile("--cache", "32K,1M,128M", self.build(ROOT / "tests/traffic/movers.c"), "copy")
        once = 3 * (16 << 20)
        self.assertAlmostEqual(result["total"]["dram_bytes"], once, delta=0.25 * once)

    def test_a_tiny_last_cache_still_counts(self):
        _, result = self.profile("--cache", "32K,128K,512K", self.build(ROOT / "tests/traffic/movers.c"), "stride")
        self.assertGreater(result["total"]["core_bytes"], 12e6)
