// What the cache models rely on in the choice of sampled lines.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "runtime/shared/line_sample.h"

enum { TRIALS = 1000 };

static uint64_t random_address(unsigned *seed)
{
	uint64_t high = rand_r(seed);
	return high << 16 ^ rand_r(seed);
}

static struct line_sample sample_of(uint32_t shift)
{
	struct line_sample sample;
	line_sample_init(&sample, shift);
	return sample;
}

static void each_group_has_exactly_one_sampled_line(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (uint32_t shift = DENSEST_SHIFT; shift <= SPARSEST_SHIFT; shift++) {
		struct line_sample sample = sample_of(shift);
		for (int trial = 0; trial < TRIALS; trial++) {
			uint64_t group = random_address(&seed) & -group_bytes(&sample);
			uint64_t chosen = sampled_line(&sample, group);
			assert_true(chosen - group < group_bytes(&sample) && chosen % LINE_BYTES == 0);
			for (uint64_t line = group; line < group + group_bytes(&sample); line += LINE_BYTES)
				assert_int_equal(line_is_sampled(&sample, line + trial % LINE_BYTES),
						 line == chosen);
		}
	}
}

static void shift_zero_samples_every_line(void **state)
{
	(void)state;
	unsigned seed = 1;
	struct line_sample sample = sample_of(0);
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t line = random_address(&seed) & -(uint64_t)LINE_BYTES;
		assert_true(line_is_sampled(&sample, line));
		assert_int_equal(sampled_line(&sample, line), line);
	}
}

static void sparse_samples_lie_inside_the_densest(void **state)
{
	(void)state;
	unsigned seed = 1;
	struct line_sample densest = sample_of(DENSEST_SHIFT);
	for (uint32_t shift = DENSEST_SHIFT; shift <= SPARSEST_SHIFT; shift++) {
		struct line_sample sample = sample_of(shift);
		for (int trial = 0; trial < TRIALS; trial++) {
			uint64_t group = random_address(&seed) & -group_bytes(&sample);
			assert_true(line_is_sampled(&densest, sampled_line(&sample, group)));
		}
	}
}

// Strides of up to 64 KiB, each for long enough to expect 512 sampled lines.
static void power_of_two_strides_are_sampled_at_the_usual_rate(void **state)
{
	(void)state;
	enum { EXPECTED = 512, TOLERANCE = EXPECTED / 20, STARTS = 4 };
	unsigned seed = 1;
	for (uint32_t shift = DENSEST_SHIFT; shift <= SPARSEST_SHIFT; shift++) {
		struct line_sample sample = sample_of(shift);
		for (uint64_t stride = LINE_BYTES; stride <= 64 << 10; stride *= 2) {
			for (int start = 0; start < STARTS; start++) {
				uint64_t address = random_address(&seed);
				int sampled = 0;
				for (int i = 0; i < EXPECTED << shift; i++, address += stride)
					sampled += line_is_sampled(&sample, address);
				assert_true(abs(sampled - EXPECTED) <= TOLERANCE);
			}
		}
	}
}

// The sequence of tracing.h.
static void translated_code_computes_the_same_hash(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t address = random_address(&seed), hash = address;
		__asm__("shl %1, %0; crc32 %0, %0" : "+r"(hash) : "i"(32 - LINE_SHIFT));
		assert_int_equal(hash, line_hash(address));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_group_has_exactly_one_sampled_line),
		cmocka_unit_test(shift_zero_samples_every_line),
		cmocka_unit_test(sparse_samples_lie_inside_the_densest),
		cmocka_unit_test(power_of_two_strides_are_sampled_at_the_usual_rate),
		cmocka_unit_test(translated_code_computes_the_same_hash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
