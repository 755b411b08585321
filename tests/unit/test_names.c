#include "samples.h"

#include "model/names.h"
#include "model/parts.h"
#include "symbols/demangle.h"
#include "words/columns.h"
#include "words/part_names.h"

static void symbols_get_their_source_names(void **state)
{
	(void)state;
	static const struct {
		const char *symbol, *name;
		enum dialect dialect;
	} cases[] = {
		{"sweep.constprop.0.isra.0", "sweep", DIALECT_PLAIN},
		{"main._omp_fn.3", "main", DIALECT_PLAIN},
		{"kernel.arch_haswell", "kernel", DIALECT_PLAIN},
		{"exp@@GLIBC_2.29", "exp", DIALECT_PLAIN},
		{"_ZN2md4Pair7computeEii.cold", "md::Pair::compute(int, int)", DIALECT_PLAIN},
		{"_Z4axpyIdEvPT_.avx2", "axpy<double>(double*)", DIALECT_PLAIN},
		{"_ZN5nbody7advance17h0123456789abcdefE.llvm.77", "nbody::advance", DIALECT_PLAIN},
		{"_RNvCs15kBYyAo9fc_5nbody7advance", "nbody::advance", DIALECT_PLAIN},
		{"__grid_MOD_sweep", "grid::sweep", DIALECT_PLAIN},
		{"_QMgridPsweep", "grid::sweep", DIALECT_PLAIN},
		{"grid_mp_sweep_", "grid::sweep", DIALECT_FORTRAN},
		{"relax_._omp_fn.0", "relax", DIALECT_FORTRAN},
		{"relax_", "relax_", DIALECT_PLAIN},
		{"MAIN__", "MAIN__", DIALECT_FORTRAN},
		{"strings.clone", "strings.clone", DIALECT_GO},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char *name = demangle(cases[i].symbol, cases[i].dialect);
		assert_string_equal(name, cases[i].name);
		free(name);
	}
}

static void assert_matches(const struct parts *parts, const char *pattern, const char *indices)
{
	char found[16] = "";
	const struct part **matches = parts_matching(parts, pattern);
	for (size_t i = 0; matches[i]; i++)
		found[i] = (char)('0' + (matches[i] - parts->items));
	free(matches);
	assert_string_equal(found, indices);
}

static void only_the_closest_matches_count(void **state)
{
	(void)state;
	static const char *const names[] = {"f(double*)",
					    "f(double**)",
					    "md::Pair<2>::f(int) const",
					    "V::operator()(int)",
					    "V::operator<<(V&)",
					    "(anonymous namespace)::g()",
					    "[libc.so.6]",
					    "dgemm"};
	struct parts parts = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		parts_add(&parts, names[i]);
	assert_matches(&parts, "f(double*)", "0");
	assert_matches(&parts, "f", "01");
	assert_matches(&parts, "f.constprop.0", "01");
	assert_matches(&parts, "Pair::f", "2");
	assert_matches(&parts, "f*", "012");
	assert_matches(&parts, "V::operator()", "3");
	assert_matches(&parts, "operator<<", "4");
	assert_matches(&parts, "g", "5");
	assert_matches(&parts, "[libc.so.6]", "6");
	assert_matches(&parts, "dgemm_", "7");
	assert_matches(&parts, "gemm", "");
	parts_release(&parts);
}

static void any_name_shortens_to_printable_text_that_fits_or_is_its_last_part(void **state)
{
	(void)state;
	static const char *const bits[] = {"a",     "::",     "<",    ">",    "(",        ")",  "operator",
					   ".cold", " const", "\x1b", "\xff", "\xc3\xa9", "_ZN"};
	srand48(5);
	for (int round = 0; round < 3000; round++) {
		char name[256] = "", *end = name;
		for (long length = lrand48() % 24; length > 0; length--)
			end = stpcpy(end, bits[lrand48() % ARRAY_LENGTH(bits)]);
		int columns = 4 + (int)(lrand48() % 30);
		char *text = short_function_name(name, columns);
		assert_true(text_columns(text) <= columns || !strstr(text, "::"));
		assert_null(strstr(text, "..."));
		assert_null(strpbrk(text, "\x1b\xff"));
		assert_int_equal(name_match(name, name), MATCH_WHOLE);
		assert_int_equal(name_match(name, "b"), MATCH_NONE);
		free(text);
		free(demangle(name, round % 3));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_get_their_source_names),
		cmocka_unit_test(only_the_closest_matches_count),
		cmocka_unit_test(any_name_shortens_to_printable_text_that_fits_or_is_its_last_part),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
