// From samples to roofs, with made-up samples.
#include "samples.h"

#include "machine/findings.h"

enum { MIB = 1 << 20 };

static const struct arithmetic_kernel fma_kernel = {PRECISION_FP64, WIDTH_256, .mix = MIX_FMA};
static const struct stream_kernel read_kernel = {.access = ACCESS_READ};

enum { CLOCK, FMA, L3, HALF_OF_L3, QUARTER_OF_L3, EIGHTH_OF_L3, DRAM, BENCHMARK_COUNT };

static struct benchmark benchmarks[BENCHMARK_COUNT] = {
	[CLOCK] = {.kind = BENCHMARK_CLOCK},
	[FMA] = {BENCHMARK_ARITHMETIC, .arithmetic = &fma_kernel},
	[L3] = {BENCHMARK_STREAM, .stream = &read_kernel, .level = LEVEL_L3},
	[HALF_OF_L3] = {BENCHMARK_CAPACITY, .capacity = 16 * MIB},
	[QUARTER_OF_L3] = {BENCHMARK_CAPACITY, .capacity = 8 * MIB},
	[EIGHTH_OF_L3] = {BENCHMARK_CAPACITY, .capacity = 4 * MIB},
	[DRAM] = {BENCHMARK_STREAM, .stream = &read_kernel, .level = LEVEL_DRAM},
};

// Records a survey of one thread. The rates are in units of 10^9.
static void record(struct roofs *roofs, const double rates[BENCHMARK_COUNT], double cpu_share,
		   double cpu_quota)
{
	struct thread_slot slot = {.working_set = {[LEVEL_L3] = 2 * MIB, [LEVEL_DRAM] = 256 * MIB}};
	struct best_rates best[BENCHMARK_COUNT] = {0};
	for (int benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++)
		best_rates_add(&best[benchmark],
			       &(struct benchmark_visit){.samples = {{rates[benchmark] * 1e9, cpu_share}}});
	struct survey survey = {
		{&slot, 1, 1, .benchmarks = benchmarks, .benchmark_count = BENCHMARK_COUNT}, best, cpu_share};
	findings_record(&survey, 1, cpu_quota, roofs);
}

static double dram_roof(const struct roofs *roofs)
{
	return roofs_gb_per_s(roofs, 1, LEVEL_DRAM, ACCESS_READ);
}

static void the_best_undisturbed_sample_counts(void **state)
{
	(void)state;
	struct best_rates rates = {0};
	best_rates_add(&rates, &(struct benchmark_visit){.samples = {{500, 0.2}, {300, 0.6}}});
	assert_near(best_rates_top(&rates), 300);
	best_rates_add(&rates, &(struct benchmark_visit){.samples = {{90, 1}, {95, 1}, {400, 0.5}}});
	best_rates_add(&rates, &(struct benchmark_visit){.samples = {{100, 0.95}}});
	assert_near(best_rates_top(&rates), 100);
	assert_true(isnan(best_rates_spread(&rates)));
	best_rates_add(&rates, &(struct benchmark_visit){.samples = {{60, 1}}});
	assert_near(best_rates_spread(&rates), 0.4);
	best_rates_add(&rates, &(struct benchmark_visit){.samples = {{98, 1}}});
	assert_near(best_rates_spread(&rates), 0.05);
}

static void theory_is_the_next_whole_number_of_units(void **state)
{
	(void)state;
	static const double gflops[] = {48.5, 47, 38, 24, 11.5}, flops_per_cycle[] = {16, 16, 16, 8, 4};
	for (size_t i = 0; i < ARRAY_LENGTH(gflops); i++) {
		struct roofs roofs = {0};
		record(&roofs, (double[BENCHMARK_COUNT]){[CLOCK] = 3, [FMA] = gflops[i]}, 1, INFINITY);
		assert_near(roofs_theoretical_gflops(roofs_find_conditions(&roofs, 1)),
			    3 * flops_per_cycle[i]);
		roofs_release(&roofs);
	}
}

static void quiet_roofs_replace_busy_ones_and_then_only_rise(void **state)
{
	(void)state;
	static const struct {
		double measured, cpu_share, roof;
		bool busy;
	} steps[] = {{30, 0.5, 30, true},
		     {20, 1, 20, false},
		     {15, 1, 20, false},
		     {35, 0.5, 20, false},
		     {25, 1, 25, false}};
	struct roofs roofs = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
		record(&roofs, (double[BENCHMARK_COUNT]){[DRAM] = steps[i].measured}, steps[i].cpu_share,
		       INFINITY);
		assert_near(dram_roof(&roofs), steps[i].roof);
		assert_int_equal(roofs_find_conditions(&roofs, 1)->busy, steps[i].busy);
		assert_int_equal(roofs_find_conditions(&roofs, 1)->measurements, i + 1);
	}
	roofs_release(&roofs);
}

static void throttling_by_a_quota_is_not_a_busy_machine(void **state)
{
	(void)state;
	struct roofs roofs = {0};
	record(&roofs, (double[BENCHMARK_COUNT]){[DRAM] = 20}, 0.5, 0.5);
	assert_false(roofs_find_conditions(&roofs, 1)->busy);
	roofs_release(&roofs);
}

static void a_cache_that_holds_less_than_it_reports_is_found_out(void **state)
{
	(void)state;
	struct roofs owned = {0}, shared = {0}, useless = {0};
	record(&owned, (double[]){3, 48, 80, 70, 80, 80, 20}, 1, INFINITY);
	record(&shared, (double[]){3, 48, 80, 21, 25, 75, 20}, 1, INFINITY);
	record(&useless, (double[]){3, 48, 18, 18, 18, 18, 20}, 1, INFINITY);
	assert_true(owned.usable_last_cache == 0);
	assert_near(shared.usable_last_cache, 4 * MIB);
	assert_near(roofs_gb_per_s(&useless, 1, LEVEL_L3, ACCESS_READ), dram_roof(&useless));
	roofs_release(&owned);
	roofs_release(&shared);
	roofs_release(&useless);
}

static void the_best_prefetch_of_a_sweep_counts_and_raises_the_roof(void **state)
{
	(void)state;
	static const double gb_per_s[PREFETCH_COUNT] = {50, 70, 60};
	struct thread_slot slot = {0};
	struct benchmark products[PREFETCH_COUNT];
	struct best_rates rates[PREFETCH_COUNT] = {0};
	for (int i = 0; i < PREFETCH_COUNT; i++) {
		products[i] = (struct benchmark){BENCHMARK_PRODUCTS, .level = LEVEL_DRAM, .multiplies = 1};
		best_rates_add(&rates[i], &(struct benchmark_visit){.samples = {{gb_per_s[i] * 1e9, 1}}});
	}
	struct benchmark_plan plan = {&slot,
				      1,
				      1,
				      .streams = widest_stream_set(),
				      .benchmarks = products,
				      .benchmark_count = PREFETCH_COUNT};
	struct survey survey = {plan, rates, 1};
	struct roofs roofs = sample_roofs();
	findings_raise_to_sweep(&survey, &roofs);
	assert_near(roofs_gb_per_s(&roofs, 1, LEVEL_DRAM, ACCESS_TRIAD), 70);

	struct sweep sweep = {0};
	findings_record_sweep(&survey, &roofs, &sweep);
	assert_int_equal(sweep.count, 1);
	assert_near(sweep.points[0].gflops, sweep.points[0].roof_gflops);
	free(sweep.points);
	roofs_release(&roofs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_best_undisturbed_sample_counts),
		cmocka_unit_test(theory_is_the_next_whole_number_of_units),
		cmocka_unit_test(quiet_roofs_replace_busy_ones_and_then_only_rise),
		cmocka_unit_test(throttling_by_a_quota_is_not_a_busy_machine),
		cmocka_unit_test(a_cache_that_holds_less_than_it_reports_is_found_out),
		cmocka_unit_test(the_best_prefetch_of_a_sweep_counts_and_raises_the_roof),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
