#include "samples.h"

#include "model/result.h"
#include "report/text.h"
#include "words/figure.h"
#include "words/note_text.h"

static struct result result_of(struct measurement run)
{
	struct result result;
	struct roofs roofs = sample_roofs();
	result_init(&result, (char *[]){"./app", "two words", NULL}, &run);
	result_place(&result, &roofs);
	roofs_release(&roofs);
	return result;
}

static char *text_of(const struct result *result)
{
	char *text = NULL;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	report_text(stream, result, (struct text_options){.verbose = true});
	fclose(stream);
	char *copy = xstrdup(text); // GCC 12 takes `text` itself for a pointer into this frame
	free(text);
	return copy;
}

// Joins the lines of each row, in place.
static char *unwrapped(char *text)
{
	static const char line_break[] = "\n              ";
	for (char *at; (at = strstr(text, line_break));)
		memmove(at, at + strlen(line_break) - 1, strlen(at + strlen(line_break) - 1) + 1);
	return text;
}

static void assert_report_says(struct measurement run, const char *words)
{
	struct result result = result_of(run);
	char *text = text_of(&result);
	if (!strstr(text, words) && !strstr(unwrapped(text), words))
		fail_msg("no '%s' in:\n%s", words, text);
	free(text);
	result_release(&result);
}

static void the_verdict_comes_first(void **state)
{
	(void)state;
	assert_report_says(sample_run(2, 1e9, 16e9),
			   "rlprof: ./app 'two words'\nMemory-bound: at 80% of DRAM bandwidth.\n");
	assert_report_says(sample_run(1, 18e9, 0), "'\nCompute-bound: at 90% of");
	assert_report_says(sample_run(1, 0, 0), "'\nBound unknown: it is far below its roofs");
}

static void idle_and_kernel_time_come_before_the_verdict(void **state)
{
	(void)state;
	struct measurement run = sample_run(1, 1e9, 2e9);
	run.user_seconds = 0.25;
	run.system_seconds = 0.75;
	run.page_faults = 400000;
	assert_report_says(run, "'\nMostly in the kernel: page faults and system calls took 75%");
	assert_report_says(run, "400000 page faults");
	run.idle_seconds = 0.9;
	assert_report_says(run, "'\nMostly idle: it waited for 90%");
}

static void doubts_are_spelled_out(void **state)
{
	(void)state;
	assert_report_says(sample_run(1, 18e9, 0), "at least 281 million Flop/Byte");
	assert_report_says(sample_run(1, 60e9, 0), "It is above its roof, so a count or the roof is wrong");
	assert_report_says(sample_run(1, 60e9, 0), "at 300% of the roof for its arithmetic (uncertain).");

	struct measurement run = sample_run(1, 1e9, 30e9);
	run.simulated_caches.l3 = 2 << 20;
	assert_report_says(run, "It is above its roof, as can happen");

	run = sample_run(1, 1e9, 2e9);
	run.total.seconds = (struct estimate){1, 0.9, 1.2};
	assert_report_says(run, "1.00 s (0.900 s to 1.20 s)");
	run.total.dram_bytes.high = 4e9;
	assert_report_says(run, "0.500 Flop/Byte (0.250 to 0.500)");
	run.total.flops_by_precision[PRECISION_FP64] = NAN;
	assert_report_says(run, "1.00 GFlop; 0% scalar\n");
	run.incomplete = true;
	assert_report_says(run, "Bound unknown: part of the program was not counted.");
}

static void a_gap_that_the_kernel_explains_is_not_blamed_on_the_code(void **state)
{
	(void)state;
	struct measurement run = sample_run(1, 1e9, 5.4e9);
	run.user_seconds = 0.6;
	run.system_seconds = 0.4;
	assert_report_says(run, "Try next    The kernel is serving");
	assert_report_says(run, "would save up to 0.400 s (40%).");
}

static void no_cause_is_guessed_without_a_model(void **state)
{
	(void)state;
	struct result result = result_of(sample_run(1, 0, 64 * 8e6));
	char *text = text_of(&result);
	assert_null(strstr(text, "latency"));
	assert_null(strstr(text, "save"));
	assert_non_null(strstr(text, "No cause is known"));
	free(text);
	result_release(&result);
}

static void scalar_code_is_told_to_vectorise(void **state)
{
	(void)state;
	struct measurement run = sample_run(1, 0, 0);
	set_flops(&run.total, 4.5e9, PRECISION_FP64, WIDTH_SCALAR);
	assert_report_says(run, "in scalar code. Vectorising it would save up to 0.750 s (75%).");
}

// Random counts, of which a PMU might have left any part unknown.
static struct measurement random_run(void)
{
	struct measurement run = sample_run(exp2(drand48() * 20 - 10), 0, exp2(drand48() * 45) - 1);
	run.total.traffic[LEVEL_L3].written = exp2(drand48() * 45);
	struct counts known = run.total, *counts = &run.total;
	set_flops(&known, floor(exp2(drand48() * 45)) - 1, lrand48() % PRECISION_COUNT,
		  lrand48() % WIDTH_COUNT);
	counts_init(counts);
#define MAYBE_KEEP(field)  \
	if (lrand48() % 4) \
	memcpy(&counts->field, &known.field, sizeof(known.field))
	MAYBE_KEEP(seconds);
	MAYBE_KEEP(working_seconds);
	MAYBE_KEEP(flops);
	MAYBE_KEEP(flops_by_precision);
	MAYBE_KEEP(flops_by_width);
	MAYBE_KEEP(flops_by_operation);
	MAYBE_KEEP(dram_bytes);
	MAYBE_KEEP(traffic);
	MAYBE_KEEP(traffic[LEVEL_L2].read);
	run.incomplete = lrand48() % 8 == 0;
	return run;
}

static void a_saved_result_reads_back_whole(void **state)
{
	(void)state;
	srand48(3);
	for (int i = 0; i < 500; i++) {
		struct result live = result_of(random_run()), saved;
		json_t *json = result_to_json(&live, note_text);
		assert_null(result_from_json(json, &saved));
		json_t *again = result_to_json(&saved, note_text);
		assert_true(json_equal(json, again));

		char *live_text = text_of(&live), *saved_text = text_of(&saved);
		assert_string_equal(live_text, saved_text);
		assert_null(strstr(live_text, "nan"));
		assert_null(strstr(live_text, "unknown "));
		free(live_text);
		free(saved_text);
		json_decref(json);
		json_decref(again);
		result_release(&live);
		result_release(&saved);
	}
}

static void assert_read_or_refused(const json_t *json)
{
	struct result result;
	char *problem = result_from_json(json, &result);
	assert_true(problem || result.command);
	if (!problem)
		free(text_of(&result));
	free(problem);
	result_release(&result);
}

static void damage_each_value(json_t *root, json_t *object, const json_t *replacements)
{
	const char *key;
	json_t *value;
	json_object_foreach(object, key, value)
	{
		if (json_is_object(value) && strcmp(key, "machine") != 0)
			damage_each_value(root, value, replacements);
		json_incref(value);
		for (size_t i = 0; i < json_array_size(replacements); i++) {
			json_object_set(object, key, json_array_get(replacements, i));
			assert_read_or_refused(root);
		}
		json_object_set_new(object, key, value);
	}
}

static void a_damaged_result_is_read_or_refused(void **state)
{
	(void)state;
	struct result result = result_of(sample_run(2, 1e9, 16e9));
	json_t *json = result_to_json(&result, note_text);
	json_t *replacements =
		json_loads("[null, true, 0, -1, 1e300, 1e-300, \"x\", [], [2, 1], {}]", 0, NULL);
	damage_each_value(json, json, replacements);
	json_decref(replacements);
	json_decref(json);
	result_release(&result);
}

static void figures_have_three_digits(void **state)
{
	(void)state;
	assert_string_equal(figure(1.0 / 24).text, "0.0417");
	assert_string_equal(figure(9.996).text, "10.0");
	assert_string_equal(figure(1280.4).text, "1280");
	assert_string_equal(figure_with_unit(999.6e6, "B").text, "1.00 GB");
	assert_string_equal(figure_with_unit(64, "B").text, "64 B");
	assert_string_equal(figure_percent(0.004).text, "0.4%");
	assert_string_equal(figure_seconds(0.0123).text, "12.3 ms");
	assert_string_equal(figure_cache_size(1280 << 10).text, "1280K");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_verdict_comes_first),
		cmocka_unit_test(idle_and_kernel_time_come_before_the_verdict),
		cmocka_unit_test(doubts_are_spelled_out),
		cmocka_unit_test(a_gap_that_the_kernel_explains_is_not_blamed_on_the_code),
		cmocka_unit_test(no_cause_is_guessed_without_a_model),
		cmocka_unit_test(scalar_code_is_told_to_vectorise),
		cmocka_unit_test(a_saved_result_reads_back_whole),
		cmocka_unit_test(a_damaged_result_is_read_or_refused),
		cmocka_unit_test(figures_have_three_digits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
