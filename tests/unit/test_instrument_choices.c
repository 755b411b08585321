// Which excerpts are replayed, and which blocks count as seldom code.
#include "samples.h"

#include "instrument/excerpt_choice.h"
#include "instrument/seldom.h"

enum { MOST_EXCERPTS = 400, LOOPS = 40 };

static struct stored_excerpt excerpts[MOST_EXCERPTS];
static struct excerpt_place places[LOOPS];

static void add_excerpt(struct excerpt_store *store, int loop, uint64_t weight_ns)
{
	places[loop].place = (struct code_place){.function = 1, .loop = loop};
	store->items = excerpts;
	excerpts[store->count] = (struct stored_excerpt){
		.header = {.instructions = 1000, .started_ns = store->count, .weight_ns = weight_ns},
		.places = &places[loop],
		.place_count = 1};
	store->count++;
}

static double weight_in_loop(struct excerpt_choice choice, int loop)
{
	double weight = 0;
	for (size_t i = 0; i < choice.count; i++)
		weight += loop < 0 || choice.items[i].stored->places == &places[loop] ? choice.items[i].weight
										      : 0;
	return weight;
}

static void a_steady_loop_gets_a_few_excerpts_from_all_of_its_time(void **state)
{
	(void)state;
	struct excerpt_store store = {0};
	for (int i = 0; i < 280; i++)
		add_excerpt(&store, 0, 1000000);
	struct excerpt_choice brief = excerpts_choose_for_causes(&store, 0.28),
			      longer = excerpts_choose_for_causes(&store, 4);
	assert_int_equal(brief.count, 14);
	assert_int_equal(longer.count, 28);
	for (size_t i = 0; i < brief.count; i++) {
		assert_int_equal(brief.items[i].stored->header.started_ns / 20, i);
		assert_near(brief.items[i].weight, 0.02);
	}
	free(brief.items);
	free(longer.items);
}

static void any_choice_is_bounded_and_keeps_the_weights(void **state)
{
	(void)state;
	srand48(3);
	for (int run = 0; run < 200; run++) {
		struct excerpt_store store = {0};
		for (long left = 1 + lrand48() % MOST_EXCERPTS; left; left--)
			add_excerpt(&store, (int)(LOOPS * pow(drand48(), 3)), 1 + lrand48() % 9000000);
		struct excerpt_choice all = excerpts_choose_all(&store),
				      chosen = excerpts_choose_for_causes(&store, 1);
		double total = weight_in_loop(all, -1);
		assert_in_range(chosen.count, 1, 48);
		assert_near(weight_in_loop(chosen, -1), total);
		for (int loop = 0; loop < LOOPS; loop++)
			assert_true(fabs(weight_in_loop(chosen, loop) - weight_in_loop(all, loop)) <=
				    1.001 * total / 48);
		free(all.items);
		free(chosen.items);
	}
}

enum { BLOCKS = 10000, BLOCK_BYTES = 20 };

static struct block_record blocks[BLOCKS];
static int64_t runs[BLOCKS];

static struct snapshot program_with_even_runs(int64_t count)
{
	for (int id = 0; id < BLOCKS; id++) {
		blocks[id].length = BLOCK_BYTES;
		runs[id] = count;
	}
	return (struct snapshot){.blocks = blocks, .block_count = BLOCKS, .runs = runs};
}

// The outer loop of a BLAS kernel once counted as seldom, and lost two thirds of its time.
static void code_around_a_small_hot_loop_stays_cached(void **state)
{
	(void)state;
	struct snapshot snapshot = program_with_even_runs(10);
	runs[1] = 1000000000;
	runs[2] = 10000;
	bool *is_seldom = seldom_blocks_find(&snapshot);
	assert_false(is_seldom[1]);
	assert_false(is_seldom[2]);
	assert_true(is_seldom[3]);
	free(is_seldom);
}

static void much_code_is_seldom_however_often_it_runs_except_in_loops(void **state)
{
	(void)state;
	struct snapshot snapshot = program_with_even_runs(1000000);
	struct counter_record counters[] = {
		{.block = 1}, {.block = 2}, {.block = 3, .includes_previous = true, .repeats = true}};
	int64_t counts[] = {1000000, 100000, 900000};
	snapshot.counters = counters;
	snapshot.counts = counts;
	snapshot.counter_count = 3;
	bool *is_seldom = seldom_blocks_find(&snapshot);
	assert_true(is_seldom[1]);
	assert_false(is_seldom[2]);
	assert_false(is_seldom[3]);
	free(is_seldom);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_steady_loop_gets_a_few_excerpts_from_all_of_its_time),
		cmocka_unit_test(any_choice_is_bounded_and_keeps_the_weights),
		cmocka_unit_test(code_around_a_small_hot_loop_stays_cached),
		cmocka_unit_test(much_code_is_seldom_however_often_it_runs_except_in_loops),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
