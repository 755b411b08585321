#include "samples.h"

#include "model/sweep.h"

#define SAMPLE_FILE "tests/data/machine-format1.json"

// In the order of enum mix: add, mul, fma, fma+add, div, mul+add.
static const double separate_adders[MIX_COUNT] = {24, 24, 48, 66, 3, 48};
static const double shared_units[MIX_COUNT] = {24, 24, 48, 40, 3, 24};

static struct roofs roofs_with(const double gflops[MIX_COUNT])
{
	static const double gb_per_s[ACCESS_COUNT] = {20, 24, 22, 40, 60};
	struct roofs roofs = {0};
	for (int mix = 0; mix < MIX_COUNT; mix++) {
		roofs_set_compute(&roofs,
				  (struct compute_roof){1, PRECISION_FP64, WIDTH_256, mix, gflops[mix], 0});
		roofs_set_compute(&roofs, (struct compute_roof){1, PRECISION_FP64, WIDTH_SCALAR, mix,
								gflops[mix] / 4, 0});
	}
	for (int access = 0; access < ACCESS_COUNT; access++)
		roofs_set_memory(&roofs, (struct memory_roof){1, LEVEL_DRAM, access, gb_per_s[access], 0, 0});
	return roofs;
}

// The roof for vector flops in add, mul, fma and div.
static double roof_for(const double gflops[MIX_COUNT], double add, double mul, double fused, double div)
{
	struct roofs roofs = roofs_with(gflops);
	struct counts counts;
	set_flops(&counts, add + mul + fused + div, PRECISION_FP64, WIDTH_256);
	memcpy(counts.flops_by_operation[PRECISION_FP64][WIDTH_256], (double[]){add, mul, fused, div},
	       OPERATION_COUNT * sizeof(double));
	double roof = roofs_matching_gflops(&roofs, 1, &counts);
	roofs_release(&roofs);
	return roof;
}

static void the_busiest_unit_sets_the_compute_roof(void **state)
{
	(void)state;
	assert_near(roof_for(separate_adders, 1, 0, 0, 0), 24);
	assert_near(roof_for(separate_adders, 0, 0, 1, 0), 48);
	assert_near(roof_for(separate_adders, 1, 1, 0, 0), 48);
	assert_near(roof_for(separate_adders, 1, 0, 2, 0), 66);
	assert_near(roof_for(separate_adders, 0, 1, 2, 0), 36);
	assert_near(roof_for(separate_adders, 1, 0, 0, 1), 6);
	assert_near(roof_for(shared_units, 1, 1, 0, 0), 24);
	assert_near(roof_for(shared_units, 1, 0, 2, 0), 36);
}

static void any_mix_lies_between_the_lowest_and_the_highest_roof(void **state)
{
	(void)state;
	srand48(1);
	for (int i = 0; i < 1000; i++) {
		double add = drand48(), mul = drand48(), fused = drand48(), div = drand48() / (1 + i);
		double roof = roof_for(separate_adders, add, mul, fused, div);
		assert_true(roof >= 3 && roof <= 66 * (1 + 1e-9));
		assert_near(roof_for(separate_adders, 1e9 * add, 1e9 * mul, 1e9 * fused, 1e9 * div), roof);
		assert_true(roof_for(shared_units, add, mul, fused, div) <= roof);
	}
}

static void what_is_unknown_is_taken_at_its_best(void **state)
{
	(void)state;
	struct roofs roofs = roofs_with(separate_adders);
	struct counts counts;
	counts_init(&counts);
	assert_true(isnan(roofs_matching_gflops(&roofs, 1, &counts)));
	counts.flops = exactly(10);
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 66);
	counts.flops_by_precision[PRECISION_FP64] = 10;
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 66);
	counts.flops_by_width[PRECISION_FP64][WIDTH_SCALAR] = 10;
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 16.5);
	assert_near(roofs_matching_gb_per_s(&roofs, 1, LEVEL_DRAM, &counts), 60);
	roofs_release(&roofs);
}

static void a_width_without_a_precision_gets_the_best_roof_of_as_many_lanes(void **state)
{
	(void)state;
	struct roofs roofs = roofs_with(separate_adders);
	struct counts counts;
	counts_init(&counts);
	counts.flops = exactly(10);
	counts.flops_by_width[PRECISION_FP64][WIDTH_256] = 10;
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 66);

	// One 512-bit unit, as on Tiger Lake.
	roofs_set_compute(&roofs, (struct compute_roof){1, PRECISION_FP64, WIDTH_512, MIX_FMA, 48, 0});
	roofs_set_compute(&roofs, (struct compute_roof){1, PRECISION_FP32, WIDTH_256, MIX_FMA, 96, 0});
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 66);
	counts.flops_by_width[PRECISION_FP64][WIDTH_256] = 0;
	counts.flops_by_width[PRECISION_FP64][WIDTH_512] = 10;
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 96);
	roofs_release(&roofs);
}

static void a_missing_width_has_a_roof_but_a_missing_precision_has_none(void **state)
{
	(void)state;
	struct roofs roofs = roofs_with(separate_adders);
	struct counts counts;
	set_flops(&counts, 10, PRECISION_FP64, WIDTH_512);
	assert_near(roofs_matching_gflops(&roofs, 1, &counts), 66);
	set_flops(&counts, 10, PRECISION_BF16, WIDTH_TILE);
	assert_true(isnan(roofs_matching_gflops(&roofs, 1, &counts)));
	roofs_release(&roofs);
}

static double bandwidth_for(double read, double written, double nontemporal)
{
	struct roofs roofs = roofs_with(separate_adders);
	struct counts counts = {.traffic[LEVEL_DRAM] = {read, written}, .nontemporal_bytes = nontemporal};
	double roof = roofs_matching_gb_per_s(&roofs, 1, LEVEL_DRAM, &counts);
	roofs_release(&roofs);
	return roof;
}

static void the_share_of_writes_sets_the_memory_roof(void **state)
{
	(void)state;
	assert_near(bandwidth_for(1, 0, 0), 20);
	assert_near(bandwidth_for(1, 1, 0), 40);
	// Reading two arrays and then updating one beats the triad.
	assert_near(bandwidth_for(3, 1, 0), 4 / (2 / 20.0 + 2 / 40.0));
	assert_near(bandwidth_for(1, 1, 1), 60);
	assert_near(bandwidth_for(0, 1, 1), 60);
	assert_near(bandwidth_for(1, 1, NAN), 60);
}

static void unmeasured_thread_counts_get_what_their_neighbours_allow(void **state)
{
	(void)state;
	struct roofs roofs = {0};
	static const double measured[][2] = {{16, 100}, {1, 20}, {32, 90}};
	for (size_t i = 0; i < ARRAY_LENGTH(measured); i++)
		roofs_set_memory(&roofs, (struct memory_roof){(int)measured[i][0], LEVEL_DRAM, ACCESS_READ,
							      measured[i][1], 0, 0});
	static const double expected[][2] = {{0, 20},   {1, 20},   {3, 60},   {8, 100},
					     {24, 100}, {32, 100}, {999, 100}};
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
		assert_near(roofs_gb_per_s(&roofs, (int)expected[i][0], LEVEL_DRAM, ACCESS_READ),
			    expected[i][1]);
	assert_true(isnan(roofs_gb_per_s(&roofs, 1, LEVEL_L3, ACCESS_READ)));
	roofs_release(&roofs);
}

static void a_machine_on_paper_has_one_roof_for_all_work(void **state)
{
	(void)state;
	struct roofs roofs = roofs_on_paper(2.1, 4, 2, 16);
	struct counts counts = sample_run(1, 1e9, 1e9).total;
	set_flops(&counts, 1e9, PRECISION_FP32, WIDTH_512);
	assert_near(roofs_matching_gflops(&roofs, 4, &counts), 16.8);
	assert_near(roofs_matching_gflops(&roofs, 2, &counts), 8.4);
	assert_near(roofs_matching_gb_per_s(&roofs, 1, LEVEL_DRAM, &counts), 16);
	assert_true(isnan(roofs_matching_gb_per_s(&roofs, 1, LEVEL_L2, &counts)));
	roofs_release(&roofs);
}

static void the_sweep_crosses_the_ridge(void **state)
{
	(void)state;
	struct roofs roofs = roofs_with(separate_adders);
	struct sweep sweep = {0};
	sweep_add(&sweep, &roofs, 1, WIDTH_256, 2, 24);
	sweep_add(&sweep, &roofs, 1, WIDTH_256, 64, 10);
	assert_near(sweep.points[0].intensity, 2 / 32.0);
	assert_near(sweep.points[0].core_intensity, 2 / 24.0);
	assert_near(sweep.points[0].gflops, 1.5);
	assert_near(sweep.points[0].roof_gflops, bandwidth_for(3, 1, 0) / 16);
	assert_near(sweep.points[1].roof_gflops, 24);
	assert_true(sweep.points[0].memory_bound && !sweep.points[1].memory_bound);
	free(sweep.points);
	roofs_release(&roofs);
}

static void a_file_of_format_1_opens_whole(void **state)
{
	(void)state;
	json_t *saved = json_load_file(SAMPLE_FILE, 0, NULL);
	struct roofs roofs;
	assert_null(roofs_from_json(saved, &roofs));
	struct roofs copy = roofs_copy(&roofs);
	roofs_release(&roofs);
	json_t *again = roofs_to_json(&copy);
	static const char *const keys[] = {"format", "cpu", "caches", "compute", "memory"};
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		assert_true(json_equal(json_object_get(saved, keys[i]), json_object_get(again, keys[i])));
	assert_near(roofs_find_conditions(&copy, 2)->flops_per_cycle, 16);
	json_decref(saved);
	json_decref(again);
	roofs_release(&copy);
}

static void assert_problem(const char *text, const char *expected)
{
	json_t *json = json_loads(text, 0, NULL);
	assert_non_null(json);
	struct roofs roofs;
	char *problem = roofs_from_json(json, &roofs);
	assert_string_equal(problem ? problem : "", expected);
	free(problem);
	roofs_release(&roofs);
	json_decref(json);
}

#define WITH_MEMORY(row) "{\"format\": 1, \"compute\": [], \"memory\": [{\"threads\": " row "}]}"

static void a_problem_names_its_place(void **state)
{
	(void)state;
	assert_problem("{\"format\": 2}", "it has format 2, which needs a newer rlprof");
	assert_problem("{}", "\"format\" must be 1");
	assert_problem(WITH_MEMORY("1.0, \"level\": \"DRAM\", \"access\": \"Read\", \"gb_per_s\": 9"), "");
	assert_problem(WITH_MEMORY("1, \"level\": \"ram\""),
		       "\"level\" in row 1 of \"memory\" must be l1, l2, l3 or dram");
	assert_problem(WITH_MEMORY("1, \"level\": \"l1\", \"access\": \"read\", \"gb_per_s\": 0"),
		       "\"gb_per_s\" in row 1 of \"memory\" must be a positive number, at most 1e15");
}

static void damage(json_t *machine)
{
	static const char *const tables[] = {"compute", "memory", "conditions"};
	static const char *const values[] = {"null",  "-1",  "0",  "1e300", "3.5",
					     "\"x\"", "[1]", "{}", "true",  "2"};
	json_t *table = json_object_get(machine, tables[lrand48() % ARRAY_LENGTH(tables)]);
	json_t *object = lrand48() % 4 ? json_array_get(table, lrand48() % json_array_size(table)) : machine;
	void *entry = json_object_iter(object);
	for (size_t skipped = lrand48() % json_object_size(object); skipped > 0; skipped--)
		entry = json_object_iter_next(object, entry);
	json_object_iter_set_new(object, entry,
				 json_loads(values[lrand48() % ARRAY_LENGTH(values)], JSON_DECODE_ANY, NULL));
}

static void a_damaged_file_is_refused_or_has_finite_roofs(void **state)
{
	(void)state;
	json_t *saved = json_load_file(SAMPLE_FILE, 0, NULL);
	struct counts counts = sample_run(1, 1e9, 1e9).total;
	int refused = 0;
	srand48(2);
	for (int i = 0; i < 300; i++) {
		json_t *json = json_deep_copy(saved);
		damage(json);
		struct roofs roofs;
		char *problem = roofs_from_json(json, &roofs);
		double product = roofs_matching_gflops(&roofs, 2, &counts) *
				 roofs_matching_gb_per_s(&roofs, 2, LEVEL_DRAM, &counts);
		assert_true(problem ? roofs.compute_count == 0 : isfinite(product) && product > 0);
		refused += problem != NULL;
		free(problem);
		roofs_release(&roofs);
		json_decref(json);
	}
	assert_in_range(refused, 100, 299);
	json_decref(saved);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_busiest_unit_sets_the_compute_roof),
		cmocka_unit_test(any_mix_lies_between_the_lowest_and_the_highest_roof),
		cmocka_unit_test(what_is_unknown_is_taken_at_its_best),
		cmocka_unit_test(a_width_without_a_precision_gets_the_best_roof_of_as_many_lanes),
		cmocka_unit_test(a_missing_width_has_a_roof_but_a_missing_precision_has_none),
		cmocka_unit_test(the_share_of_writes_sets_the_memory_roof),
		cmocka_unit_test(unmeasured_thread_counts_get_what_their_neighbours_allow),
		cmocka_unit_test(a_machine_on_paper_has_one_roof_for_all_work),
		cmocka_unit_test(the_sweep_crosses_the_ridge),
		cmocka_unit_test(a_file_of_format_1_opens_whole),
		cmocka_unit_test(a_problem_names_its_place),
		cmocka_unit_test(a_damaged_file_is_refused_or_has_finite_roofs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
