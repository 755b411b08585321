// The kernels that this CPU can run leave the right results, and touch nothing else.
#include "samples.h"

#include <fenv.h>

#include "machine/kernels.h"
#include "machine/known_work.h"
#include "machine/worker.h"

enum { LENGTH = 2 * ARRAY_GRANULE, SPACING = LENGTH + 64, MOST_ARRAYS = 8 };
enum { ELEMENTS = LENGTH / sizeof(double), ROW = SPACING / sizeof(double) };

static _Alignas(64) double data[MOST_ARRAYS][ROW];
static const struct arrays arrays = {(char *)data, SPACING, LENGTH};

static double first_value(int array, int element)
{
	return 2 + array + 10 * element;
}

static void fill(void)
{
	for (int array = 0; array < MOST_ARRAYS; array++)
		for (int i = 0; i < ROW; i++)
			data[array][i] = first_value(array, i);
}

static void arithmetic_stays_with_ordinary_numbers(void **state)
{
	(void)state;
	size_t ran = 0;
	feclearexcept(FE_ALL_EXCEPT);
	for (size_t i = 0; i < arithmetic_kernel_count; i++) {
		if (arithmetic_kernels[i].supported()) {
			arithmetic_kernels[i].run(1500);
			ran++;
		}
	}
	assert_true(ran >= 16);
	assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
}

#ifdef __aarch64__
// The operations of an instruction for each 128 bits. Bits 22 and 23 give a size of element.
static int arm_int_ops(uint32_t word, enum element element)
{
	static const struct {
		uint32_t mask, bits;
		int ops_per_element;
		int size_above_element;
	} forms[] = {
		{0xff20fc00, 0x4e208400, 1, 0}, // NEON add
		{0xff20fc00, 0x4e209400, 2, 0}, // NEON mla
		{0xff20fc00, 0x4e009400, 2, 2}, // NEON sdot
		{0xff20fc00, 0x4e00a400, 4, 2}, // NEON smmla
		{0xff20fc00, 0x04200000, 1, 0}, // SVE add
		{0xff20e000, 0x04004000, 2, 0}, // SVE mla
		{0xff20fc00, 0x44000000, 2, 2}, // SVE sdot
		{0xff20fc00, 0x45009800, 4, 0}, // SVE smmla
	};
	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
		if ((word & forms[i].mask) != forms[i].bits)
			continue;
		assert_int_equal(word >> 22 & 3, element + forms[i].size_above_element);
		return forms[i].ops_per_element * (16 >> element);
	}
	return 0;
}

// SVE kernels of two lengths have the same code, so the compiler may make one a jump to the other.
static const uint32_t *code_of(const struct integer_kernel *kernel)
{
	const uint32_t *code = (const uint32_t *)kernel->run;
	bool is_jump = *code >> 26 == 5;
	return is_jump ? code + ((int32_t)(*code << 6) >> 6) : code;
}

static void decoded_int_ops_are_as_declared(void **state)
{
	(void)state;
	const uint32_t branch_mask = 0xff00001f, branch_if_not_equal = 0x54000001;
	for (const struct integer_kernel *kernel = integer_kernels;
	     kernel < integer_kernels + integer_kernel_count; kernel++) {
		int ops = 0;
		for (const uint32_t *word = code_of(kernel); (*word & branch_mask) != branch_if_not_equal;
		     word++)
			ops += arm_int_ops(*word, kernel->element);
		assert_int_equal(ops * roof_width_bits[kernel->width] / 128, kernel->ops_per_iteration);
	}
}
#endif

static void every_element_has_a_kernel_that_runs(void **state)
{
	(void)state;
	bool ran[ELEMENT_COUNT] = {false};
	for (size_t i = 0; i < integer_kernel_count; i++) {
		if (integer_kernels[i].supported()) {
			integer_kernels[i].run(10);
			ran[integer_kernels[i].element] |= integer_kernels[i].width == WIDTH_128;
		}
	}
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		assert_true(ran[element]);
}

static double value_after(const struct stream_kernel *kernel, int array, int element)
{
	int group = kernel->stored ? kernel->arrays / kernel->stored : 0;
	bool stored = group && array < kernel->arrays && array % group == 0 && element < ELEMENTS;
	if (!stored || kernel->access == ACCESS_UPDATE)
		return first_value(array, element);
	return kernel->loaded ? first_value(array + 1, element) : 1;
}

static void check_stream(const struct stream_kernel *kernel)
{
	assert_in_range(kernel->arrays, 1, MOST_ARRAYS);
	fill();
	kernel->run(arrays, 2);
	for (int array = 0; array < MOST_ARRAYS; array++)
		for (int i = 0; i < ROW; i++)
			assert_true(data[array][i] == value_after(kernel, array, i));
}

static void streams_store_to_their_own_arrays(void **state)
{
	(void)state;
	for (const struct stream_set *const *set = stream_sets; *set; set++)
		for (size_t i = 0; (*set)->supported() && i < (*set)->kernel_count; i++)
			check_stream(&(*set)->kernels[i]);
}

static void products_multiply_as_often_as_asked(void **state)
{
	(void)state;
	for (const struct stream_set *const *set = stream_sets; *set; set++) {
		for (int multiplies = 1; (*set)->supported() && multiplies <= 3; multiplies++) {
			fill();
			(*set)->products(arrays, multiplies, multiplies % PREFETCH_COUNT);
			for (int i = 0; i < ELEMENTS; i++)
				assert_near(data[0][i], data[1][i] * pow(data[2][i], multiplies));
			assert_true(data[0][ELEMENTS] == first_value(0, ELEMENTS));
		}
	}
}

static void a_store_miss_fetches_its_line_unless_it_is_nontemporal(void **state)
{
	(void)state;
	static const struct {
		enum access access;
		enum level level;
		double read, written;
	} cases[] = {
		{ACCESS_READ, LEVEL_DRAM, 6144, 0},           {ACCESS_UPDATE, LEVEL_DRAM, 6144, 6144},
		{ACCESS_COPY, LEVEL_L1, 3072, 3072},          {ACCESS_COPY, LEVEL_L2, 6144, 3072},
		{ACCESS_TRIAD, LEVEL_L1, 4096, 2048},         {ACCESS_TRIAD, LEVEL_DRAM, 6144, 2048},
		{ACCESS_NONTEMPORAL, LEVEL_DRAM, 3072, 3072},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct traffic traffic = known_bytes(cases[i].access, cases[i].level, data, 6144);
		assert_near(traffic.read, cases[i].read);
		assert_near(traffic.written, cases[i].written);
	}
}

static void known_flops_are_none_for_a_missing_kind(void **state)
{
	(void)state;
	assert_true(known_flops(PRECISION_FP64, WIDTH_TILE, MIX_DIV, 10) == 0);
	assert_near(known_flops(PRECISION_FP32, WIDTH_128, MIX_ADD, 10),
		    40 * known_flops(PRECISION_FP64, WIDTH_SCALAR, MIX_ADD, 1));
}

static void a_long_step_is_judged_by_its_speed(void **state)
{
	(void)state;
	double unit_time = step_unit_time((struct worker_step){.amount = 4 << 10, .ended = 4e-6});
	assert_false(
		step_was_interrupted((struct worker_step){.amount = 512 << 10, .ended = 600e-6}, unit_time));
	assert_true(
		step_was_interrupted((struct worker_step){.amount = 512 << 10, .ended = 6e-3}, unit_time));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_stays_with_ordinary_numbers),
		cmocka_unit_test(every_element_has_a_kernel_that_runs),
#ifdef __aarch64__
		cmocka_unit_test(decoded_int_ops_are_as_declared),
#endif
		cmocka_unit_test(streams_store_to_their_own_arrays),
		cmocka_unit_test(products_multiply_as_often_as_asked),
		cmocka_unit_test(a_store_miss_fetches_its_line_unless_it_is_nontemporal),
		cmocka_unit_test(known_flops_are_none_for_a_missing_kind),
		cmocka_unit_test(a_long_step_is_judged_by_its_speed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
