#include "samples.h"

#include "cli/saved.h"
#include "model/runs.h"
#include "model/vector_gain.h"
#include "report/summary.h"
#include "report/text.h"
#include "words/note_text.h"

// At 90% of DRAM bandwidth, and then at 90% of the vector peak.
static struct measurement two_phases(double stream_seconds, double solve_seconds)
{
	struct measurement run = sample_run(0, 0, 0);
	add_function(&run, "stream", stream_seconds, 1e9, 9e9 * 0.55);
	add_function(&run, "solve", solve_seconds, 18e9 * 0.45, 0);
	return run;
}

// Releases the run.
static struct result result_of(struct measurement run)
{
	struct result result;
	struct roofs roofs = sample_roofs();
	result_init(&result, (char *[]){"app", NULL}, &run);
	result_place(&result, &roofs);
	roofs_release(&roofs);
	measurement_release(&run);
	return result;
}

static char *text_of(const struct result *result)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	report_text(stream, result, (struct text_options){.verbose = true});
	fclose(stream);
	return text;
}

// In the headline or in one row. Returns that row's rank among the advice.
static int find_words(struct measurement run, const char *words)
{
	struct result result = result_of(run);
	struct summary summary = summary_of(&result);
	size_t row = 0;
	while (row < summary.count && !strstr(summary.items[row].text, words))
		row++;
	if (row == summary.count && !strstr(summary.headline, words))
		fail_msg("no '%s' in:\n%s", words, text_of(&result));
	int rank = (int)row - (int)summary.first_tip;
	summary_release(&summary);
	result_release(&result);
	return rank;
}

static void phases_are_headlined_by_time(void **state)
{
	(void)state;
	find_words(two_phases(0.55, 0.45), "55% memory-bound, 45% compute-bound");

	struct measurement run = sample_run(0, 0, 0), phases = two_phases(0.55, 0.45);
	struct part *function = add_function(&run, "main", 1, 9.1e9, 4.95e9);
	function->loops = phases.functions;
	for (size_t i = 0; i < function->loops.count; i++)
		function->loops.items[i].file = xstrdup("main.c");
	find_words(run, "55% memory-bound, 45% compute-bound");
}

static void loops_without_lines_are_phases_too(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	struct part *function = add_function(&run, "[app]", 1, 9.1e9, 4.95e9);
	function->loops = two_phases(0.55, 0.45).functions;
	function->loops.items[0].address = 0x1410;
	function->loops.items[1].address = 0x1520;
	struct result result = result_of(run);
	char *text = text_of(&result);
	assert_non_null(strstr(text, "55% memory-bound, 45% compute-bound"));
	assert_non_null(strstr(text, "loop 0x1410"));
	assert_non_null(strstr(text, "cores used in [app]"));
	free(text);
	result_release(&result);
}

static void unused_cores_name_the_functions_that_would_gain(void **state)
{
	(void)state;
	find_words(two_phases(0.55, 0.45),
		   "1 of 4 cores used in stream, solve. Using all of them would save up to 0.750 s (75%).");
}

// Like Zen 5, whose adders work beside its FMA units.
static struct roofs roofs_with_512_bits(void)
{
	static const double scalar[MIX_COUNT] = {[MIX_ADD] = 4, [MIX_MUL] = 4,      [MIX_MUL_ADD] = 6,
						 [MIX_FMA] = 8, [MIX_FMA_ADD] = 12, [MIX_DIV] = 0.5};
	struct roofs roofs = sample_roofs();
	for (enum width width = 0; width <= WIDTH_512; width++)
		for (enum mix mix = 0; mix < MIX_COUNT; mix++)
			roofs_set_compute(&roofs,
					  (struct compute_roof){.threads = 1,
								.width = width,
								.mix = mix,
								.gflops = scalar[mix] * (1 << width)});
	return roofs;
}

// For a second of such code at its roof.
static double gain_from_vectors(enum width width, double adds, double multiplies, double fused,
				double divides)
{
	struct counts counts = sample_run(1, 0, 0).total;
	set_flops(&counts, 1e9 * (adds + multiplies + fused + divides), PRECISION_FP64, width);
	memcpy(counts.flops_by_operation[PRECISION_FP64][width],
	       (double[]){1e9 * adds, 1e9 * multiplies, 1e9 * fused, 1e9 * divides},
	       sizeof(double[OPERATION_COUNT]));
	struct roofs roofs = roofs_with_512_bits();
	struct point point = point_place(&counts, false, &roofs);
	double gain = vector_gain(&point, &roofs);
	roofs_release(&roofs);
	return gain;
}

static void assert_says(char *text, const char *words)
{
	if (!text || !strstr(text, words))
		fail_msg("no '%s' in '%s'", words, text ? text : "");
	free(text);
}

static void vectors_gain_what_the_same_operations_could(void **state)
{
	(void)state;
	assert_near(gain_from_vectors(WIDTH_SCALAR, 0, 0, 8, 0), 8);
	assert_near(gain_from_vectors(WIDTH_SCALAR, 0, 0, 0, 0.5), 8);
	assert_near(gain_from_vectors(WIDTH_SCALAR, 3, 3, 0, 0), 64.0 / 6);
	assert_near(gain_from_vectors(WIDTH_256, 0, 0, 32, 0), 2);
	assert_near(gain_from_vectors(WIDTH_512, 0, 0, 64, 0), 1);
	assert_near(gain_from_vectors(WIDTH_512, 0, 0, 0, 4), 1);
}

static void store_fills_are_told_from_updates(void **state)
{
	(void)state;
	struct measurement run = sample_run(1, 1e8, 8e9);
	run.total.traffic[LEVEL_DRAM] = (struct traffic){6e9, 2e9};
	run.total.traffic[LEVEL_L1] = (struct traffic){4e9, 2e9};
	find_words(run, "25% of the traffic is lines that are fetched only to be overwritten. Non-temporal "
			"stores, or updating in place, would save about 0.250 s (25%).");

	run.total.traffic[LEVEL_L1].read = 6e9;
	struct result result = result_of(run);
	char *text = text_of(&result);
	assert_null(strstr(text, "overwritten"));
	free(text);
	result_release(&result);
}

static void imbalance_leaves_out_helper_threads(void **state)
{
	(void)state;
	struct measurement run = sample_run(3, 70e9, 0);
	run.total.working_seconds = 4;
	const struct thread_work threads[] = {{1, 1, 52e9, 3}, {1, 2, 0, 0.01}, {1, 3, 18e9, 1}};
	run.threads = memcpy(xcalloc(1, sizeof(threads)), threads, sizeof(threads));
	run.thread_count = ARRAY_LENGTH(threads);
	find_words(run, "2 busy for 1.00 s to 3.00 s, with 18.0 GFlop to 52.0 GFlop; the busiest at 1.50x");
}

static void unbalanced_threads_are_not_unused_cores(void **state)
{
	(void)state;
	struct measurement run = sample_run(3, 54e9, 0);
	run.total.working_seconds = 4.2;
	const struct thread_work threads[] = {
		{1, 1, 39e9, 3}, {1, 2, 5e9, 0.4}, {1, 3, 5e9, 0.4}, {1, 4, 5e9, 0.4}};
	run.threads = memcpy(xcalloc(1, sizeof(threads)), threads, sizeof(threads));
	run.thread_count = ARRAY_LENGTH(threads);
	struct result result = result_of(run);
	char *text = text_of(&result);
	assert_null(strstr(text, "cores used"));
	assert_says(text, "The busiest thread works 2.86x");
	result_release(&result);
}

static void a_function_above_its_roof_is_in_doubt(void **state)
{
	(void)state;
	struct measurement run = two_phases(0.55, 0.45);
	add_function(&run, "too_fast", 0.1, 3e9, 0);
	struct result result = result_of(run);
	assert_says(text_of(&result), "maybe compute 150%");
	result_release(&result);
}

static void a_function_above_its_roof_gets_a_note_and_no_advice(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	add_function(&run, "start_up", 1, 0, 0);
	add_function(&run, "triad", 1, 1e9, 18.9e9);
	struct result result = result_of(run);
	assert_true(result.total.fraction_of_roof < 1);
	char *text = text_of(&result);
	assert_null(strstr(text, "At 189%"));
	assert_null(strstr(text, "in triad"));
	assert_says(text, "triad is above its roof");
	result_release(&result);
}

static void a_sample_or_two_give_no_verdict(void **state)
{
	(void)state;
	struct measurement run = two_phases(0.55, 0.45);
	add_function(&run, "brief", 0.001, 1e3, 0)->point.counts.seconds = (struct estimate){0.001, 0, 0.006};
	struct result result = result_of(run);
	const struct point *point = &result.functions.items[2].point;
	assert_int_equal(point->bound, BOUND_UNKNOWN);
	assert_true(isnan(point->gflops) && point->counts.seconds.value == 0.001);
	result_release(&result);
}

static void repeats_give_each_function_its_median(void **state)
{
	(void)state;
	struct measurement runs[] = {two_phases(1, 1), two_phases(2, 4), two_phases(3, 2)};
	const struct measurement *median = runs_combine(runs, ARRAY_LENGTH(runs));
	assert_near(median->total.seconds.value, 5);
	// Both medians are 2, and their ranges reach up to 4 and to 5.
	assert_near(median->functions.items[0].point.counts.seconds.value, 2.4);
	assert_near(median->functions.items[1].point.counts.seconds.value, 2.6);
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++)
		measurement_release(&runs[i]);
}

static void functions_read_back_whole(void **state)
{
	(void)state;
	srand48(11);
	struct measurement run = sample_run(0, 0, 0);
	for (int i = 0; i < 200; i++) {
		struct counts *counts =
			&add_function(&run, "f", drand48(), 0, floor(exp2(drand48() * 34)))->point.counts;
		set_flops(counts, floor(exp2(drand48() * 35)) - 1, lrand48() % PRECISION_COUNT,
			  lrand48() % WIDTH_COUNT);
		counts->traffic[lrand48() % LEVEL_DRAM].written = (double)lrand48();
	}
	struct result live = result_of(run), saved;
	json_t *json = result_to_json(&live, note_text);
	assert_null(result_from_json(json, &saved));
	for (size_t i = 0; i < live.functions.count; i++) {
		json_t *before = point_to_json(&live.functions.items[i].point);
		json_t *after = point_to_json(&saved.functions.items[i].point);
		assert_true(json_equal(before, after));
		json_decref(before);
		json_decref(after);
	}
	json_decref(json);
	result_release(&live);
	result_release(&saved);
}

static struct point point_from_text(const char *text)
{
	struct point point;
	json_t *json = json_loads(text, 0, NULL);
	assert_non_null(json);
	assert_null(point_from_json(json, &point));
	json_decref(json);
	return point;
}

// Earlier releases saved functions in this way.
static void a_point_may_leave_out_zeros_and_what_follows_from_other_keys(void **state)
{
	(void)state;
	struct point point = point_from_text(
		"{\"flops\": 12, \"flops_by_precision\": {\"fp64\": 12, \"fp32\": 0}, \"int_ops\": 0,"
		" \"flops_by_operation\": {\"fp64\": {\"256\": {\"add\": 4, \"fma\": 8}}},"
		" \"l2_bytes\": 64, \"core_bytes\": 96, \"core_write_bytes\": 32}");
	const struct counts *counts = &point.counts;
	assert_true(counts->flops.low == 12 && counts->flops.high == 12);
	assert_true(counts->flops_by_width[PRECISION_FP64][WIDTH_256] == 12);
	assert_true(counts->flops_by_width[PRECISION_FP64][WIDTH_SCALAR] == 0);
	assert_true(counts->flops_by_operation[PRECISION_FP64][WIDTH_256][OPERATION_MUL] == 0);
	assert_true(counts->traffic[LEVEL_L1].read == 64 && counts->traffic[LEVEL_L1].written == 32);
	assert_true(counts->traffic[LEVEL_L2].read == 64 && counts->traffic[LEVEL_L2].written == 0);
	assert_true(isnan(counts->traffic[LEVEL_L3].read) && isnan(counts->traffic[LEVEL_L3].written));
	assert_true(counts->nontemporal_bytes == 0 && point.int_gops == 0);
}

static void only_the_main_keys_of_a_point_are_ever_null(void **state)
{
	(void)state;
	static const char *const main_keys[] = {
		"bound",       "seconds",    "seconds_range",    "flops",
		"flops_range", "dram_bytes", "dram_bytes_range", "modelled_seconds"};
	struct point point = point_from_text("{\"core_read_bytes\": 8, \"core_write_bytes\": 0}");
	json_t *json = point_to_json(&point);
	struct point again;
	assert_null(point_from_json(json, &again));
	assert_true(isnan(again.counts.nontemporal_bytes));
	for (size_t i = 0; i < ARRAY_LENGTH(main_keys); i++) {
		assert_true(json_is_null(json_object_get(json, main_keys[i])));
		json_object_del(json, main_keys[i]);
	}
	for (void *member = json_object_iter(json); member; member = json_object_iter_next(json, member))
		assert_false(json_is_null(json_object_iter_value(member)));
	json_decref(json);
}

static void a_wrong_value_is_named_with_its_row(void **state)
{
	(void)state;
	json_t *json = json_load_file("tests/data/result-parts-format1.json", 0, NULL);
	json_t *function = json_array_get(json_object_get(json, "functions"), 0);
	json_object_set_new(json_array_get(json_object_get(function, "loops"), 0), "flops",
			    json_string("n/a"));
	struct result result;
	char *problem = result_from_json(json, &result);
	assert_string_equal(
		problem,
		"the value of \"flops\" in row 1 of \"loops\" in row 1 of \"functions\" is not valid");
	free(problem);
	json_decref(json);
}

static void the_sample_of_format_1_opens(void **state)
{
	(void)state;
	struct result result;
	assert_int_equal(saved_load("tests/data/result-parts-format1.json", &result), 0);
	char *text = text_of(&result);
	assert_non_null(
		strstr(text, "55%     2.18   20.0     0.109  DRAM 82%           Grid::sweep  grid.cpp:44\n"));
	assert_non_null(strstr(text, "solve  20 calls\n"));
	free(text);
	result_release(&result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(phases_are_headlined_by_time),
		cmocka_unit_test(loops_without_lines_are_phases_too),
		cmocka_unit_test(unused_cores_name_the_functions_that_would_gain),
		cmocka_unit_test(vectors_gain_what_the_same_operations_could),
		cmocka_unit_test(store_fills_are_told_from_updates),
		cmocka_unit_test(imbalance_leaves_out_helper_threads),
		cmocka_unit_test(unbalanced_threads_are_not_unused_cores),
		cmocka_unit_test(a_function_above_its_roof_is_in_doubt),
		cmocka_unit_test(a_function_above_its_roof_gets_a_note_and_no_advice),
		cmocka_unit_test(a_sample_or_two_give_no_verdict),
		cmocka_unit_test(repeats_give_each_function_its_median),
		cmocka_unit_test(functions_read_back_whole),
		cmocka_unit_test(a_point_may_leave_out_zeros_and_what_follows_from_other_keys),
		cmocka_unit_test(only_the_main_keys_of_a_point_are_ever_null),
		cmocka_unit_test(a_wrong_value_is_named_with_its_row),
		cmocka_unit_test(the_sample_of_format_1_opens),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
