#include "samples.h"

#include <inttypes.h>

#include "model/names.h"
#include "symbols/generated.h"

static struct generated_names read_map(const char *text, size_t size)
{
	struct generated_names names = {0};
	FILE *file = fmemopen((void *)text, size, "r");
	generated_read_perf_map(&names, file);
	fclose(file);
	return names;
}

static void lines_that_name_nothing_are_skipped(void **state)
{
	(void)state;
	static const char text[] = "a title\n\n1000 10 first one\r\n0x0000000000002000\t0x20\tsecond \n"
				   "3000 0 empty\n4000 10\n-5000 10 negative\n6000 10x cut\n"
				   "ffffffffffffffff 10 wraps\n11111111111111111 10 long\n7000 A last";
	struct generated_names names = read_map(text, strlen(text));
	assert_int_equal(names.count, 3);
	assert_string_equal(names.items[0].name, "first one");
	assert_string_equal(names.items[1].name, "second");
	assert_int_equal(names.items[1].end, 0x2020);
	assert_int_equal(names.items[2].end, 0x700a);
	generated_release(&names);
}

enum { ENTRIES = 30, ADDRESSES = 400 };

struct extent {
	uint64_t start, end;
};

// The entry that names the address, by the plainest method, or -1.
static int latest_holder(const struct extent entries[ENTRIES], uint64_t address)
{
	bool is_kept[ENTRIES];
	for (int i = ENTRIES - 1; i >= 0; i--) {
		is_kept[i] = true;
		for (int later = i + 1; later < ENTRIES; later++)
			is_kept[i] &= !is_kept[later] || entries[later].end <= entries[i].start ||
				      entries[later].start >= entries[i].end;
		if (is_kept[i] && entries[i].start <= address && address < entries[i].end)
			return i;
	}
	return -1;
}

static void the_latest_name_holds_an_address(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int round = 0; round < 100; round++) {
		struct extent entries[ENTRIES];
		char text[ENTRIES * 32], *end = text;
		for (int i = 0; i < ENTRIES; i++) {
			uint64_t start = rand_r(&seed) % ADDRESSES, size = 1 + rand_r(&seed) % 20;
			entries[i] = (struct extent){start, start + size};
			end += sprintf(end, "%s%" PRIx64 " %" PRIX64 " %d\n", i % 2 ? "0x" : "", start, size,
				       i);
		}
		struct generated_names names = read_map(text, end - text);
		struct symbol_table table = generated_symbols(&names);
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			size_t found = symbol_table_find(&table, address);
			assert_int_equal(found < table.count ? strtol(table.symbols[found].name, NULL, 10)
							     : -1,
					 latest_holder(entries, address));
		}
		symbol_table_release(&table);
		generated_release(&names);
	}
}

static void any_text_gives_usable_names(void **state)
{
	(void)state;
	static const char *const words[] = {"\n10 8 ", "\n",      " ", "JS:",  "*", "/", ":",
					    "1",       "julia_",  "_", "_Z",   "(", ".", "f",
					    "[abi:",   "file://", "]", "\xff", "0x"};
	unsigned seed = 2;
	size_t described = 0;
	for (int round = 0; round < 3000; round++) {
		char text[256], *end = stpcpy(text, words[0]);
		for (int i = rand_r(&seed) % 12; i >= 0; i--)
			end = stpcpy(end, words[rand_r(&seed) % ARRAY_LENGTH(words)]);
		struct generated_names names = read_map(text, end - text);
		for (size_t i = 0; i < names.count; i++, described++) {
			struct source_place place = generated_describe(names.items[i].name);
			assert_true(place.function[0] && (place.line > 0 || place.line == -1));
			free(place.function);
			free(place.file);
		}
		generated_release(&names);
	}
	assert_true(described > 1000);
}

static void names_are_as_in_the_source(void **state)
{
	(void)state;
	static const struct {
		const char *given, *name, *file;
		int line;
	} cases[] = {
		{"JS:*solve /my code/app.js:12:3", "solve", "/my code/app.js", 12},
		{"LazyCompile:~get size node:internal/map:7", "get size", "node:internal/map", 7},
		{"JS:^ file:///a/app.mjs:4:1", "app.mjs:4", "/a/app.mjs", 4},
		{"julia_axpy!_1234", "axpy!", NULL, -1},
		{"double Grid.solve(double[], int)", "Grid.solve(double[], int)", NULL, -1},
		{"_ZN8__main__5sweepB2v1B4c8tJEd", "__main__::sweep(double)", NULL, -1},
		{"StubRoutines (1)", "StubRoutines (1)", NULL, -1},
		{"py::solve:/a/b.py", "py::solve:/a/b.py", NULL, -1},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct source_place place = generated_describe(cases[i].given);
		assert_string_equal(place.function, cases[i].name);
		assert_string_equal(place.file ?: "", cases[i].file ?: "");
		assert_int_equal(place.line, cases[i].line);
		free(place.function);
		free(place.file);
	}
}

static void a_function_without_a_symbol_is_named_by_its_file(void **state)
{
	(void)state;
	static const char *const cases[][2] = {{"libm.so.6", "libm+0x1a0"},
					       {"libopenblasp-r0.3.21.so", "libopenblasp-r0.3.21+0x1a0"},
					       {"_umath.cpython-311-x86_64-linux-gnu.so", "_umath+0x1a0"},
					       {"memfd:plugin (deleted)", "memfd:plugin+0x1a0"},
					       {"a.out", "a.out+0x1a0"}};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char *name = name_by_address(cases[i][0], 0x1a0), *file = xasprintf("[%s]", cases[i][0]);
		assert_string_equal(name, cases[i][1]);
		assert_int_equal(name_match(name, file), MATCH_WHOLE);
		assert_int_equal(name_match(name, "[libc.so.6]"), MATCH_NONE);
		free(name);
		free(file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_that_name_nothing_are_skipped),
		cmocka_unit_test(the_latest_name_holds_an_address),
		cmocka_unit_test(any_text_gives_usable_names),
		cmocka_unit_test(names_are_as_in_the_source),
		cmocka_unit_test(a_function_without_a_symbol_is_named_by_its_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
