#include "samples.h"

#include "model/part_identity.h"
#include "model/rescale.h"
#include "model/runs.h"

static struct counts *function_of(const struct measurement *run, size_t index)
{
	return &run->functions.items[index].point.counts;
}

static void add_timed(struct measurement *run, const char *name, struct estimate seconds)
{
	add_function(run, name, seconds.value, 1e9, 1e9)->point.counts.seconds = seconds;
	run->total.seconds = parts_sum(&run->functions).seconds;
}

static void release_all(struct measurement *runs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		measurement_release(&runs[i]);
}

static void repeats_leave_exact_counts_and_steady_functions_alone(void **state)
{
	(void)state;
	// The run of median time is the first, and that of median bytes the second, which spun for longer.
	static const double seconds[] = {2, 1, 3}, bytes[] = {1.0e9, 1.1e9, 1.2e9}, spun[] = {1e9, 5e9, 1e9};
	static const double barrier_bytes[] = {1.0e9, 1.3e9, 1.25e9};
	struct measurement runs[3];
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++) {
		runs[i] = sample_run(0, 0, 0);
		add_function(&runs[i], "steady", 1, 8e9, 4e9);
		add_function(&runs[i], "varying", seconds[i], 0, bytes[i]);
		add_function(&runs[i], "barrier", 1, 0, barrier_bytes[i]);
		function_of(&runs[i], 2)->traffic[LEVEL_L1].read = spun[i];
		add_function(&runs[i], OTHER_FUNCTIONS, 0, 0, 0);
		runs[i].total = parts_sum(&runs[i].functions);
	}
	const struct measurement *median = runs_combine(runs, ARRAY_LENGTH(runs));
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		assert_near(function_of(median, 0)->traffic[level].read, 4e9);
	assert_near(function_of(median, 0)->dram_bytes.value, 4e9);
	assert_near(function_of(median, 1)->dram_bytes.value, 1.1e9);
	assert_near(function_of(median, 1)->traffic[LEVEL_L1].read, 1e9);
	assert_near(function_of(median, 3)->dram_bytes.value, 0.05e9);
	assert_near(median->total.dram_bytes.value, 6.4e9);
	assert_near(median->total.traffic[LEVEL_L1].read, 6e9);
	release_all(runs, ARRAY_LENGTH(runs));
}

static void exact_charges_no_function_for_the_traffic_of_the_rest(void **state)
{
	(void)state;
	struct measurement runs[] = {sample_run(0, 0, 0), sample_run(0, 0, 0)},
			   untouched = sample_run(2, NAN, NAN);
	struct measurement *sampled = &runs[0], *traced = &runs[1];
	add_function(sampled, "kernel", 1, 8e9, 4.1e9);
	add_function(sampled, OTHER_FUNCTIONS, 1, 0, 0.5e9);
	add_function(traced, "kernel", 5, 8e9, 4e9);
	add_function(traced, "listed_only_here", 5, 0, 0.75e9);
	add_function(traced, OTHER_FUNCTIONS, 5, 0, 0.25e9);
	assert_true(runs_make_exact(sampled, traced, &untouched));
	assert_near(function_of(sampled, 0)->dram_bytes.value, 4e9);
	assert_near(function_of(sampled, 0)->traffic[LEVEL_L1].read, 4e9);
	assert_near(function_of(sampled, 1)->dram_bytes.value, 1e9);
	assert_near(function_of(sampled, 1)->traffic[LEVEL_L1].read, 1e9);
	release_all(runs, ARRAY_LENGTH(runs));
}

static void exact_corrects_the_doubtful_start_up_and_not_the_kernel(void **state)
{
	(void)state;
	struct measurement sampled = sample_run(0, 0, 0), untouched = sample_run(2, NAN, NAN);
	add_timed(&sampled, "start_up", (struct estimate){2, 1.01, 2.1});
	add_timed(&sampled, "dgemm", (struct estimate){1, 0.99, 1.2});
	function_of(&sampled, 1)->working_seconds = 4;
	sampled.total.working_seconds = 6;
	struct counts *region = &parts_add(&sampled.regions, "products")->point.counts;
	*region = *function_of(&sampled, 1);
	struct measurement traced = sampled;
	assert_true(runs_make_exact(&sampled, &traced, &untouched));
	assert_near(function_of(&sampled, 0)->seconds.value, 1.01);
	assert_near(function_of(&sampled, 1)->seconds.value, 0.99);
	assert_near(region->seconds.value, 0.99);
	assert_near(sampled.total.working_seconds, 1.01 + 4 * 0.99);
	measurement_release(&sampled);
}

static void a_fitted_time_stops_at_zero_and_the_others_take_the_rest(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	add_timed(&run, "doubtful", (struct estimate){1, 0, 2});
	add_timed(&run, "long", exactly(6));
	add_timed(&run, "short", exactly(2));
	parts_add(&run.functions.items[1].loops, NULL)->point.counts = sample_run(3, 0, 0).total;
	parts_fit_time(&run.functions, 4);
	assert_true(function_of(&run, 0)->seconds.value == 0 && function_of(&run, 0)->seconds.high > 0);
	assert_near(function_of(&run, 1)->seconds.value, 3);
	assert_near(function_of(&run, 2)->seconds.value, 1);
	assert_near(run.functions.items[1].loops.items[0].point.counts.seconds.value, 1.5);
	measurement_release(&run);
}

static bool are_same(struct part a, struct part b, enum part_kind kind, enum part_scope scope)
{
	char *first = part_identity(&a, kind, scope), *second = part_identity(&b, kind, scope);
	bool same = strcmp(first, second) == 0;
	free(first);
	free(second);
	return same;
}

static void modules_tell_functions_apart_only_within_a_build(void **state)
{
	(void)state;
	struct part function = {.name = "f", .module = "/old/app"}, moved = function, located = function;
	moved.module = "/new/app";
	located.line = 7;
	assert_false(are_same(function, moved, PART_FUNCTION, SAME_BUILD));
	assert_true(are_same(function, moved, PART_FUNCTION, ANY_BUILD));
	assert_true(are_same(function, located, PART_FUNCTION, SAME_BUILD));
}

static void a_loop_is_its_line_or_else_its_address(void **state)
{
	(void)state;
	struct part loop = {.file = "a.c", .line = 7, .address = 64}, clone = loop, in_header = loop;
	clone.address = 128;
	in_header.file = "a.h";
	assert_true(are_same(loop, clone, PART_LOOP, SAME_BUILD));
	assert_false(are_same(loop, in_header, PART_LOOP, SAME_BUILD));
	loop.line = clone.line = -1;
	assert_false(are_same(loop, clone, PART_LOOP, SAME_BUILD));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(repeats_leave_exact_counts_and_steady_functions_alone),
		cmocka_unit_test(exact_charges_no_function_for_the_traffic_of_the_rest),
		cmocka_unit_test(exact_corrects_the_doubtful_start_up_and_not_the_kernel),
		cmocka_unit_test(a_fitted_time_stops_at_zero_and_the_others_take_the_rest),
		cmocka_unit_test(modules_tell_functions_apart_only_within_a_build),
		cmocka_unit_test(a_loop_is_its_line_or_else_its_address),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
