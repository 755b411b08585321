#include "samples.h"

#include "model/result.h"
#include "model/runs.h"
#include "util/permanent.h"
#include "words/note_text.h"

static struct point place(struct counts counts)
{
	struct roofs roofs = sample_roofs();
	struct point point = point_place(&counts, false, &roofs);
	roofs_release(&roofs);
	return point;
}

static struct result result_of(struct measurement run)
{
	struct result result;
	struct roofs roofs = sample_roofs();
	result_init(&result, (char *[]){"./app", NULL}, &run);
	result_place(&result, &roofs);
	roofs_release(&roofs);
	measurement_release(&run);
	return result;
}

static void the_model_overrules_the_limiter(void **state)
{
	(void)state;
	struct counts chase = sample_run(1, 0, 1e8).total, product = sample_run(1, 10e9, 0).total;
	add_cause(&chase, CAUSE_LATENCY, 0.95);
	assert_int_equal(place(chase).bound, BOUND_MEMORY);
	assert_false(place(chase).borderline);

	product.traffic[LEVEL_L1].read = 160e9;
	add_cause(&product, CAUSE_ARITHMETIC, 0.4);
	assert_int_equal(place(product).limiter, RESOURCE_L1);
	assert_int_equal(place(product).bound, BOUND_COMPUTE);
	add_cause(&product, CAUSE_BANDWIDTH, 0.35);
	assert_true(place(product).borderline);
}

static void a_model_that_misses_most_of_the_time_gives_no_bound(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 0, 1e8).total;
	add_cause(&counts, CAUSE_LATENCY, 0.2);
	counts.causes.modelled_work = counts.causes.replayed_work = 0.3;
	assert_int_equal(place(counts).bound, BOUND_UNKNOWN);
	counts.causes.modelled_work = 1;
	assert_true(isnan(causes_modelled_seconds(&counts)));
	assert_int_equal(place(counts).bound, BOUND_UNKNOWN);
}

static void neither_is_for_the_kernel_and_waiting(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 0, 3e9).total;
	add_cause(&counts, CAUSE_BANDWIDTH, 0.3);
	add_cause(&counts, CAUSE_PAGE_FAULTS, 0.4);
	assert_int_equal(place(counts).bound, BOUND_MEMORY);
	add_cause(&counts, CAUSE_WAITING, 0.2);
	assert_int_equal(place(counts).bound, BOUND_NEITHER);

	struct measurement run = sample_run(1, 0, 1e6);
	run.system_seconds = 0.6;
	run.user_seconds = 0.4;
	struct result result = result_of(run);
	assert_int_equal(result.total.bound, BOUND_NEITHER);
	result_release(&result);
}

static void a_narrow_cause_stands_for_the_wide_one_that_it_mostly_is(void **state)
{
	(void)state;
	struct counts counts = sample_run(1, 0, 0).total;
	add_cause(&counts, CAUSE_LATENCY, 0.8);
	add_cause(&counts, CAUSE_TLB, 0.59);
	add_cause(&counts, CAUSE_BRANCHES, 0.7);
	add_cause(&counts, CAUSE_DIVIDER, 0.009);
	struct cause_list list = causes_listed(&counts);
	assert_int_equal(list.count, 3);
	assert_memory_equal(list.items, ((enum cause[]){CAUSE_LATENCY, CAUSE_BRANCHES, CAUSE_TLB}),
			    3 * sizeof(enum cause));
	add_cause(&counts, CAUSE_TLB, 0.61);
	list = causes_listed(&counts);
	assert_int_equal(list.count, 2);
	assert_int_equal(list.items[1], CAUSE_TLB);
	assert_int_equal(causes_covered(&counts).items[0], CAUSE_LATENCY);
}

static void a_sum_has_the_evidence_of_its_largest_part(void **state)
{
	(void)state;
	srand48(2);
	for (int round = 0; round < 100; round++) {
		struct counts sum;
		counts_zero(&sum);
		double most = 0, whole = 0;
		const struct evidence *largest = NULL;
		for (int i = 0; i < 20; i++) {
			struct counts part = sample_run(0.1 + drand48(), 0, 0).total;
			struct evidence *evidence = add_cause(&part, CAUSE_BRANCHES, drand48());
			double saved = causes_seconds_saved(&part, CAUSE_BRANCHES);
			largest = saved > most ? evidence : largest;
			most = fmax(most, saved);
			whole += saved;
			counts_add(&sum, &part);
		}
		assert_ptr_equal(sum.causes.evidence[CAUSE_BRANCHES], largest);
		assert_near(causes_seconds_saved(&sum, CAUSE_BRANCHES), whole);
		assert_near(sum.causes.share_elsewhere[CAUSE_BRANCHES], 1 - most / whole);
	}
}

static struct measurement run_with_a_loop(void)
{
	static const struct disassembled load = {
		0x1040, "vaddsd xmm0, xmm0, [rax]", "dot.c", 16, 1, 3, -8, {0.9, 0.1}, NAN};
	static const struct disassembly disassembly = {1000, 3, 1, 0, &load};
	struct measurement run = sample_run(0, 0, 0);
	struct part *function = add_function(&run, "dot", 2, 1e9, 1e6),
		    *loop = parts_add(&function->loops, NULL);
	struct counts *counts = &function->point.counts;
	struct evidence *evidence = add_cause(counts, CAUSE_DIVIDER, 0.7);
	evidence->file = intern_text("dot.c");
	evidence->line = 16;
	evidence->kind = WORK_FP_DIVIDE;
	add_cause(counts, CAUSE_DEPENDENCY, 0.75)->facts[FACT_CYCLES] = 3;
	counts->causes.disassembly = &disassembly;
	run.total = loop->point.counts = *counts;
	add_function(&run, "brief", 1e-6, 0, 0);
	return run;
}

static void causes_survive_a_file(void **state)
{
	(void)state;
	struct result result = result_of(run_with_a_loop()), read;
	json_t *json = result_to_json(&result, note_text);
	const json_t *functions = json_object_get(json, "functions"), *dot = json_array_get(functions, 0);
	const char *cause, *file;
	double seconds;
	assert_int_equal(json_unpack(json_object_get(dot, "causes"), "[{ss sF ss}!]", "cause", &cause,
				     "seconds_saved", &seconds, "file", &file),
			 0);
	assert_string_equal(cause, "divider");
	assert_near(seconds, 1.4);
	assert_null(json_object_get(dot, "disassembly"));
	assert_int_equal(json_unpack(json_array_get(functions, 1), "{sn s[!]}", "modelled_seconds", "causes"),
			 0);

	assert_null(result_from_json(json, &read));
	const struct part *function = read.functions.items;
	assert_near(function->point.counts.causes.evidence[CAUSE_DEPENDENCY]->facts[FACT_CYCLES], 3);
	assert_near(function->point.counts.causes.perfect_core, 0.75);
	assert_near(part_own_disassembly(function->loops.items)->instructions[0].stride, -8);
	json_t *again = result_to_json(&read, note_text);
	assert_true(json_equal(json, again));
	json_decref(again);
	json_decref(json);
	result_release(&read);
	result_release(&result);
}

static void exact_keeps_the_causes_of_the_counted_run(void **state)
{
	(void)state;
	struct measurement counted = run_with_a_loop(), traced = run_with_a_loop();
	struct measurement untouched = sample_run(1.8, 0, 0);
	traced.total.causes = (struct causes){0};
	parts_forget_causes(&traced.functions);
	assert_true(runs_make_exact(&counted, &traced, &untouched));
	const struct part *dot = counted.functions.items;
	assert_near(dot->loops.items[0].point.counts.causes.saved[CAUSE_DIVIDER], 0.7);
	assert_true(fabs(causes_seconds_saved(&counted.total, CAUSE_DIVIDER) - 0.7 * 1.8) < 1e-4);
	assert_true(fabs(causes_modelled_seconds(&dot->point.counts) - 2) < 1e-4);
	measurement_release(&counted);
	measurement_release(&traced);
}

static void another_machine_does_not_get_these_causes(void **state)
{
	(void)state;
	struct result result = result_of(run_with_a_loop());
	struct roofs roofs = sample_roofs();
	assert_int_equal(result.total.bound, BOUND_COMPUTE);
	result_leave_machine(&result);
	result_place(&result, &roofs);
	assert_int_equal(result.total.bound, BOUND_UNKNOWN);
	assert_int_equal(causes_listed(&result.functions.items[0].loops.items[0].point.counts).count, 0);
	roofs_release(&roofs);
	result_release(&result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_model_overrules_the_limiter),
		cmocka_unit_test(a_model_that_misses_most_of_the_time_gives_no_bound),
		cmocka_unit_test(neither_is_for_the_kernel_and_waiting),
		cmocka_unit_test(a_narrow_cause_stands_for_the_wide_one_that_it_mostly_is),
		cmocka_unit_test(a_sum_has_the_evidence_of_its_largest_part),
		cmocka_unit_test(causes_survive_a_file),
		cmocka_unit_test(exact_keeps_the_causes_of_the_counted_run),
		cmocka_unit_test(another_machine_does_not_get_these_causes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
