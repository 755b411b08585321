// How threads' time adds up to wall time.
#include "samples.h"

#include "instrument/slices.h"

// A system call of 4 s once counted as idle time, and other functions shrank to make room for it.
static void a_long_system_call_fills_the_time_that_seemed_idle(void **state)
{
	(void)state;
	static struct session session;
	session.late.ns[ACTIVITY_TRACED] = 3000000000;
	struct slices alone = {.next_slice = 5000000000 >> SLICE_SHIFT, .wall[ACTIVITY_TRACED] = 1.5},
		      beside_others = alone;
	beside_others.wall[ACTIVITY_FAST] = 3;
	slices_add_late(&alone, &session);
	slices_add_late(&beside_others, &session);
	assert_near(alone.wall[ACTIVITY_TRACED], 4.5);
	assert_true(fabs(beside_others.wall[ACTIVITY_TRACED] - 2) < 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_system_call_fills_the_time_that_seemed_idle)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
