// The figures of the core: in files, and as measured. The bounds on the latter hold for any CPU.
#include "samples.h"

#include "machine/core_survey.h"
#include "machine/stopwatch.h"

#define SAMPLE_FILE "tests/data/core-format1.json"

static bool are_saved_alike(const struct core *a, const struct core *b)
{
	json_t *of_a = core_to_json(a), *of_b = core_to_json(b);
	bool are_alike = json_equal(of_a, of_b);
	json_decref(of_a);
	json_decref(of_b);
	return are_alike;
}

static void assert_round_trip(const struct core *core)
{
	json_t *json = core_to_json(core);
	char *text = json_dumps(json, JSON_REAL_PRECISION(15));
	json_t *parsed = json_loads(text, 0, NULL);
	struct core again;
	assert_null(core_from_json(parsed, &again));
	assert_true(core_is_known(&again) && are_saved_alike(core, &again));
	json_decref(parsed);
	json_decref(json);
	free(text);
}

static void a_file_of_format_1_opens_whole(void **state)
{
	(void)state;
	json_t *saved = json_load_file(SAMPLE_FILE, 0, NULL);
	struct core core;
	assert_null(core_from_json(saved, &core));
	json_t *again = core_to_json(&core);
	assert_true(json_equal(saved, again));
	assert_int_equal(lround(core.ops[OP_FP_FMA][WIDTH_512].latency), 4);
	assert_int_equal(lround(core.misses[LEVEL_L2].latency), 14);
	assert_true(isnan(core.ops[OP_INTEGER][WIDTH_128].gap));
	json_decref(saved);
	json_decref(again);
}

static void every_figure_is_saved(void **state)
{
	(void)state;
	struct core_figure figures[MOST_CORE_FIGURES];
	size_t count = core_list_figures(figures);
	struct core core = core_unknown();
	srand48(3);
	for (const struct core_figure *figure = figures; figure < figures + count; figure++) {
		assert_true(isnan(core_get(&core, figure)));
		core_set(&core, figure, ceil(figure->least + drand48() * (figure->most - figure->least)));
	}
	assert_round_trip(&core);
	for (const struct core_figure *figure = figures; figure < figures + count; figure++) {
		struct core other = core;
		core_set(&other, figure, NAN);
		assert_false(are_saved_alike(&core, &other));
	}

	// All that is left are L1's misses, and the widths that a class does not have.
	size_t unused = 3 + 2 * (3 * FIRST_CLASS_WITH_WIDTHS + OP_CLASS_COUNT - OP_VECTOR);
	assert_int_equal(count + unused, MOST_CORE_FIGURES);
}

static void roofs_without_a_core_stay_without_one(void **state)
{
	(void)state;
	json_t *saved = json_load_file("tests/data/machine-format1.json", 0, NULL);
	struct roofs roofs;
	assert_null(roofs_from_json(saved, &roofs));
	assert_false(core_is_known(&roofs.core));
	json_t *again = roofs_to_json(&roofs);
	assert_null(json_object_get(again, "core"));
	json_decref(saved);
	json_decref(again);
	roofs_release(&roofs);
}

static void assert_problem(const char *changes, const char *expected)
{
	json_t *json = json_load_file(SAMPLE_FILE, 0, NULL);
	assert_int_equal(json_object_update_new(json, json_loads(changes, 0, NULL)), 0);
	struct core core;
	char *problem = core_from_json(json, &core);
	assert_string_equal(problem ? problem : "", expected);
	assert_int_equal(core_is_known(&core), !problem);
	free(problem);
	json_decref(json);
}

static void a_problem_names_its_figure(void **state)
{
	(void)state;
	assert_problem("{\"l1_ways\": null, \"l3\": null, \"denormal_add\": 0, \"newer\": 1}", "");
	assert_problem("{\"window\": null}", "\"window\" in \"core\" must be a number from 1 to 4096");
	assert_problem("{\"ghz\": \"4\"}", "\"ghz\" in \"core\" must be a number from 0.001 to 100");
	assert_problem("{\"l2_ways\": 1e9}",
		       "\"l2_ways\" in \"core\" must be null, or a number from 1 to 64");
	assert_problem("{\"l3\": 40}", "\"l3\" in \"core\" must be an object");
	assert_problem("{\"shift\": {\"latency\": 1, \"gap\": 0}}",
		       "\"shift.gap\" in \"core\" must be a number from 0.001 to 10000000");
}

static void a_quantile_leaves_out_what_was_not_measured(void **state)
{
	(void)state;
	assert_near(quantile((double[]){NAN, 5, 1, NAN, 3}, 5, 0.5), 3);
	assert_near(quantile((double[]){4, 5, 2}, 3, 0), 2);
	assert_near(quantile((double[]){4, 5, 2}, 3, 1), 5);
	assert_true(isnan(quantile((double[]){NAN}, 1, 0.5)));
}

static void assert_between(double value, double least, double most)
{
	if (!(value >= least && value <= most))
		fail_msg("%g is not from %g to %g", value, least, most);
}

static void check_instructions(const struct core *core)
{
	struct op_cost integer = core->ops[OP_INTEGER][WIDTH_SCALAR];
	assert_between(integer.latency, 0.7, 1.4);
	assert_between(integer.gap, 0.05, integer.latency);
	assert_between(core->issue_width, 1, 16);
	assert_between(core->ops[OP_MULTIPLY][WIDTH_SCALAR].latency, 2, 10);
	assert_between(core->ops[OP_LOAD][WIDTH_SCALAR].latency, 2, 8);
	for (enum width width = WIDTH_SCALAR; width <= WIDTH_128; width++) {
		struct op_cost multiply = core->ops[OP_FP_MULTIPLY][width];
		assert_between(multiply.gap, 0.1, multiply.latency);
		assert_between(core->ops[OP_DIVIDE_64][width].latency, 1.5 * multiply.latency, 150);
	}
	assert_between(core->mispredict, 4, 100);
	assert_between(core->page_fault, core->system_call, INFINITY);
#ifdef __x86_64__
	assert_int_equal(isnan(core->ops[OP_FP_ADD][WIDTH_256].gap) != 0, !__builtin_cpu_supports("avx"));
	assert_int_equal(isnan(core->ops[OP_MASK][WIDTH_SCALAR].gap) != 0,
			 !__builtin_cpu_supports("avx512f"));
#endif
}

static void check_memory(const struct core *core)
{
	const struct miss_cost *l2 = &core->misses[LEVEL_L2], *dram = &core->misses[LEVEL_DRAM];
	assert_between(l2->latency, 1.5 * core->ops[OP_LOAD][WIDTH_SCALAR].latency, dram->latency / 2);
	assert_between(dram->load_gap, l2->load_gap, dram->latency / 2);
	assert_between(core->window, 24, 1000);
	assert_between(core->store_queue, 8, core->window);
	assert_between(core->first_tlb_pages, 16, core->second_tlb_pages);
	assert_between(core->near_walk.latency, core->second_tlb.latency, INFINITY);
}

static void measured_figures_are_in_order(void **state)
{
	(void)state;
	struct allotment allotment;
	// Nothing can be saved there.
	setenv("XDG_CACHE_HOME", "/dev/null", 1);
	assert_true(allotment_read(&allotment));
	struct core core = core_unknown();
	bool possible = core_survey_is_possible(&allotment);
	if (possible)
		core_survey_run(&allotment, &core);
	allotment_release(&allotment);
	if (!possible) {
		print_message("the core is measured only on x86-64, with known caches and enough memory\n");
		skip();
	}
	assert_round_trip(&core);
	check_instructions(&core);
	check_memory(&core);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_of_format_1_opens_whole),
		cmocka_unit_test(every_figure_is_saved),
		cmocka_unit_test(roofs_without_a_core_stay_without_one),
		cmocka_unit_test(a_problem_names_its_figure),
		cmocka_unit_test(a_quantile_leaves_out_what_was_not_measured),
		cmocka_unit_test(measured_figures_are_in_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
