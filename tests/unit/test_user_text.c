#include "samples.h"

#include "cli/cache_option.h"
#include "util/text.h"
#include "words/columns.h"

static void assert_text(char *got, const char *want)
{
	assert_string_equal(got, want);
	free(got);
}

static void only_stray_bytes_are_escaped_for_files(void **state)
{
	(void)state;
	assert_text(text_valid_utf8("é\n日本😀"), "é\n日本😀");
	assert_text(text_valid_utf8("caf\xe9"), "caf\\xe9");
	assert_text(text_valid_utf8("\xc0\xaf \xed\xa0\x80"), "\\xc0\\xaf \\xed\\xa0\\x80");
}

static void controls_are_escaped_for_terminals(void **state)
{
	(void)state;
	assert_text(text_printable("\x1b[2J\r\xc2\x9b é"), "\\x1b[2J\\x0d\\xc2\\x9b é");
	assert_text(text_command_line((char *[]){"sh", "-c", "", "it's $x", NULL}), "sh -c '' 'it'\\''s $x'");
}

static void any_bytes_become_utf8_and_utf8_is_kept(void **state)
{
	(void)state;
	srand48(4);
	for (int i = 0; i < 50000; i++) {
		char bytes[6] = "";
		for (long length = lrand48() % 6; length-- > 0;)
			bytes[length] =
				(char)(lrand48() % 2 ? 0x80 + lrand48() % 0x40 : 1 + lrand48() % 0xff);
		char *valid = text_valid_utf8(bytes);
		json_t *before = json_string(bytes), *after = json_string(valid);
		assert_non_null(after);
		assert_int_equal(before != NULL, strcmp(bytes, valid) == 0);
		json_decref(before);
		json_decref(after);
		free(valid);
	}
}

static void measuring_cutting_and_wrapping_agree_on_wide_characters(void **state)
{
	(void)state;
	assert_int_equal(text_columns("行列積ab"), 8);
	assert_int_equal(text_columns("é→≥e\u0301"), 4);
	assert_int_equal(text_columns("한글🚀"), 6);
	assert_text(shorten("行列積ab", 8, CUT_END), "行列積ab");
	assert_text(shorten("行列積ab", 7, CUT_END), "行列...");
	assert_text(shorten("行列積の計算", 9, CUT_MIDDLE), "行...算");
	assert_int_equal(first_line_length("行列 積の 計算", 9), strlen("行列 積の"));
	assert_int_equal(first_line_length("行列 積の 計算", 8), strlen("行列"));
}

static void a_line_keeps_a_number_with_its_unit_and_a_long_word_whole(void **state)
{
	(void)state;
	assert_int_equal(first_line_length("at most 61 GB/s", 12), strlen("at most"));
	assert_int_equal(first_line_length("/a/very/long/path and more", 12), strlen("/a/very/long/path"));
}

static void cache_sizes_are_read_as_people_type_them(void **state)
{
	(void)state;
	const char *spellings[] = {"48K,1280K,32M", "48k,1.25m,32m", "48KB, 1280 KiB, 32MiB",
				   "49152,1310720,33554432"};
	struct cache_sizes caches, want = {48 << 10, 1280 << 10, 32 << 20};
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		assert_int_equal(parse_cache_sizes(spellings[i], &caches), 0);
		assert_memory_equal(&caches, &want, sizeof(want));
	}
	assert_int_equal(parse_cache_sizes("32K,4M,0", &caches), 0);
	assert_int_equal(caches.l3, 0);
}

static void wrong_cache_sizes_are_refused(void **state)
{
	(void)state;
	const char *mistakes[] = {"",           "32K,1M",    "32K,1M,32M,", "32,1,32",    "32M,1M,32K",
				  "32K,1M,32X", "32K,1M,-1", "32K,1M,nan",  "32K,inf,inf"};
	struct cache_sizes caches;
	for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++)
		assert_int_equal(parse_cache_sizes(mistakes[i], &caches), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_stray_bytes_are_escaped_for_files),
		cmocka_unit_test(controls_are_escaped_for_terminals),
		cmocka_unit_test(any_bytes_become_utf8_and_utf8_is_kept),
		cmocka_unit_test(measuring_cutting_and_wrapping_agree_on_wide_characters),
		cmocka_unit_test(a_line_keeps_a_number_with_its_unit_and_a_long_word_whole),
		cmocka_unit_test(cache_sizes_are_read_as_people_type_them),
		cmocka_unit_test(wrong_cache_sizes_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
