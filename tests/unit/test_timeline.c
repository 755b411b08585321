#include "samples.h"

#include "model/phases.h"
#include "records/claims.h"

static void test_a_run_of_days_has_few_steps_of_like_length(void **state __attribute__((unused)))
{
	unsigned seed = 1;
	struct step_clock clock = {0};
	struct claims claims = {0};
	double now = 0, polls = 0;
	for (; now < 3 * 86400; polls++) {
		now += 0.05 + 0.01 * rand_r(&seed) / RAND_MAX + 1e-4 * now;
		claims_add(&claims, &clock, (struct claim){now, rand_r(&seed) % 3, 0, {1}});
		if (step_clock_is_due(&clock, now))
			step_clock_advance(&clock, now, 0);
		assert_in_range(claims.capacity, 0, 1000);
	}
	step_clock_stop(&clock, now);
	assert_in_range(clock.open + 1, MOST_STEPS / 2, MOST_STEPS);
	for (size_t step = 0; step <= clock.open; step++) {
		assert_true(fabs(log2(step_seconds(&clock, step) * (double)(clock.open + 1) / now)) < 1.1);
		assert_int_equal(step_at(&clock, clock.starts[step] + 1), step);
	}
	claims_combine(&claims, &clock);
	for (size_t i = 0; i < claims.count; i++)
		polls -= claims.items[i].amounts[CLAIMED_INSTRUCTIONS];
	assert_true(polls == 0);
	free(claims.items);
}

// Each letter is a second: a capital in a compute-bound function, a small one in a memory-bound one, and a
// dot asleep.
static struct parts timeline_of(const char *letters)
{
	struct parts timeline = {0};
	for (const char *letter = letters; *letter; letter++) {
		struct point *point =
			&parts_add(&timeline, *letter == '.' ? NULL : (char[]){*letter, 0})->point;
		counts_zero(&point->counts);
		point->counts.seconds = exactly(1);
		point->counts.working_seconds = *letter != '.';
		point->counts.flops = exactly(1000 * (double)(letter - letters));
		point->bound = *letter == '.' ? BOUND_NEITHER : *letter < 'a' ? BOUND_COMPUTE : BOUND_MEMORY;
	}
	return timeline;
}

static void assert_phases(const char *letters, const char *expected)
{
	struct parts timeline = timeline_of(letters);
	struct phases phases = phases_of(&timeline);
	char found[64] = "", *end = found;
	for (const struct phase *phase = phases.items; phase < phases.items + phases.count; phase++)
		end += sprintf(end, "%s%g ", phase->is_idle ? "." : phase->function ?: "?", phase->to);
	assert_string_equal(found, expected);
	parts_release(&timeline);
}

static void test_phases_differ_in_bound_or_function(void **state __attribute__((unused)))
{
	assert_phases("aaaaaaaaaaaaaaaaaaaaaaaa", "a24 ");
	assert_phases("aaaaaaaaaaaaBBBBBBBBBBBB", "a12 B24 ");
	assert_phases("aaaaaaaaaaaabbbbbbbbbbbb", "a12 b24 ");
	assert_phases("....aaaaaaaaaaaaaaaaBBBB", ".4 a20 B24 ");
	assert_phases("aaaaaBaaaaaaBBBBBBBaBBBB", "a12 B24 ");
}

static void test_kernels_that_take_turns_make_few_phases(void **state __attribute__((unused)))
{
	unsigned seed = 2;
	int split = 0;
	for (int round = 0; round < 40; round++) {
		char letters[81] = "";
		for (int i = 0; i < 80; i++)
			letters[i] = "abC"[rand_r(&seed) % 3];
		struct parts timeline = timeline_of(letters);
		split += phases_of(&timeline).count > 1;
		parts_release(&timeline);
	}
	assert_in_range(split, 0, 4);
}

static void test_spans_add_up_and_cut_steps_evenly(void **state __attribute__((unused)))
{
	struct parts timeline = timeline_of("aaBBB");
	struct time_span span = timeline_span(&timeline, 1.5, 3.25);
	assert_near(span.counts.seconds.value, 1.75);
	assert_near(span.counts.flops.value, 500 + 2000 + 750);
	assert_string_equal(span.function, "B");
	for (int i = 0; i < 16; i++)
		assert_near(timeline_span(&timeline, 0, 0.375 * i).counts.flops.value +
				    timeline_span(&timeline, 0.375 * i, INFINITY).counts.flops.value,
			    10000);
	timeline_pair(&timeline);
	assert_int_equal(timeline.count, 3);
	assert_near(timeline.items[1].point.counts.flops.value, 5000);
	parts_release(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_run_of_days_has_few_steps_of_like_length),
		cmocka_unit_test(test_phases_differ_in_bound_or_function),
		cmocka_unit_test(test_kernels_that_take_turns_make_few_phases),
		cmocka_unit_test(test_spans_add_up_and_cut_steps_evenly),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
