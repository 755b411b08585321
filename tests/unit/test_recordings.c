// The estimator, on recorded runs whose truth is known, and on made-up ones.
#include "samples.h"

#include <glob.h>

#include "records/estimate.h"
#include "records/native_time.h"
#include "records/recording_json.h"
#include "records/tuning.h"

#define BYTE_TOLERANCE 0.05

static bool holds(struct estimate estimate, double truth, double tolerance)
{
	return fabs(estimate.value / truth - 1) <= tolerance && estimate.low <= truth &&
	       truth <= estimate.high;
}

static struct counts total_of(struct recording *recording)
{
	native_time_estimate(recording);
	struct group all = group_of_all(recording);
	return estimate_total(&all, &recording->facts);
}

static double number_at(const json_t *json, const char *key)
{
	return json_number_value(json_object_get(json, key));
}

static bool is_estimated_well(const char *path)
{
	json_t *fixture = json_load_file(path, 0, NULL);
	assert_non_null(fixture);
	struct recording recording = {0};
	recording_from_json(&recording, json_object_get(fixture, "recording"));
	struct counts total = total_of(&recording);
	double tolerance = number_at(fixture, "tolerance"), bytes = number_at(fixture, "dram_bytes");
	// The bytes of a short start-up are too few lines to be held to the tolerance.
	bool is_well = holds(total.seconds, number_at(fixture, "seconds"), tolerance) &&
		       holds(total.dram_bytes, bytes, bytes > 1e7 ? BYTE_TOLERANCE : INFINITY);
	recording_release(&recording);
	json_decref(fixture);
	return is_well;
}

static void every_recorded_run_is_estimated_well(void **state)
{
	(void)state;
	glob_t found;
	assert_int_equal(glob("tests/recordings/*.json", 0, NULL, &found), 0);
	int wrong = 0;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (!is_estimated_well(found.gl_pathv[i])) {
			print_message("%s is estimated wrongly\n", found.gl_pathv[i]);
			wrong++;
		}
	}
	globfree(&found);
	assert_int_equal(wrong, 0);
}

static bool is_estimated_well_with(double *constant, double value, const char *path)
{
	double usual = *constant;
	*constant = value;
	bool is_well = is_estimated_well(path);
	*constant = usual;
	return is_well;
}

static void each_constant_is_needed_by_a_recorded_run(void **state)
{
	(void)state;
	assert_false(is_estimated_well_with(&tuning.inserted_slots, 0, "tests/recordings/perl_hash.json"));
	assert_false(
		is_estimated_well_with(&tuning.most_byte_slots, 0, "tests/recordings/import_numpy.json"));
	assert_false(is_estimated_well_with(&tuning.seldom_doubt, 0, "tests/recordings/import_numpy.json"));
	assert_false(is_estimated_well_with(&tuning.inserted_doubt, 0, "tests/recordings/interpreter.json"));
	assert_false(
		is_estimated_well_with(&tuning.new_code_cost, 0, "tests/recordings/short_processes.json"));
	assert_false(is_estimated_well_with(&tuning.least_own_seconds, 0,
					    "tests/recordings/short_processes.json"));
	assert_false(
		is_estimated_well_with(&tuning.time_doubt, 0, "tests/recordings/stream_then_compute.json"));
}

enum { LINE = 16384, NEAR_LINE = 2048, SOLVE = 7, SMOOTH = 9 };

static struct recording empty_run(double seconds)
{
	struct recording recording = {
		.facts = {.wall_seconds = seconds,
			  .busy_seconds[ACTIVITY_TRACED] = seconds,
			  .issue_slot_seconds = 1e-10,
			  .sample_seconds = 0.002,
			  .line_bytes = {[LEVEL_L2] = NEAR_LINE, [LEVEL_L3] = NEAR_LINE, [LEVEL_DRAM] = LINE},
			  .last_cache_lines = 2048,
			  .last_cache_ways = 16}};
	recording_root_context(&recording);
	return recording;
}

static struct row *add_row(struct recording *recording, uint32_t context, uint32_t function, double seconds)
{
	struct row *row =
		recording_row(recording, (struct row_key){context, function, OUTSIDE_LOOPS, NO_PATH});
	row->versions[VERSION_TRACED].thread_seconds += seconds;
	row->versions[VERSION_TRACED].wall_seconds += seconds;
	row->exposure[COVERAGE_LAST] += 100;
	recording->contexts[context].cpu_seconds[ACTIVITY_TRACED] += seconds;
	return row;
}

static struct counts part_of(const struct recording *recording, const struct row *row)
{
	struct group group = {0};
	group_add(&group, row, &recording->facts);
	return estimate_part(&group, &recording->facts);
}

static void only_the_code_that_ran_unseen_is_scaled_up(void **state)
{
	(void)state;
	struct recording recording = empty_run(2);
	struct row *partly_seen = add_row(&recording, ROOT_CONTEXT, 1, 1),
		   *seen = add_row(&recording, ROOT_CONTEXT, 2, 1);
	partly_seen->exposure[COVERAGE_NONE] = 4;
	partly_seen->lines[LEVEL_DRAM][DIRECTION_READ] = seen->lines[LEVEL_DRAM][DIRECTION_READ] = 1000;
	assert_near(part_of(&recording, partly_seen).dram_bytes.value, 1040.0 * LINE);
	assert_near(part_of(&recording, seen).dram_bytes.value, 1000.0 * LINE);

	// Three of four misses would have been made up for by a later use of their lines.
	recording.facts.trial_misses = 400;
	recording.facts.trial_reuses = 300;
	assert_near(part_of(&recording, partly_seen).dram_bytes.value, 1010.0 * LINE);
	recording_release(&recording);
}

// A radix sort of 40 MB under a cache of 32 MiB once read 9% low.
static void unseen_lines_take_the_room_of_those_that_only_just_hit(void **state)
{
	(void)state;
	struct recording recording = empty_run(1);
	struct row *row = add_row(&recording, ROOT_CONTEXT, 1, 1);
	row->lines[LEVEL_DRAM][DIRECTION_READ] = 10000;
	struct estimate far_from_full = part_of(&recording, row).dram_bytes;
	row->marginal_lines[DIRECTION_READ] = 5000;
	struct estimate nearly_full = part_of(&recording, row).dram_bytes;
	assert_near(nearly_full.value, far_from_full.value);
	assert_true(far_from_full.high < 1.04 * far_from_full.value &&
		    nearly_full.high > 1.25 * nearly_full.value);

	// A hundredth of 16 ways.
	row->exposure[COVERAGE_NONE] = 1;
	assert_near(part_of(&recording, row).dram_bytes.value, (10100 + 0.16 * 5000) * LINE);
	recording_release(&recording);
}

static void near_misses_scale_to_all_the_work_and_include_the_far_ones(void **state)
{
	(void)state;
	struct recording recording = empty_run(1);
	struct row *row = add_row(&recording, ROOT_CONTEXT, 1, 1);
	row->exposure[COVERAGE_ALL] = 25;
	row->lines[LEVEL_L2][DIRECTION_READ] = 1000;
	row->lines[LEVEL_DRAM][DIRECTION_READ] = 10;
	struct counts counts = part_of(&recording, row);
	assert_near(counts.traffic[LEVEL_L2].read, 5 * 1000.0 * NEAR_LINE);
	assert_near(counts.traffic[LEVEL_L3].read, 10.0 * LINE);
	recording_release(&recording);
}

static void a_measured_pace_corrects_only_its_own_function(void **state)
{
	(void)state;
	struct recording recording = empty_run(3);
	struct row *slowed = add_row(&recording, ROOT_CONTEXT, 1, 2),
		   *other = add_row(&recording, ROOT_CONTEXT, 2, 1);
	slowed->paces = (struct pace_sums){10, 10 * log(0.5), 10 * log(0.5) * log(0.5)};
	assert_near(total_of(&recording).seconds.value, 2);
	assert_near(part_of(&recording, slowed).seconds.value, 1);
	assert_near(part_of(&recording, other).seconds.value, 1);
	recording_release(&recording);
}

static struct row *add_seldom_row(struct recording *recording, uint32_t function, double seconds,
				  double code_bytes)
{
	struct row *row = add_row(recording, ROOT_CONTEXT, function, seconds);
	row->seldom[VERSION_TRACED] = (struct seldom_sums){
		.code_bytes = code_bytes, .translated_bytes = 4 * code_bytes, .thread_seconds = seconds};
	return row;
}

// A compiler's time once read 1.5 times too long, since inserted instructions are longer than its own.
static void seldom_code_takes_time_by_its_bytes(void **state)
{
	(void)state;
	struct recording recording = empty_run(6);
	struct row *fetching = add_seldom_row(&recording, 1, 2, 1e10),
		   *calling = add_seldom_row(&recording, 2, 2, 1e10),
		   *missing = add_seldom_row(&recording, 3, 2, 1e8);
	calling->kernel.call_seconds = 1;
	total_of(&recording);
	assert_near(part_of(&recording, fetching).seconds.value, 0.5);
	assert_near(part_of(&recording, calling).seconds.value, 1.25);
	assert_near(part_of(&recording, missing).seconds.value, 2 - 3e8 * tuning.most_byte_slots * 1e-10);
	recording_release(&recording);
}

// A BLAS kernel after a long start-up once lost a share of the start-up's correction, and passed its roof.
static void a_kernel_does_not_pay_for_the_start_up_before_it(void **state)
{
	(void)state;
	struct recording recording = empty_run(1.5);
	struct row *kernel = add_row(&recording, ROOT_CONTEXT, 1, 0.5),
		   *start_up = add_row(&recording, ROOT_CONTEXT, 2, 1);
	kernel->blocks = 50;
	start_up->blocks = 250000;
	recording.contexts[ROOT_CONTEXT].cpu_seconds[ACTIVITY_TRANSLATING] = 2;
	total_of(&recording);
	assert_true(part_of(&recording, kernel).seconds.value > 0.499);
	assert_true(part_of(&recording, start_up).seconds.value < 0.95);
	recording_release(&recording);
}

static void a_region_is_the_rows_of_every_context_that_has_it(void **state)
{
	(void)state;
	struct recording recording = empty_run(7);
	uint32_t solve = recording_context(&recording, ROOT_CONTEXT, SOLVE);
	uint32_t smooth = recording_context(&recording, ROOT_CONTEXT, SMOOTH),
		 both = recording_context(&recording, solve, SMOOTH);
	assert_int_equal(recording_context(&recording, solve, SMOOTH), both);
	add_row(&recording, solve, 1, 1)->work.flops[0] = 10;
	add_row(&recording, smooth, 1, 2)->work.flops[0] = 200;
	add_row(&recording, both, 1, 4)->work.flops[0] = 3000;
	assert_near(total_of(&recording).flops.value, 3210);
	assert_near(estimate_region(&recording, SOLVE, 5, 1).flops.value, 3010);
	assert_near(estimate_region(&recording, SMOOTH, 6, 1).flops.value, 3200);
	// Two threads in it at once; and one that slept in it.
	assert_near(estimate_region(&recording, SMOOTH, 3, 1).seconds.value, 3);
	assert_near(estimate_region(&recording, SMOOTH, 8, 1).seconds.value, 8);
	// In calls of half a microsecond, what the calls themselves disturb is a fifth of the time.
	assert_true(estimate_region(&recording, SOLVE, 5, 1e7).seconds.low <= 4);
	assert_true(estimate_region(&recording, SOLVE, 5, 1).seconds.low > 4.5);
	recording_release(&recording);
}

// A function with 1% of a 2 s run, sampled at random every 2 ms.
static void the_range_of_a_short_function_allows_for_chance(void **state)
{
	(void)state;
	int held = 0;
	srand48(1);
	for (int run = 0; run < 200; run++) {
		struct recording recording = empty_run(2);
		for (int tick = 0; tick < 1000; tick++)
			add_row(&recording, ROOT_CONTEXT, drand48() < 0.01 ? 1 : 2, 0.002);
		total_of(&recording);
		held += holds(part_of(&recording, add_row(&recording, ROOT_CONTEXT, 1, 0)).seconds, 0.02,
			      INFINITY);
		recording_release(&recording);
	}
	assert_in_range(held, 175, 199);
}

static struct recording random_run(void)
{
	struct recording recording = empty_run(1);
	uint32_t contexts[] = {ROOT_CONTEXT, recording_context(&recording, ROOT_CONTEXT, SOLVE)};
	for (int i = 0; i < 40; i++) {
		struct row *row = add_row(&recording, contexts[lrand48() % 2], lrand48() % 20, 0.025);
		row->versions[VERSION_TRACED].instructions += 1e8 * drand48();
		row->versions[VERSION_TRACED].inserted += 1e8 * drand48();
		row->exposure[COVERAGE_NONE] += 5 * drand48();
		row->lines[LEVEL_DRAM][lrand48() % DIRECTION_COUNT] += (double)(lrand48() % 1000);
		row->work.flops[lrand48() % FLOP_KINDS] += (double)lrand48();
	}
	return recording;
}

static void parts_add_up_to_the_total_and_survive_a_file(void **state)
{
	(void)state;
	srand48(2);
	for (int run = 0; run < 50; run++) {
		struct recording recording = random_run(), copy = {0};
		json_t *json = recording_to_json(&recording);
		recording_from_json(&copy, json);
		struct counts total = total_of(&copy), sum;
		counts_zero(&sum);
		total_of(&recording);
		for (size_t i = 0; i < recording.row_count; i++) {
			struct counts part = part_of(&recording, recording.rows[i]);
			counts_add(&sum, &part);
		}
		assert_near(sum.flops.value, total.flops.value);
		assert_near(sum.dram_bytes.value, total.dram_bytes.value);
		assert_near(sum.seconds.value, total.seconds.value);
		assert_near(sum.working_seconds, total.working_seconds);
		json_decref(json);
		recording_release(&recording);
		recording_release(&copy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_recorded_run_is_estimated_well),
		cmocka_unit_test(each_constant_is_needed_by_a_recorded_run),
		cmocka_unit_test(only_the_code_that_ran_unseen_is_scaled_up),
		cmocka_unit_test(unseen_lines_take_the_room_of_those_that_only_just_hit),
		cmocka_unit_test(near_misses_scale_to_all_the_work_and_include_the_far_ones),
		cmocka_unit_test(a_measured_pace_corrects_only_its_own_function),
		cmocka_unit_test(seldom_code_takes_time_by_its_bytes),
		cmocka_unit_test(a_kernel_does_not_pay_for_the_start_up_before_it),
		cmocka_unit_test(a_region_is_the_rows_of_every_context_that_has_it),
		cmocka_unit_test(the_range_of_a_short_function_allows_for_chance),
		cmocka_unit_test(parts_add_up_to_the_total_and_survive_a_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
