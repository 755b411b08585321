#include "samples.h"

#include "runtime/recording/extent_lists.h"

enum { ADDRESSES = 3000 };

// Each list's array at each address.
static uint16_t truth[EXTENT_LIST_COUNT][ADDRESSES];

static uint16_t true_array(uint64_t address)
{
	return truth[EXTENTS_OF_BLOCKS][address] ?: truth[EXTENTS_OF_MAPPINGS][address];
}

static void paint(enum extent_list list, struct extent extent, uint16_t array)
{
	for (uint64_t address = extent.start; address < extent.end; address++)
		truth[list][address] = array;
}

static void searches_agree_with_a_plain_table(void **state)
{
	(void)state;
	struct extents *extents = xcalloc(1, sizeof(*extents));
	unsigned seed = 4;
	for (uint16_t array = 1; array < 20000; array++) {
		enum extent_list list = rand_r(&seed) % EXTENT_LIST_COUNT;
		uint64_t start = 1 + rand_r(&seed) % (ADDRESSES - 20), end = start + 1 + rand_r(&seed) % 12;
		for (struct extent *old; (old = extents_first_in(extents, list, start, end));) {
			paint(list, *old, UNKNOWN_ARRAY);
			extents_remove(extents, list, old);
		}
		struct extent added = {.start = start, .end = end, .array = array};
		assert_true(extents_insert(extents, list, added));
		paint(list, added, array);

		uint64_t address = rand_r(&seed) % ADDRESSES;
		struct array_span span = extents_find(extents->items, MAX_EXTENTS, address);
		assert_true(span.start <= address && address < span.end);
		for (uint64_t at = span.start; at < span.end && at < ADDRESSES; at++)
			assert_int_equal(true_array(at), span.array);
	}
	// Removed extents are used again.
	assert_true(extents->last_used < ADDRESSES);
	free(extents);
}

static void a_full_list_refuses_more(void **state)
{
	(void)state;
	struct extents *extents = xcalloc(1, sizeof(*extents));
	uint64_t count = 0;
	while (extents_insert(extents, EXTENTS_OF_BLOCKS,
			      (struct extent){.start = count + 1, .end = count + 2, .array = 1}))
		count++;
	assert_int_equal(count, MAX_EXTENTS - EXTENT_LIST_COUNT);
	assert_int_equal(extents_find(extents->items, MAX_EXTENTS, count).array, 1);
	assert_int_equal(extents_find(extents->items, MAX_EXTENTS, count + 1).array, UNKNOWN_ARRAY);
	free(extents);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(searches_agree_with_a_plain_table),
		cmocka_unit_test(a_full_list_refuses_more),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
