// The estimates of a table of samples, and the unwinding of a sampled stack.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "records/from_samples.h"
#include "symbols/unwind.h"

static const double all_flops = 1e9;
static unsigned short seed[3] = {4, 5, 6};

static struct counts counted_total(void)
{
	struct counts total;
	counts_init(&total);
	total.flops = exactly(all_flops);
	return total;
}

static struct group sample_a_part(double share, int samples, struct sampled_quantity *all)
{
	struct group part = {0};
	for (int i = 0; i < samples; i++) {
		double weight = 0.5 + erand48(seed);
		all->amount += weight;
		all->squares += weight * weight;
		if (erand48(seed) < share) {
			part.work.flops[0] += weight;
			part.samples.squares[SAMPLED_FLOPS] += weight * weight;
		}
	}
	return part;
}

static void ranges_hold_nine_times_in_ten_however_few_the_samples(void **state)
{
	(void)state;
	enum { RUNS = 2000 };
	struct counts total = counted_total();
	for (int samples = 3; samples <= 300; samples *= 10) {
		int held = 0;
		for (int i = 0; i < RUNS; i++) {
			double share = pow(erand48(seed), 2);
			struct sampled_run run = {.total = &total};
			struct group part = sample_a_part(share, samples, &run.of[SAMPLED_FLOPS]);
			struct estimate flops = estimate_from_samples(&part, &run).flops;
			held += flops.low <= share * all_flops && share * all_flops <= flops.high;
		}
		assert_in_range(held, 0.88 * RUNS, 0.98 * RUNS);
	}
}

static void what_no_sample_or_stack_places_may_be_any_parts(void **state)
{
	(void)state;
	struct counts total = counted_total();
	struct sampled_run run = {
		.total = &total, .of[SAMPLED_FLOPS] = {.unplaced_share = 0.2, .cut_amount = 0.3 * all_flops}};
	struct group part = sample_a_part(0, 10000, &run.of[SAMPLED_FLOPS]);
	struct counts counts = estimate_from_samples(&part, &run);
	assert_true(counts.flops.value == 0 && fabs(counts.flops.high / all_flops - 0.2) < 0.001);
	assert_true(isnan(counts.dram_bytes.value) && isnan(counts.instructions));
	widen_for_cut_stacks(&counts, &run);
	assert_true(fabs(counts.flops.high / all_flops - 0.5) < 0.001);
}

static void a_part_has_a_precision_only_if_the_run_leaves_no_doubt(void **state)
{
	(void)state;
	struct counts total = counted_total();
	total.flops_by_precision[PRECISION_FP64] = 0.999 * all_flops;
	total.flops_by_precision[PRECISION_FP32] = 0.001 * all_flops;
	struct sampled_run run = {.total = &total, .of[SAMPLED_FLOPS] = {.amount = 100, .squares = 100}};
	struct counts large = estimate_from_samples(&(struct group){.work.flops = {50}}, &run);
	struct counts small = estimate_from_samples(&(struct group){.work.flops = {1}}, &run);
	assert_true(large.flops_by_precision[PRECISION_FP64] == all_flops / 2);
	assert_true(isnan(small.flops_by_precision[PRECISION_FP64]));
}

static void unwinding_reads_nothing_outside_the_copy(void **state)
{
	(void)state;
	const uint64_t words[] = {0, 0x1234};
	struct stack_copy stack = {0x1000, (const char *)words, sizeof(words)};
	for (int64_t size = -16; size <= 32; size++) {
		struct unwind_rule rule = {.cfa = {BASE_SP, size, false},
					   .return_address = {BASE_CFA, -8, true}};
		struct frame_registers registers = {.sp = stack.address};
		enum unwound unwound = unwind_step(&rule, &stack, &registers);
		if (size == 16)
			assert_true(unwound == UNWOUND_TO_CALLER && registers.pc == 0x1234);
		else if (size <= 8 || size > 16)
			assert_int_equal(unwound, UNWOUND_NO_FURTHER);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_hold_nine_times_in_ten_however_few_the_samples),
		cmocka_unit_test(what_no_sample_or_stack_places_may_be_any_parts),
		cmocka_unit_test(a_part_has_a_precision_only_if_the_run_leaves_no_doubt),
		cmocka_unit_test(unwinding_reads_nothing_outside_the_copy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
