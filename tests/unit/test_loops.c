#include "samples.h"

#include "records/loops.h"

#define BLOCK(from, to, how, where)                                                       \
	{                                                                                 \
		.start = (from), .end = (to), .exit = (how), .target = (where), .runs = 1 \
	}

// `expected` has each block's loop as a digit, or '-'.
static void assert_loops(struct loop_block *blocks, const char *expected)
{
	char found[16] = "";
	loops_find(blocks, strlen(expected));
	for (size_t i = 0; expected[i]; i++)
		found[i] = (char)(blocks[i].loop == NO_LOOP ? '-' : '0' + blocks[i].loop);
	assert_string_equal(found, expected);
}

static void nested_loops_keep_their_own_blocks(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		BLOCK(0, 10, BLOCK_GOES_ON, 0),
		BLOCK(10, 40, BLOCK_BRANCHES, 15), // runs on through the inner loop's first round
		BLOCK(15, 40, BLOCK_BRANCHES, 15),
		BLOCK(40, 50, BLOCK_BRANCHES, 10),
		BLOCK(50, 60, BLOCK_RETURNS, 0),
	};
	assert_loops(blocks, "-221-");
	assert_int_equal(blocks[1].latch, 49);
	assert_int_equal(blocks[2].latch, 39);
}

// Blocks of ten instructions, each ten bytes long and starting where the last ends.
#define COUNTED(index, how, target_index, times)                                     \
	{                                                                            \
		.start = 10ul * (index), .end = 10ul * (index) + 10, .exit = (how),  \
		.target = 10ul * (target_index), .runs = (times), .instructions = 10 \
	}

static void assert_nest(double inner_rounds, const char *expected)
{
	struct loop_block blocks[] = {
		COUNTED(0, BLOCK_GOES_ON, 0, 1000),
		COUNTED(1, BLOCK_BRANCHES, 1, 1000 * inner_rounds),
		COUNTED(2, BLOCK_BRANCHES, 0, 1000),
		COUNTED(3, BLOCK_RETURNS, 0, 1),
	};
	assert_loops(blocks, expected);
	assert_int_equal(blocks[0].latch, 29);
}

static void an_inner_loop_within_the_reorder_window_joins_its_parent(void **state)
{
	(void)state;
	assert_nest(25, "000-");
	assert_nest(26, "010-");
}

static void the_block_that_enters_a_short_loop_joins_too(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		COUNTED(0, BLOCK_BRANCHES, 1, 1000),
		COUNTED(1, BLOCK_BRANCHES, 1, 4000),
		COUNTED(2, BLOCK_BRANCHES, 0, 1000),
	};
	blocks[0].start = blocks[2].target = 8;
	blocks[0].end = blocks[1].end;
	assert_loops(blocks, "000");
}

static void assert_deep_nest(double middle_rounds, const char *expected)
{
	struct loop_block blocks[] = {
		COUNTED(0, BLOCK_GOES_ON, 0, 1000),
		COUNTED(1, BLOCK_GOES_ON, 0, 1000 * middle_rounds),
		COUNTED(2, BLOCK_BRANCHES, 2, 3000 * middle_rounds),
		COUNTED(3, BLOCK_BRANCHES, 1, 1000 * middle_rounds),
		COUNTED(4, BLOCK_BRANCHES, 0, 1000),
	};
	assert_loops(blocks, expected);
}

static void a_loop_is_short_only_with_all_that_it_holds(void **state)
{
	(void)state;
	assert_deep_nest(5, "00000");
	assert_deep_nest(6, "01110");
}

static void a_long_loop_that_is_seldom_entered_stays_apart(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		COUNTED(0, BLOCK_BRANCHES, 3, 1000),
		COUNTED(1, BLOCK_BRANCHES, 1, 2000),
		COUNTED(2, BLOCK_GOES_ON, 0, 2),
		COUNTED(3, BLOCK_BRANCHES, 0, 1000),
	};
	assert_loops(blocks, "0100");
}

static void a_short_loop_without_a_parent_stays_a_loop(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		COUNTED(0, BLOCK_GOES_ON, 0, 1000),
		COUNTED(1, BLOCK_BRANCHES, 1, 3000),
		COUNTED(2, BLOCK_RETURNS, 0, 1000),
	};
	assert_loops(blocks, "-1-");
}

static void code_out_of_line_is_in_its_loop_and_makes_none(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		BLOCK(0, 10, BLOCK_BRANCHES, 30),
		BLOCK(10, 20, BLOCK_BRANCHES, 0),
		BLOCK(20, 30, BLOCK_RETURNS, 0),
		BLOCK(30, 40, BLOCK_JUMPS, 10),
	};
	assert_loops(blocks, "00-0");
}

static void a_switch_does_not_break_its_loop(void **state)
{
	(void)state;
	struct loop_block blocks[] = {
		BLOCK(0, 10, BLOCK_SWITCHES, 0),
		BLOCK(10, 20, BLOCK_JUMPS, 0),
		BLOCK(20, 30, BLOCK_JUMPS, 0),
		BLOCK(30, 40, BLOCK_RETURNS, 0),
	};
	assert_loops(blocks, "000-");
}

static void a_block_is_in_a_loop_exactly_if_it_is_on_a_cycle(void **state)
{
	(void)state;
	enum { COUNT = 12 };
	srand48(9);
	for (int round = 0; round < 500; round++) {
		struct loop_block blocks[COUNT];
		bool leads[COUNT][COUNT + 1] = {0};
		for (int i = 0; i < COUNT; i++) {
			enum block_exit exit = BLOCK_GOES_ON + lrand48() % 3;
			blocks[i] = (struct loop_block)BLOCK(i, i + 1, exit, lrand48() % COUNT);
			leads[i][blocks[i].target] = exit != BLOCK_GOES_ON;
			leads[i][i + 1] |= exit != BLOCK_JUMPS;
		}
		for (int via = 0; via < COUNT; via++)
			for (int from = 0; from < COUNT; from++)
				for (int to = 0; to < COUNT; to++)
					leads[from][to] |= leads[from][via] && leads[via][to];
		loops_find(blocks, COUNT);
		for (int i = 0; i < COUNT; i++)
			assert_int_equal(blocks[i].loop != NO_LOOP, leads[i][i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_loops_keep_their_own_blocks),
		cmocka_unit_test(an_inner_loop_within_the_reorder_window_joins_its_parent),
		cmocka_unit_test(the_block_that_enters_a_short_loop_joins_too),
		cmocka_unit_test(a_loop_is_short_only_with_all_that_it_holds),
		cmocka_unit_test(a_long_loop_that_is_seldom_entered_stays_apart),
		cmocka_unit_test(a_short_loop_without_a_parent_stays_a_loop),
		cmocka_unit_test(code_out_of_line_is_in_its_loop_and_makes_none),
		cmocka_unit_test(a_switch_does_not_break_its_loop),
		cmocka_unit_test(a_block_is_in_a_loop_exactly_if_it_is_on_a_cycle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
