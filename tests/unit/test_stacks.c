#include "samples.h"

#include "model/stacks.h"
#include "report/folded.h"
#include "util/util.h"

static size_t add(struct stacks *stacks, size_t caller, const char *name, double flops)
{
	size_t node = stacks_add(stacks, caller, name, NULL, -1);
	stacks->items[node].own.of[WEIGHT_FLOPS] += flops;
	return node;
}

static double all_flops(const struct stacks *stacks)
{
	double flops = 0;
	for (size_t i = 0; i < stacks->count; i++)
		flops += stacks->items[i].own.of[WEIGHT_FLOPS];
	return flops;
}

static void pruning_and_saving_keep_the_sum(void **state)
{
	(void)state;
	unsigned seed = 1;
	struct stacks stacks = {0}, read = {0};
	for (int i = 0; i < 3000; i++) {
		char name[] = {(char)('a' + rand_r(&seed) % 26), '\0'};
		size_t caller = i % 50 ? rand_r(&seed) % stacks.count : STACK_ROOT;
		add(&stacks, caller, name, 1 << rand_r(&seed) % 24);
	}
	double flops = all_flops(&stacks);
	size_t count = stacks.count;
	stacks_prune(&stacks);
	assert_true(stacks.count < count / 2);
	json_t *json = stacks_to_json(&stacks);
	assert_null(stacks_from_json(json, &read));
	assert_int_equal(read.count, stacks.count);
	assert_true(all_flops(&read) == flops);
	json_decref(json);
	stacks_release(&read);
	stacks_release(&stacks);
}

static void a_saved_node_needs_a_name_and_an_earlier_caller(void **state)
{
	(void)state;
	static const char *const texts[] = {"[{\"name\": \"f\", \"caller\": 0}]", "[{\"caller\": null}]",
					    "[3]", "{}"};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		struct stacks stacks = {0};
		json_t *json = json_loads(texts[i], 0, NULL);
		assert_non_null(stacks_from_json(json, &stacks));
		json_decref(json);
		stacks_release(&stacks);
	}
}

static void a_shared_callee_is_partly_beneath_a_caller(void **state)
{
	(void)state;
	struct stacks stacks = {0};
	size_t root = add(&stacks, STACK_ROOT, "main", 0);
	add(&stacks, add(&stacks, root, "solve", 5), "dot", 30);
	add(&stacks, root, "dot", 10);
	struct stack_weights *shares = stacks_shares_beneath(
		&stacks, (const char *[]){"dot", "solve", "absent", NULL}, (const char *[]){"solve", NULL});
	assert_true(shares[0].of[WEIGHT_FLOPS] == 0.75);
	assert_true(shares[1].of[WEIGHT_FLOPS] == 0 && shares[2].of[WEIGHT_FLOPS] == 0);
	free(shares);
	stacks_release(&stacks);
}

static void names_cannot_break_a_folded_line(void **state)
{
	(void)state;
	struct stacks stacks = {0};
	add(&stacks, add(&stacks, STACK_ROOT, "sum<[f64; 3]>", 0), "two\nlines", 7);
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);
	report_folded(out, &stacks, WEIGHT_FLOPS);
	fclose(out);
	assert_string_equal(text, "sum<[f64, 3]>;two\\x0alines 7\n");
	free(text);
	stacks_release(&stacks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pruning_and_saving_keep_the_sum),
		cmocka_unit_test(a_saved_node_needs_a_name_and_an_earlier_caller),
		cmocka_unit_test(a_shared_callee_is_partly_beneath_a_caller),
		cmocka_unit_test(names_cannot_break_a_folded_line),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
