#include "samples.h"

#include "gate/defaults.h"
#include "gate/gates.h"
#include "gate/verdict.h"

enum {
	AT_MOST = PASS_BELOW | PASS_EQUAL,
	AT_LEAST = PASS_ABOVE | PASS_EQUAL,
	UNEQUAL = PASS_BELOW | PASS_ABOVE
};

static void gates_are_read_as_people_write_them(void **state)
{
	(void)state;
	static const struct {
		const char *text, *metric, *part;
		unsigned relation;
		double factor, offset; // a factor of 0 stands for no baseline
	} cases[] = {
		{"gflops>=5", "gflops", NULL, AT_LEAST, 0, 5},
		{" DRAM_Bytes ( a b ) < 1.5 gb # why (not)", "dram_bytes", "a b", PASS_BELOW, 0, 1.5e9},
		{"core_bytes \u2264 2MiB", "core_bytes", NULL, AT_MOST, 0, 2 << 20},
		{"flops(f<void (int)>(x)::{lambda()#1}) = 2e3k", "flops", "f<void (int)>(x)::{lambda()#1}",
		 PASS_EQUAL, 0, 2e6},
		{"seconds < 250ms", "seconds", NULL, PASS_BELOW, 0, 0.25},
		{"fraction_of_roof > 70 %", "fraction_of_roof", NULL, PASS_ABOVE, 0, 0.7},
		{"fraction_of_roof >= Baseline-10%", "fraction_of_roof", NULL, AT_LEAST, 0.9, 0},
		{"dram_bytes <= baseline + 5% + 1 MB", "dram_bytes", NULL, AT_MOST, 1.05, 1e6},
		{"flops <= 1.1*baseline", "flops", NULL, AT_MOST, 1.1, 0},
		{"flops <= baseline * 2", "flops", NULL, AT_MOST, 2, 0},
		{"bound != Compute", "bound", NULL, UNEQUAL, 0, BOUND_COMPUTE},
		{"limiter == baseline", "limiter", NULL, PASS_EQUAL, 1, 0},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct gate gate;
		assert_null(gate_parse(cases[i].text, &gate));
		assert_string_equal(gate.metric->name, cases[i].metric);
		assert_string_equal(gate.part ?: "", cases[i].part ?: "");
		assert_int_equal(gate.relation, cases[i].relation);
		assert_near(gate.uses_baseline ? gate.factor : 0, cases[i].factor);
		assert_near(gate.offset, cases[i].offset);
		gate_release(&gate);
	}
}

static void a_bad_gate_names_its_fault(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{"glfops > 1", "did you mean gflops"},
		{"", "not a metric"},
		{"gflops", "no comparison"},
		{"gflops >", "number is missing"},
		{"gflops > nan", "number is missing"},
		{"gflops > 0x10", "number is missing"},
		{"gflops > 1e999", "number is missing"},
		{"gflops > 1,5", "comma"},
		{"gflops > 5 G", "no unit of gflops"},
		{"flops > 5 GFlops", "such as MFlop or GFlop"},
		{"dram_bytes < 5\u00a0GB", "no-break space"},
		{"gflops > 5 # a\nflops > 1", "each gate by itself"},
		{"dram_bytes < 5%", "needs a baseline"},
		{"dram_bytes < 1e308 TB", "too large"},
		{"flops(a < 1", "not closed"},
		{"flops() < 1", "empty"},
		{"flops > baseline - 100%", "smaller margin"},
		{"flops > 2 * 3", "multiplied"},
		{"bound > memory", "== or !="},
		{"ridge_side == neither", "memory, compute, or baseline"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct gate gate;
		char *problem = gate_parse(cases[i][0], &gate);
		if (!problem || !strstr(problem, cases[i][1]))
			fail_msg("'%s' gave: %s", cases[i][0], problem ?: "no problem");
		free(problem);
	}
}

static void only_a_whole_range_decides(void **state)
{
	(void)state;
	struct estimate value = {10, 9, 11};
	assert_int_equal(judge_number(value, AT_MOST, exactly(11)), OUTCOME_PASS);
	assert_int_equal(judge_number(value, PASS_BELOW, exactly(11)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(value, AT_MOST, exactly(9)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(value, PASS_BELOW, exactly(9)), OUTCOME_FAIL);
	assert_int_equal(judge_number(value, AT_LEAST, exactly(11.5)), OUTCOME_FAIL);
	assert_int_equal(judge_number(value, PASS_EQUAL, exactly(10)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(value, UNEQUAL, exactly(12)), OUTCOME_PASS);
	assert_int_equal(judge_number(exactly(0), PASS_EQUAL, exactly(0)), OUTCOME_PASS);
	assert_int_equal(judge_number((struct estimate){5, 5, INFINITY}, AT_LEAST, exactly(4)), OUTCOME_PASS);
	assert_int_equal(judge_number((struct estimate){5, 5, INFINITY}, AT_LEAST, exactly(6)),
			 OUTCOME_UNCLEAR);
}

static struct estimate within(double value, double share)
{
	return (struct estimate){value, value * (1 - share), value * (1 + share)};
}

static void a_baseline_excuses_only_the_doubt_that_it_shares(void **state)
{
	(void)state;
	assert_int_equal(judge_number(within(100, 0.08), AT_MOST, within(105, 0.08)), OUTCOME_PASS);
	assert_int_equal(judge_number(within(100, 0.08), AT_MOST, exactly(105)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(within(100, 0.5), AT_MOST, within(105, 0.5)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(exactly(110), AT_MOST, within(105, 0.08)), OUTCOME_UNCLEAR);
	assert_int_equal(judge_number(within(110, 0.03), AT_MOST, within(105, 0.03)), OUTCOME_FAIL);
}

static void no_gate_passes_past_its_limit_or_fails_within_its_range(void **state)
{
	(void)state;
	srand48(7);
	for (int i = 0; i < 10000; i++) {
		struct estimate value = within(1 + drand48(), drand48() / 4),
				limit = within(1.5, drand48() / 4);
		enum outcome at_most = judge_number(value, AT_MOST, limit);
		enum outcome at_least = judge_number(value, AT_LEAST, limit);
		assert_true(at_most != OUTCOME_PASS || value.value <= limit.value);
		assert_true(at_most != OUTCOME_FAIL || value.low > limit.value);
		assert_true(at_least != OUTCOME_PASS || value.value >= limit.value);
		assert_true(at_least != OUTCOME_FAIL || value.high < limit.value);
	}
}

static void derived_metrics_carry_the_ranges_of_their_counts(void **state)
{
	(void)state;
	struct roofs roofs = sample_roofs();
	struct measurement run = sample_run(2, 4e9, 16e9);
	run.total.seconds = (struct estimate){2, 1, 4};
	run.total.dram_bytes = (struct estimate){16e9, 0, 20e9};
	struct point point = point_place(&run.total, false, &roofs);
	struct estimate gflops = metric_read(metric_find("gflops"), &point);
	assert_near(gflops.low, 1);
	assert_near(gflops.high, 4);
	struct estimate intensity = metric_read(metric_find("intensity"), &point);
	assert_near(intensity.low, 0.2);
	assert_true(isinf(intensity.high));
	assert_int_equal(metric_possible_verdicts(metric_find("ridge_side"), &point, &roofs),
			 1 << BOUND_MEMORY | 1 << BOUND_COMPUTE);
	roofs_release(&roofs);
}

static void assert_defaults(double flops, double bytes, const char *flop_gate, const char *byte_gate)
{
	struct point point = {.counts = sample_run(1, flops, bytes).total};
	struct gates gates = {0};
	defaults_add_counts(&gates, &point);
	assert_int_equal(gates.count, byte_gate ? 2 : 1);
	assert_string_equal(gates.items[0].text, flop_gate);
	if (byte_gate)
		assert_string_equal(gates.items[1].text, byte_gate);
	gates_release(&gates);
}

static void default_gates_leave_room_for_slight_counts(void **state)
{
	(void)state;
	assert_defaults(1e9, 1e9, "flops <= baseline + 2%", "dram_bytes <= baseline + 5%");
	assert_defaults(0, 1e5, "flops <= baseline + 1 MFlop", "dram_bytes <= baseline + 64 MB");
	assert_defaults(1e9, NAN, "flops <= baseline + 2%", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gates_are_read_as_people_write_them),
		cmocka_unit_test(a_bad_gate_names_its_fault),
		cmocka_unit_test(only_a_whole_range_decides),
		cmocka_unit_test(a_baseline_excuses_only_the_doubt_that_it_shares),
		cmocka_unit_test(no_gate_passes_past_its_limit_or_fails_within_its_range),
		cmocka_unit_test(derived_metrics_carry_the_ranges_of_their_counts),
		cmocka_unit_test(default_gates_leave_room_for_slight_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
