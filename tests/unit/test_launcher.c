#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "util/launcher.h"

static void test_slurm_lists_give_each_nodes_tasks(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int trial = 0; trial < 200; trial++) {
		char list[128] = "", *end = list;
		int expected[32], nodes = 0;
		for (int entries = 1 + rand_r(&seed) % 6; entries > 0; entries--) {
			int tasks = 1 + rand_r(&seed) % 300, repeats = 1 + rand_r(&seed) % 4;
			end += repeats > 1 ? sprintf(end, "%d(x%d)", tasks, repeats)
					   : sprintf(end, "%d", tasks);
			end += sprintf(end, "%s", entries > 1 ? "," : "");
			while (repeats-- > 0)
				expected[nodes++] = tasks;
		}
		for (int node = 0; node < nodes; node++)
			assert_int_equal(slurm_tasks_on_node(list, node), expected[node]);
		assert_int_equal(slurm_tasks_on_node(list, nodes), -1);
	}
}

static void test_other_text_gives_no_count(void **state)
{
	(void)state;
	const char *const lists[] = {"", "x", "0", "-2", "2(x", "2(x3", "2(x0)", "2;3", "99999999999", NULL};
	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++)
		assert_int_equal(slurm_tasks_on_node(lists[i], 0), -1);
	assert_int_equal(slurm_tasks_on_node("2", -1), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_slurm_lists_give_each_nodes_tasks),
		cmocka_unit_test(test_other_text_gives_no_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
