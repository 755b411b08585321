// Integer work is judged on its own roofline, and changes nothing for floating-point work.
#include "samples.h"

#include "model/position.h"
#include "model/runs.h"

// One thread does 100 GOp/s on int8 and 25 on int32 at 256 bits, and half of that at 128.
static struct roofs integer_roofs(void)
{
	struct roofs roofs = sample_roofs();
	roofs_set_integer(&roofs, (struct integer_roof){1, ELEMENT_INT8, WIDTH_256, 100, NAN});
	roofs_set_integer(&roofs, (struct integer_roof){1, ELEMENT_INT8, WIDTH_128, 50, NAN});
	roofs_set_integer(&roofs, (struct integer_roof){1, ELEMENT_INT32, WIDTH_256, 25, NAN});
	return roofs;
}

// A second of 10^9 instructions.
static struct counts work(double flops, double int8_ops, double bytes)
{
	struct counts counts = sample_run(1, flops, bytes).total;
	counts.instructions = 1e9;
	counts.int_ops = counts.int_ops_by_width[ELEMENT_INT8][WIDTH_256] = int8_ops;
	return counts;
}

static struct point placed(struct counts counts, struct roofs roofs)
{
	struct point point = point_place(&counts, false, &roofs);
	roofs_release(&roofs);
	return point;
}

static void the_larger_kind_of_arithmetic_decides(void **state)
{
	(void)state;
	static const struct {
		double flops, int_ops;
		enum arithmetic_kind kind;
	} cases[] = {
		{1e9, 2e9, ARITHMETIC_INT}, {1e9, 1e9, ARITHMETIC_FP}, {0, 1e7, ARITHMETIC_INT},
		{0, 9e6, ARITHMETIC_NONE},  {2e6, 9e6, ARITHMETIC_FP}, {9e5, 0, ARITHMETIC_NONE},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct counts counts = work(cases[i].flops, cases[i].int_ops, 0);
		assert_int_equal(arithmetic_of(&counts), cases[i].kind);
		counts.instructions = counts.int_ops = NAN;
		assert_int_equal(arithmetic_of(&counts), ARITHMETIC_FP);
	}
}

static void integer_work_has_a_ridge_of_its_own(void **state)
{
	(void)state;
	struct point point = placed(work(0, 80e9, 1e9), integer_roofs());
	struct position position = position_of(&point);
	assert_int_equal(point.limiter, RESOURCE_INT);
	assert_int_equal(point.bound, BOUND_COMPUTE);
	assert_int_equal(point.ridge_side, BOUND_COMPUTE);
	assert_near(point.fraction_of_roof, 0.8);
	assert_near(position.intensity, 80);
	assert_near(position.ridge_intensity, 10);
	assert_near(position.roof_rate, 100);

	point = placed(work(0, 18e9, 9e9), integer_roofs());
	assert_int_equal(point.limiter, RESOURCE_DRAM);
	assert_int_equal(point.ridge_side, BOUND_MEMORY);
	assert_near(position_of(&point).roof_rate, 20);
}

static void widths_add_up_and_elements_overlap(void **state)
{
	(void)state;
	struct roofs roofs = integer_roofs();
	struct counts counts = work(0, 100, 0);
	counts.int_ops_by_width[ELEMENT_INT8][WIDTH_128] = 100;
	counts.int_ops_by_width[ELEMENT_INT32][WIDTH_256] = 40;
	counts.int_ops = 240;
	assert_near(roofs_matching_int_gops(&roofs, 1, &counts), 240 / (1.0 + 2.0));
	roofs_release(&roofs);
}

static void floating_point_work_ignores_the_integer_roofs(void **state)
{
	(void)state;
	struct roofs roofs = sample_roofs();
	roofs_set_integer(&roofs, (struct integer_roof){1, ELEMENT_INT8, WIDTH_256, 1, NAN});
	struct point point = placed(work(1e9, 0.9e9, 0), roofs);
	assert_int_equal(point.limiter, RESOURCE_FP);
	assert_int_equal(point.bound, BOUND_UNKNOWN);
}

static void no_integer_roof_is_guessed(void **state)
{
	(void)state;
	struct roofs machines[] = {sample_roofs(), roofs_on_paper(2, 4, 16, 10)};
	for (size_t i = 0; i < ARRAY_LENGTH(machines); i++) {
		struct point point = placed(work(0, 80e9, 1e9), machines[i]);
		assert_int_equal(point.bound, BOUND_UNKNOWN);
		assert_int_equal(point.ridge_side, BOUND_UNKNOWN);
	}
	assert_int_equal(placed(work(0, 80e9, 9e9), sample_roofs()).bound, BOUND_MEMORY);
}

static void cycles_need_a_measured_clock(void **state)
{
	(void)state;
	struct point point = placed(work(0, 0, 0), sample_roofs());
	struct roofs roofs = roofs_on_paper(2, 4, 16, 10);
	assert_true(isnan(position_instructions_per_cycle(&point, &roofs)));
	roofs.conditions[0].measured_at = 1;
	assert_near(position_instructions_per_cycle(&point, &roofs), 0.5);
	roofs_release(&roofs);
}

static void runs_differ_by_their_integer_work(void **state)
{
	(void)state;
	struct counts less = work(0, 1e9, 0), more = work(0, 1.1e9, 0);
	assert_true(runs_did_same_work(&less, &less));
	assert_false(runs_did_same_work(&less, &more));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_larger_kind_of_arithmetic_decides),
		cmocka_unit_test(integer_work_has_a_ridge_of_its_own),
		cmocka_unit_test(widths_add_up_and_elements_overlap),
		cmocka_unit_test(floating_point_work_ignores_the_integer_roofs),
		cmocka_unit_test(no_integer_roof_is_guessed),
		cmocka_unit_test(cycles_need_a_measured_clock),
		cmocka_unit_test(runs_differ_by_their_integer_work),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
