"""The instrumenting backend's bytes, against closed forms."""
import os
import platform
import unittest
from pathlib import Path

from support import ROOT, RlprofTest

SMALL_CACHES = "32K,128K,2M"
START_UP_BYTES = 1e6
TWO_READERS = """
#include <sys/wait.h>
#include <unistd.h>
enum { COUNT = (20 << 20) / sizeof(long) };
long table[COUNT];
int main(void)
{
	for (long i = 0; i < COUNT; i++)
		table[i] = i;
	fork();
	for (int pass = 0; pass < 400; pass++) {
		long bits = 0;
		for (long i = 0; i < COUNT; i++)
			bits ^= table[i];
		__asm__ volatile("" : : "r"(bits) : "memory");
	}
	wait(0);
}
"""


def last_cache_of(cpu):
    lists = sorted(Path(f"/sys/devices/system/cpu/cpu{cpu}/cache").glob("index*/shared_cpu_list"))
    return lists[-1].read_text() if lists else None


@unittest.skipUnless(platform.machine() == "x86_64", "the translator needs x86-64")
class TrafficTest(RlprofTest):
    def check(self, way, *options, needs=None, caches=SMALL_CACHES):
        if needs and needs not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest(f"this CPU has no {needs}")
        done, result = self.profile("--cache", caches, *options, self.build(ROOT / "tests/traffic/movers.c"), way)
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

    def test_readers_that_keep_in_step_lose_no_lines(self):
        # Where they met in a set of the model, this once gave up to 60 times the table's traffic.
        total = self.profile("--cache", "32K,1M,32M", self.build(TWO_READERS, "-O3"))[1]["total"]
        self.assertAlmostEqual(total["dram_bytes"] / (2 * (20 << 20)), 1, delta=0.2)

    def test_exact_bytes_are_within_one_percent(self):
        total = self.check("stream", "--exact")
        self.assertAlmostEqual(total["dram_bytes"] / total["core_bytes"], 1, delta=0.01)

    def test_data_that_fits_is_fetched_once(self):
        _, result = self.profile("--cache", "32K,1M,128M", self.build(ROOT / "tests/traffic/movers.c"), "copy")
        once = 3 * (16 << 20)
        self.assertAlmostEqual(result["total"]["dram_bytes"], once, delta=0.25 * once)

    def test_a_tiny_last_cache_still_counts(self):
        self.check("stride", caches="32K,128K,512K")


@unittest.skipUnless(platform.machine() == "x86_64", "the translator needs x86-64")
class ClosedFormTest(RlprofTest):
    """Runs the cases of a program that is built on tests/traffic/cases.h."""
    source = None

    def run_case(self, case, cpus=1):
        """Returns the closed form and the result. Unless it needs more, the case gets one CPU, and so one cache."""
        allowed = sorted(os.sched_getaffinity(0))[:cpus]
        if len(allowed) < cpus or len(set(map(last_cache_of, allowed))) > 1:
            self.skipTest(f"needs {cpus} CPUs that share a last cache")
        program = self.build(ROOT / "tests/traffic" / self.source, "-pthread", "-I", ROOT / "include")
        done, result = self.profile("--cache", "32K,256K,4M", program, case,
                                    preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        self.assertEqual(done.returncode, 0, done.stderr)
        return float(done.stdout), result

    def check(self, case, needs=None):
        if needs and needs not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest(f"this CPU has no {needs}")
        expected, result = self.run_case(case)
        self.assertAlmostEqual(result["total"]["dram_bytes"], expected, delta=0.05 * expected + START_UP_BYTES / 2)
        return result


class LoopTrafficTest(ClosedFormTest):
    source = "loops.c"

    def test_a_negative_stride(self):
        self.check("backwards")

    def test_one_loop_with_small_large_negative_and_zero_strides(self):
        self.check("variable stride")

    def test_a_stride_that_grows(self):
        self.check("growing stride")

    def test_a_side_exit_ends_every_stream(self):
        self.check("side exit")

    def test_a_stack_slot_that_changes_through_an_alias(self):
        self.check("aliased slot")

    def test_a_string_search_moves_what_it_passes(self):
        self.check("searched string")

    def test_a_string_that_faults_moves_only_what_came_before(self):
        self.check("endless string")

    def test_prefetches_of_unmapped_addresses_move_nothing(self):
        self.check("wild prefetches")

    def test_pointers_and_strides_on_the_stack(self):
        self.check("stack slots")

    def test_a_masked_store_moves_its_whole_line(self):
        self.check("masked store", needs="avx")

    def test_scattered_loads(self):
        self.check("scattered")

    def test_short_rows_leave_out_the_gaps_between_them(self):
        self.check("short rows")

    def test_a_tile_is_fetched_once_however_often_it_is_used(self):
        self.check("tiles")

    def test_one_kernel_on_a_large_and_a_small_array(self):
        self.check("two sizes")

    def test_each_region_gets_its_own_traffic_from_one_kernel(self):
        expected, result = self.run_case("two regions")
        moved = {region["name"]: region["dram_bytes"] for region in result["regions"]}
        self.assertAlmostEqual(moved["large"], expected, delta=0.05 * expected)
        self.assertAlmostEqual(moved["small"], expected / 64, delta=0.1 * expected / 64)

    def test_a_flushed_line_is_fetched_again(self):
        self.check("flushes")

    def test_a_line_that_is_written_back_stays(self):
        self.check("write backs", needs="clwb")

    def test_a_short_string_store_fetches_its_lines(self):
        self.check("short strings")

    def test_a_long_string_store_fetches_nothing(self):
        self.check("long strings")


class MemoryTrafficTest(ClosedFormTest):
    source = "memories.c"

    def test_a_child_shares_the_lines_that_it_only_reads(self):
        self.check("inherited")

    def test_a_child_gets_copies_of_the_lines_that_it_writes(self):
        self.check("copied on write")

    def test_a_shared_mapping_is_not_copied(self):
        self.check("shared with child")

    def test_a_parent_gets_a_copy_of_what_it_writes(self):
        self.check("parent writes")

    def test_a_parent_keeps_its_lines_once_its_children_are_gone(self):
        self.check("brief children")

    def test_a_child_inherits_what_the_kernel_wrote(self):
        self.check("read then inherited")

    def test_zeros_become_memory_when_their_page_is_written(self):
        self.check("written late")

    def test_a_new_loop_ends_the_rest_from_tracing(self):
        self.check("late new loop")

    def test_threads_whose_data_fit_alone_but_not_together(self):
        self.check("two threads")

    def test_threads_that_take_turns_by_spinning_evict_each_other(self):
        expected, result = self.run_case("spinning threads", cpus=2)
        # Turns this brief blur in the model. With buffers that held many of them, the share would be 0.4.
        self.assertGreater(result["total"]["dram_bytes"] / expected, 0.75)

    def test_threads_that_end_before_their_first_tick(self):
        self.check("brief threads")

    def test_a_file_at_two_addresses(self):
        self.check("file twice")

    def test_a_segment_at_two_addresses(self):
        self.check("segment twice")

    def test_remapped_memory_keeps_its_lines(self):
        self.check("moved")

    def test_a_new_mapping_at_an_old_address_has_new_lines(self):
        self.check("mapped again")

    def test_discarded_pages_have_new_lines(self):
        self.check("discarded")

    def test_a_heap_that_shrinks_and_grows_has_new_lines(self):
        self.check("heap regrown")

    def test_memory_that_only_the_kernel_wrote(self):
        self.check("read into")

    def test_huge_pages(self):
        self.check("huge pages")

    def test_first_touches_between_short_pauses(self):
        expected, result = self.run_case("short pauses")
        # A stretch that only counts may hide a piece. If tracing rested in each pause, a fifth would be lost.
        self.assertGreater(result["total"]["dram_bytes"], 0.87 * expected)

    def test_a_late_phase_on_static_memory(self):
        self.check("late static")

    def test_a_late_phase_on_a_new_mapping(self):
        self.check("late mapping")

    def test_a_late_phase_on_what_was_read(self):
        self.check("late read")

    def test_the_range_widens_for_first_touches_while_tracing_rests(self):
        expected, result = self.run_case("late touch")
        low, high = result["total"]["dram_bytes_range"]
        self.assertTrue(low - START_UP_BYTES < expected and 0.9 < high / expected < 3, (low, expected, high))

    def test_memory_that_was_never_written_moves_nothing_and_gets_a_note(self):
        self.assertRegex(str(self.check("never written")["notes"]), r"read [\d.]+ [MG]B of memory that it never wrote")
        self.assertNotIn("never wrote", str(self.check("read into")["notes"]))
