#include "samples.h"

#include "util/cpu_list.h"

static void each_cpu_counts_once(void **state)
{
	(void)state;
	assert_int_equal(cpu_list_count("7"), 1);
	assert_int_equal(cpu_list_count("0-3,8"), 5);
	assert_int_equal(cpu_list_count("0-3,2-5"), 6);
}

static void a_malformed_list_has_no_count(void **state)
{
	(void)state;
	const char *const lists[] = {NULL, "", "all", "-1", "0,-1", "0--1", "2-", "0-4000000000"};
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		assert_int_equal(cpu_list_count(lists[i]), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cpu_counts_once),
		cmocka_unit_test(a_malformed_list_has_no_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
