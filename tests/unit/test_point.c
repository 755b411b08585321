#include "samples.h"

#include "model/point.h"

static struct point place(struct counts counts, bool incomplete)
{
	struct roofs roofs = sample_roofs();
	struct point point = point_place(&counts, incomplete, &roofs);
	roofs_release(&roofs);
	return point;
}

static void streaming_is_memory_bound(void **state)
{
	(void)state;
	struct point point = place(sample_run(2, 1e9, 16e9).total, false);
	assert_int_equal(point.bound, BOUND_MEMORY);
	assert_int_equal(point.limiter, RESOURCE_DRAM);
	assert_int_equal(point.ridge_side, BOUND_MEMORY);
	assert_near(point.gflops, 0.5);
	assert_near(point.intensity, 1.0 / 16);
	assert_near(point.fraction_of_roof, 0.8);
	assert_near(point.roof_gflops, 10.0 / 16);
	assert_near(point.ridge_intensity, 2);
	assert_false(point.borderline);
}

static struct point place_with_reads_alone(double flops, double read_bytes)
{
	struct counts counts = sample_run(1, flops, read_bytes).total;
	counts.dram_bytes = (struct estimate){read_bytes, read_bytes, 2 * read_bytes};
	counts.traffic[LEVEL_DRAM] = (struct traffic){read_bytes, NAN};
	return place(counts, false);
}

static void verdicts_that_uncounted_writes_could_change_are_in_doubt(void **state)
{
	(void)state;
	struct point streaming = place_with_reads_alone(1e9, 6e9);
	assert_true(streaming.intensity_at_most);
	assert_false(streaming.borderline);
	assert_false(place_with_reads_alone(18e9, 1e9).borderline);
	// Write-backs would take DRAM from 40% to 80%, past the arithmetic's 60%.
	assert_true(place_with_reads_alone(12e9, 4e9).borderline);
	// Streaming stores could fill the time that nothing else explains.
	assert_true(place_with_reads_alone(4e9, 1e6).borderline);
	struct point with_writes = place(sample_run(1, 4e9, 1e6).total, false);
	assert_false(with_writes.intensity_at_most || with_writes.borderline);
}

static void scalar_code_gets_the_scalar_roof(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 4e9, 1e9).total;
	set_flops(&counts, 4e9, PRECISION_FP64, WIDTH_SCALAR);
	struct point point = place(counts, false);
	assert_int_equal(point.bound, BOUND_COMPUTE);
	assert_near(point.roof_gflops, 5);
	assert_near(point.peak_gflops, 20);
}

static void threads_choose_the_roof(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 60e9, 0).total;
	counts.working_seconds = 3.7;
	assert_near(place(counts, false).fraction_of_roof, 0.75);
	counts.working_seconds = 2.4;
	assert_int_equal(place(counts, false).roof_threads, 3);
	counts.working_seconds = 64;
	assert_int_equal(place(counts, false).roof_threads, 4);
}

static void a_cache_can_limit_right_of_the_ridge(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 6e9, 0).total;
	counts.traffic[LEVEL_L2].read = 70e9;
	struct point point = place(counts, false);
	assert_int_equal(point.limiter, RESOURCE_L2);
	assert_int_equal(point.bound, BOUND_MEMORY);
	assert_int_equal(point.ridge_side, BOUND_COMPUTE);
	assert_true(point.intensity_at_least);
	assert_near(point.intensity, 6e9 / 64);
}

static void l1_counts_only_beyond_what_integer_code_reaches(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 0, 1e6).total;
	counts.traffic[LEVEL_L1].read = 0.39 * 200e9;
	assert_int_equal(place(counts, false).bound, BOUND_UNKNOWN);
	assert_int_equal(place(counts, false).limiter, RESOURCE_DRAM);
	assert_true(place(counts, false).intensity == 0);
	counts.traffic[LEVEL_L1].read = 0.41 * 200e9;
	assert_int_equal(place(counts, false).limiter, RESOURCE_L1);
}

static void a_point_above_its_roof_is_not_clamped(void **state)
{
	(void)state;
	assert_near(place(sample_run(1, 60e9, 0).total, false).fraction_of_roof, 3);
}

static void missing_counts_give_only_a_decisive_verdict(void **state)
{
	(void)state;
	struct counts weak = sample_run(1, 4e9, 0).total, strong = sample_run(1, 16e9, 0).total;
	assert_int_equal(place(weak, false).bound, BOUND_COMPUTE);
	assert_int_equal(place(weak, true).bound, BOUND_UNKNOWN);
	assert_int_equal(place(strong, true).bound, BOUND_COMPUTE);

	weak.dram_bytes = strong.dram_bytes = exactly(NAN);
	assert_int_equal(place(weak, false).bound, BOUND_UNKNOWN);
	assert_int_equal(place(strong, false).bound, BOUND_COMPUTE);
	assert_int_equal(place(strong, false).ridge_side, BOUND_UNKNOWN);

	struct counts nothing;
	counts_init(&nothing);
	assert_int_equal(place(nothing, false).bound, BOUND_UNKNOWN);
	assert_int_equal(place(nothing, false).limiter, RESOURCE_UNKNOWN);
}

static void flops_without_a_roof_matter_unless_they_are_few(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 0, 1e6).total;
	counts.dram_bytes = exactly(3e9);
	set_flops(&counts, 5e9, PRECISION_FP16, WIDTH_512);
	assert_int_equal(place(counts, false).bound, BOUND_UNKNOWN);
	set_flops(&counts, 100, PRECISION_FP16, WIDTH_512);
	assert_int_equal(place(counts, false).bound, BOUND_MEMORY);
}

static void a_wide_range_makes_a_verdict_borderline(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 10e9, 4e9).total;
	assert_false(place(counts, false).borderline);
	counts.dram_bytes.high = 8e9;
	assert_int_equal(place(counts, false).bound, BOUND_COMPUTE);
	assert_true(place(counts, false).borderline);
}

static void uncounted_caches_make_a_weak_compute_verdict_borderline(void **state)
{
	(void)state;
	struct counts weak = sample_run(1, 3e9, 0).total, strong = sample_run(1, 16e9, 0).total;
	weak.traffic[LEVEL_L2] = strong.traffic[LEVEL_L2] = (struct traffic){NAN, NAN};
	assert_true(place(weak, false).borderline);
	assert_false(place(strong, false).borderline);
}

static struct point place_without_widths(double flops, double bytes)
{
	struct roofs roofs = sample_roofs();
	roofs_set_compute(&roofs, (struct compute_roof){1, PRECISION_FP64, WIDTH_SCALAR, MIX_ADD, 2, 0});
	struct counts counts = sample_run(1, 0, bytes).total;
	counts.flops = exactly(flops);
	struct point point = point_place(&counts, false, &roofs);
	roofs_release(&roofs);
	return point;
}

static void code_that_may_be_at_the_scalar_roof_is_not_called_far_below_its_roofs(void **state)
{
	(void)state;
	assert_int_equal(place_without_widths(1.9e9, 0).bound, BOUND_UNKNOWN);
	struct roofs roofs = sample_roofs();
	roofs_set_compute(&roofs, (struct compute_roof){1, PRECISION_FP64, WIDTH_SCALAR, MIX_ADD, 2, 0});
	struct point fast = place_without_widths(1.9e9, 0), slow = place_without_widths(0.1e9, 0);
	assert_true(point_may_be_scalar_bound(&fast, &roofs));
	assert_false(point_may_be_scalar_bound(&slow, &roofs));
	roofs_release(&roofs);
	assert_int_equal(place_without_widths(6e9, 0).bound, BOUND_COMPUTE);
	assert_true(place_without_widths(1.9e9, 2e9).borderline);
	assert_false(place_without_widths(1.9e9, 8e9).borderline);
}

static void the_roof_is_the_classic_minimum(void **state)
{
	(void)state;
	srand48(1);
	for (int i = 0; i < 1000; i++) {
		double seconds = exp2(drand48() * 10 - 5), flops = exp2(drand48() * 40),
		       bytes = exp2(drand48() * 40);
		struct point point = place(sample_run(seconds, flops, bytes).total, false);
		assert_near(point.roof_gflops, fmin(20, 10 * flops / bytes));
		assert_near(point.gflops, point.roof_gflops * point.fraction_of_roof);
		assert_int_equal(point.ridge_side == BOUND_COMPUTE, point.limiter == RESOURCE_FP);
		assert_int_equal(point.bound == BOUND_UNKNOWN, point.fraction_of_roof < 0.1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streaming_is_memory_bound),
		cmocka_unit_test(verdicts_that_uncounted_writes_could_change_are_in_doubt),
		cmocka_unit_test(scalar_code_gets_the_scalar_roof),
		cmocka_unit_test(threads_choose_the_roof),
		cmocka_unit_test(a_cache_can_limit_right_of_the_ridge),
		cmocka_unit_test(l1_counts_only_beyond_what_integer_code_reaches),
		cmocka_unit_test(a_point_above_its_roof_is_not_clamped),
		cmocka_unit_test(missing_counts_give_only_a_decisive_verdict),
		cmocka_unit_test(flops_without_a_roof_matter_unless_they_are_few),
		cmocka_unit_test(a_wide_range_makes_a_verdict_borderline),
		cmocka_unit_test(uncounted_caches_make_a_weak_compute_verdict_borderline),
		cmocka_unit_test(code_that_may_be_at_the_scalar_roof_is_not_called_far_below_its_roofs),
		cmocka_unit_test(the_roof_is_the_classic_minimum),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
