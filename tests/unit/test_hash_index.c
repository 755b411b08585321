#include "samples.h"

#include "util/hash_index.h"

struct item {
	unsigned char key[5];
};

static struct item item_for(unsigned number)
{
	return (struct item){{number >> 8, 0, 0, 0, number}};
}

static void test_it_finds_what_was_added_and_nothing_else(void **state __attribute__((unused)))
{
	enum { KEYS = 5000 };
	static struct item *added[KEYS];
	struct hash_index index = {0};
	unsigned seed = 1;
	for (int round = 0; round < 2 * KEYS; round++) {
		unsigned number = rand_r(&seed) % KEYS;
		struct item wanted = item_for(number);
		assert_ptr_equal(hash_index_find(&index, &wanted, sizeof(wanted)), added[number]);
		if (added[number])
			continue;
		added[number] = memcpy(xcalloc(1, sizeof(wanted)), &wanted, sizeof(wanted));
		hash_index_add(&index, added[number], sizeof(wanted));
	}
	hash_index_release(&index, free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_it_finds_what_was_added_and_nothing_else)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
