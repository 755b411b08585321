#include "samples.h"

#include "instrument/loops.h"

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
		cmocka_unit_test(code_out_of_line_is_in_its_loop_and_makes_none),
		cmocka_unit_test(a_switch_does_not_break_its_loop),
		cmocka_unit_test(a_block_is_in_a_loop_exactly_if_it_is_on_a_cycle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
