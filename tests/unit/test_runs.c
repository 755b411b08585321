#include "samples.h"

#include "model/runs.h"

static void repeated_work_gets_the_medians(void **state)
{
	(void)state;
	struct measurement runs[] = {sample_run(1.4, 8e9, 4.1e9), sample_run(1.0, 8e9, 4.0e9),
				     sample_run(9.0, 8e9, 4.05e9), sample_run(1.2, 8e9, 4.12e9),
				     sample_run(1.1, 8e9, 4.02e9)};
	const struct measurement *median = runs_combine(runs, ARRAY_LENGTH(runs));
	assert_near(median->total.seconds.value, 1.2);
	assert_near(median->total.seconds.low, 1.0);
	assert_near(median->total.seconds.high, 9.0);
	assert_near(median->total.dram_bytes.value, 4.05e9);
	assert_near(median->total.traffic[LEVEL_DRAM].read, 4.05e9);
	assert_int_equal(median->notes.count, 0);
}

static void differing_work_is_never_mixed(void **state)
{
	(void)state;
	struct measurement runs[] = {sample_run(1, 9e9, 1e9), sample_run(2, 2e9, 2e9),
				     sample_run(3, 12e9, 3e9)};
	struct measurement *chosen = runs_combine(runs, ARRAY_LENGTH(runs));
	assert_near(chosen->total.flops.value, 12e9);
	assert_near(chosen->total.seconds.value, 3);
	assert_near(chosen->total.dram_bytes.value, 3e9);
	assert_int_equal(chosen->notes.count, 1);
	measurement_release(chosen);
}

static void spinning_is_not_other_work_but_more_integer_work_is(void **state)
{
	(void)state;
	struct counts quick = sample_run(1, 8e9, 4e9).total, spun = quick;
	spun.traffic[LEVEL_L1].read *= 3;
	assert_true(runs_did_same_work(&quick, &spun));
	quick.flops = spun.flops = exactly(10);
	assert_false(runs_did_same_work(&quick, &spun));
}

static void the_range_holds_the_true_median_nine_times_in_ten(void **state)
{
	(void)state;
	enum { TRIALS = 2000, MOST = 30 };
	srand48(2);
	for (size_t count = 2; count <= MOST; count++) {
		int held = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			struct estimate samples[MOST];
			for (size_t i = 0; i < count; i++)
				samples[i] = exactly(10 + sqrt(-2 * log(1 - drand48())) *
								  cos(2 * M_PI * drand48()));
			struct estimate median = runs_median(samples, count);
			held += median.low <= 10 && 10 <= median.high;
		}
		assert_in_range(held, TRIALS * 88 / 100, TRIALS * 99 / 100);
	}
}

static void agreeing_estimates_keep_their_own_range(void **state)
{
	(void)state;
	struct estimate sample = {10, 8, 12}, samples[] = {sample, sample, sample};
	struct estimate median = runs_median(samples, ARRAY_LENGTH(samples));
	assert_memory_equal(&median, &sample, sizeof(sample));
}

static void exact_joins_traced_counts_to_untouched_time(void **state)
{
	(void)state;
	struct measurement sampled = sample_run(1.1, 8e9, 4e9), traced = sampled,
			   untouched = sample_run(1, NAN, NAN);
	sampled.total.working_seconds = 2.2;
	traced.total.seconds = exactly(7);
	traced.total.dram_bytes = exactly(4.4e9);
	assert_true(runs_make_exact(&sampled, &traced, &untouched));
	assert_near(sampled.total.seconds.value, 1);
	assert_near(sampled.total.working_seconds, 2);
	assert_near(sampled.total.dram_bytes.value, 4.4e9);
}

static void exact_declines_when_the_work_may_differ(void **state)
{
	(void)state;
	struct measurement sampled = sample_run(1.1, 8e9, 4e9), same = sampled,
			   less = sample_run(1, 2e9, 1e9);
	struct measurement near = sample_run(1, NAN, NAN), far = sample_run(0.2, NAN, NAN);
	assert_false(runs_make_exact(&sampled, &less, &near));
	assert_false(runs_make_exact(&sampled, &same, &far));
	assert_memory_equal(&sampled.total, &same.total, sizeof(same.total));
	assert_int_equal(sampled.notes.count, 2);
	measurement_release(&sampled);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(repeated_work_gets_the_medians),
		cmocka_unit_test(differing_work_is_never_mixed),
		cmocka_unit_test(spinning_is_not_other_work_but_more_integer_work_is),
		cmocka_unit_test(the_range_holds_the_true_median_nine_times_in_ten),
		cmocka_unit_test(agreeing_estimates_keep_their_own_range),
		cmocka_unit_test(exact_joins_traced_counts_to_untouched_time),
		cmocka_unit_test(exact_declines_when_the_work_may_differ),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
