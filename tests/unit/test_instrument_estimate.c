// From what windows saw of a block to its bytes and time.
#include "samples.h"

#include "instrument/estimate.h"

enum { ONE_LINE = 8192 };
static const struct block_record block = {.instructions = 10, .entries = 1, .tally.loaded = 64};
static uint32_t weights[WINDOW_WEIGHTS];

static void see_window(struct block_statistics *statistics, int window, int weight, struct line_counts counts)
{
	weights[window] = weight * WEIGHT_ONE;
	statistics_add(statistics, window, &counts, weights);
}

static struct line_counts misses(uint64_t entries, enum evidence evidence, uint64_t lines)
{
	struct line_counts counts = {.entries = entries};
	counts.dram[STAGE_EARLY][evidence][DIRECTION_READ] = lines;
	return counts;
}

static struct counts estimate(struct block_statistics *statistics, struct block_runs runs,
			      const struct timeline *timeline, double footprint_bytes)
{
	struct work work = {0};
	statistics_weigh(statistics, weights);
	work_add_block(&work, &block, &runs, statistics);
	struct run_facts facts = {.timeline = timeline,
				  .issue_slot_seconds = 1e-10,
				  .line_bytes = ONE_LINE,
				  .last_cache_bytes = 4096.0 * ONE_LINE,
				  .footprint_bytes = footprint_bytes};
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		facts.wall_seconds += timeline->wall[activity];
	struct counts counts;
	estimate_total(&counts, &work, &facts);
	return counts;
}

static double dram_lines(struct block_statistics *statistics, int64_t fast, int64_t traced,
			 double footprint_bytes)
{
	struct counts counts = estimate(statistics, (struct block_runs){.by_version = {fast, traced}},
					&(struct timeline){0}, footprint_bytes);
	assert_true(counts.dram_bytes.low <= counts.dram_bytes.value &&
		    counts.dram_bytes.value < counts.dram_bytes.high);
	return counts.dram_bytes.value / ONE_LINE;
}

// Half of the run misses once in ten and half never. The window in the first half is nine times as long.
static void windows_count_for_their_stretch_of_the_run(void **state)
{
	(void)state;
	struct block_statistics statistics = {0};
	see_window(&statistics, 1, 10, misses(9000, EVIDENCE_EVICTING, 900));
	see_window(&statistics, 2, 90, misses(1000, EVIDENCE_EVICTING, 0));
	assert_near(dram_lines(&statistics, 170000, 10000, 1e9), 9000);
}

static void the_settled_stage_speaks_for_its_window(void **state)
{
	(void)state;
	struct block_statistics statistics = {0};
	struct line_counts counts = misses(2000, EVIDENCE_EVICTING, 700);
	counts.settled_entries = 1000;
	counts.dram[STAGE_SETTLED][EVIDENCE_EVICTING][DIRECTION_READ] = 100;
	see_window(&statistics, 1, 1, counts);
	assert_near(dram_lines(&statistics, 18000, 2000, 1e9), 2000);
}

static void first_touches_happen_once_if_the_data_fits(void **state)
{
	(void)state;
	struct block_statistics fits = {0}, streams = {0};
	see_window(&fits, 1, 1, misses(1000, EVIDENCE_EMPTY, 500));
	see_window(&streams, 1, 1, misses(1000, EVIDENCE_EMPTY, 500));
	assert_near(dram_lines(&fits, 99000, 1000, 600.0 * ONE_LINE), 600);
	assert_near(dram_lines(&streams, 99000, 1000, 1e9), 50000);
}

static void a_glimpse_of_a_block_is_not_scaled_up(void **state)
{
	(void)state;
	struct block_statistics statistics = {0};
	see_window(&statistics, 0, 1, misses(64, EVIDENCE_EVICTING, 1));
	statistics_weigh(&statistics, weights);
	struct work work = {0};
	work_add_block(&work, &block, &(struct block_runs){.by_version = {999936, 64}}, &statistics);
	assert_true(work.lines.dram[DIRECTION_READ] == 0);
	assert_near(work.untraced_bytes, 64e6);
}

// The fast runs took 1 s, and tracing made a tenth as many take 0.5 s more, with 0.3 s of simulation.
static void traced_runs_are_priced_at_the_fast_rate(void **state)
{
	(void)state;
	struct block_statistics statistics = {.sampled_ns = {1000000000, 500000000}};
	struct timeline timeline = {
		.wall = {[ACTIVITY_FAST] = 1, [ACTIVITY_TRACED] = 0.5, [ACTIVITY_SIMULATING] = 0.3}};
	struct counts counts =
		estimate(&statistics, (struct block_runs){.by_version = {100000000, 10000000}}, &timeline, 0);
	assert_near(counts.seconds.value, 1.1);
	assert_near(counts.working_seconds, 1.1);
	assert_true(counts.seconds.low < 1.1 && counts.seconds.high > 1.1);
}

static void inserted_instructions_cost_no_more_than_their_share(void **state)
{
	(void)state;
	struct block_statistics statistics = {.sampled_ns = {1000000000, 0}};
	struct timeline timeline = {.wall = {[ACTIVITY_FAST] = 1}};
	struct block_runs runs = {.by_version = {3000000000, 0}, .inserted = {1e10, 0}};
	assert_near(estimate(&statistics, runs, &timeline, 0).seconds.value, 0.75);
}

static void inserted_instructions_cost_a_little_over_an_issue_slot(void **state)
{
	(void)state;
	struct block_statistics statistics = {.sampled_ns = {1000000000, 0}};
	struct timeline timeline = {.wall = {[ACTIVITY_FAST] = 1}};
	struct block_runs runs = {.by_version = {100000000, 0}, .inserted = {1e9, 0}};
	assert_near(estimate(&statistics, runs, &timeline, 0).seconds.value, 0.89);
}

static void they_cost_more_in_code_that_seldom_runs(void **state)
{
	(void)state;
	struct block_statistics statistics = {.sampled_ns = {1000000, 0}};
	struct timeline timeline = {.wall = {[ACTIVITY_FAST] = 0.001}};
	struct block_runs runs = {.by_version = {90000, 0}, .inserted = {100000, 0}};
	assert_near(estimate(&statistics, runs, &timeline, 0).seconds.value, 0.0009);
}

static double crowded_seconds(uint64_t traced_ns)
{
	const struct block_record loop = {.instructions = 6,
					  .tally.loaded = 16,
					  .length = 20,
					  .target_distance = -20,
					  .exit = BLOCK_BRANCHES};
	struct block_runs runs = {.by_version = {100000000, 10000000}, .inserted = {0, 1.5e8}};
	struct work work = {0};
	work_add_block(&work, &loop, &runs,
		       &(struct block_statistics){.sampled_ns = {1000000000, traced_ns}});
	return work.time.crowded;
}

static void a_waiting_loop_is_corrected_as_far_as_tracing_slows_it(void **state)
{
	(void)state;
	assert_true(crowded_seconds(90000000) == 0);
	assert_near(crowded_seconds(200000000), 0.1);
	assert_near(crowded_seconds(900000000), 0.2);
}

static void a_slice_is_shared_among_the_threads_that_work_in_it(void **state)
{
	(void)state;
	const uint64_t slice = 1 << SLICE_SHIFT;
	struct session *session = xcalloc(1, sizeof(*session));
	session->timeline[0] = (struct slice){{[ACTIVITY_FAST] = 3 * slice, [ACTIVITY_SIMULATING] = slice}};
	session->timeline[1] =
		(struct slice){{[ACTIVITY_TRANSLATING] = slice, [ACTIVITY_SPINNING] = 3 * slice}};
	struct timeline timeline = {0};
	timeline_collect(&timeline, session, 3 * slice);
	assert_near(timeline.wall[ACTIVITY_FAST], 0.75e-9 * slice);
	assert_near(timeline.wall[ACTIVITY_SIMULATING], 0.25e-9 * slice);
	assert_near(timeline.wall[ACTIVITY_TRANSLATING], 1e-9 * slice);
	assert_true(timeline.wall[ACTIVITY_SPINNING] == 0);
	free(session);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(windows_count_for_their_stretch_of_the_run),
		cmocka_unit_test(the_settled_stage_speaks_for_its_window),
		cmocka_unit_test(first_touches_happen_once_if_the_data_fits),
		cmocka_unit_test(a_glimpse_of_a_block_is_not_scaled_up),
		cmocka_unit_test(traced_runs_are_priced_at_the_fast_rate),
		cmocka_unit_test(inserted_instructions_cost_no_more_than_their_share),
		cmocka_unit_test(inserted_instructions_cost_a_little_over_an_issue_slot),
		cmocka_unit_test(they_cost_more_in_code_that_seldom_runs),
		cmocka_unit_test(a_waiting_loop_is_corrected_as_far_as_tracing_slows_it),
		cmocka_unit_test(a_slice_is_shared_among_the_threads_that_work_in_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
