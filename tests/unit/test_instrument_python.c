#include "samples.h"

#include "runtime/recording/python_lines.h"

static void tables_of_3_10_have_lengths_and_changes(void **state)
{
	(void)state;
	// The third pair has no line, and the fourth only moves the line on.
	static const uint8_t bytes[] = {4, 1, 2, 0xfe, 2, 0x80, 0, 127, 2, 3};
	static const int lines[] = {11, 11, 9, 9, 139};
	for (int index = 0; index < 5; index++)
		assert_int_equal(python_line_in_3_10((struct line_table){bytes, sizeof(bytes), 10}, index),
				 lines[index]);
}

static void later_tables_have_entries_of_several_forms(void **state)
{
	(void)state;
	static const uint8_t bytes[] = {
		0x81, 0x00,                   // short, for two units
		0xe0, 0x04, 0x08,             // two lines on
		0xe8, 0x48, 0x03,             // 100 lines on, without columns
		0xf8,                         // no line
		0xf0, 0x07, 0x00, 0x01, 0x02, // long, three lines back
	};
	static const int lines[] = {10, 10, 12, 112, 112, 109};
	for (int index = 0; index < 6; index++)
		assert_int_equal(python_line_since_3_11((struct line_table){bytes, sizeof(bytes), 10}, index),
				 lines[index]);
}

// Under the sanitizers, this also shows that no table is read past its end.
static void any_table_starts_at_the_first_line(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int round = 0; round < 2000; round++) {
		size_t size = 1 + rand_r(&seed) % 40;
		uint8_t *bytes = malloc(size);
		for (size_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)rand_r(&seed);
		struct line_table table = {bytes, size, 7};
		assert_int_equal(python_line_in_3_10(table, -1), 7);
		assert_int_equal(python_line_since_3_11(table, -1), 7);
		assert_int_equal(python_line_in_3_10(table, 1 << 20), python_line_in_3_10(table, 1 << 21));
		assert_int_equal(python_line_since_3_11(table, 1 << 20),
				 python_line_since_3_11(table, 1 << 21));
		free(bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_of_3_10_have_lengths_and_changes),
		cmocka_unit_test(later_tables_have_entries_of_several_forms),
		cmocka_unit_test(any_table_starts_at_the_first_line),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
