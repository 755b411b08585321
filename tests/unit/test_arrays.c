#include "samples.h"

#include "model/arrays.h"
#include "symbols/variable_names.h"

static void lines_name_their_variables(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{"a.c", "\tdouble *values = zeroed(sizeof(double) * n); // b = f()\n", "values"},
		{"a.c", "int n = 5, *a = malloc(n), *b = (int *)calloc(n, 4);", "a b"},
		{"a.c", "if (!(grid->u = malloc(n)) || n == 0)", "grid->u"},
		{"a.c", "for (int i = first(); i < n; i++) rows[i + 1] = malloc(n);", "rows[i + 1]"},
		{"a.c", "if (posix_memalign((void **)&m.data, 64, n))", "m.data"},
		{"a.c", "int error = posix_memalign(&p, 64, n);", "p"},
		{"a.c", "run(make(n), \"x = f()\"); /* y = g() */", ""},
		{"a.c", "return malloc(n);", ""},
		{"a.c", "total += work(n);", ""},
		{"a.cpp", "std::vector<std::pair<int, int>> a(n), b{n};", "a b"},
		{"a.cpp", "Grid(int n) : u(n), v(n * n) {}", "u v"},
		{"a.cpp", "    , weights(n)", "weights"},
		{"a.cpp", "Grid::Grid(int n)", ""},
		{"a.cpp", "this->cells.resize(n);", "this->cells"},
		{"a.cpp", "auto *p = new double[n];", "p"},
		{"a.cpp", "solver->step(n);", ""},
		{"a.rs", "let mut a: Vec<f64> = vec![0.0; n];", "a"},
		{"a.rs", "for i in 0..n { grown.push(i); }", "grown"},
		{"a.F90", "ALLOCATE (real :: a(n), grid(i)%b(0:n, n), stat=k) ! c(n)", "a grid(i)%b"},
		{"a.f90", "if (.not. allocated(a)) allocate(a(n))", "a"},
		{"a.f90", "a = b + c", "a"},
		{"a.f90", "a(:) = matmul(b, c)", ""},
		{"a.py", "self.u: np.ndarray = np.zeros((n, n), dtype=float)", "self.u"},
		{"a.py", "q, r = np.linalg.qr(a)", "q, r"},
		{"a.py", "u[1:-1] = a + b", ""},
		{"a.py", "u += a * b", ""},
		{"a.py", "if done: a = b", ""},
		{"a.py", "solve(a * b, out=c)", ""},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct variable_names names = variable_names_in(cases[i][1], cases[i][0]);
		char found[256] = "", *end = found;
		for (int j = 0; j < names.count; j++)
			end += sprintf(end, "%s%s", j ? " " : "", names.items[j]);
		assert_string_equal(found, cases[i][2]);
		variable_names_release(&names);
	}
}

static void any_name_is_part_of_its_line(void **state)
{
	(void)state;
	static const char *const files[] = {"a.c", "a.f90", "a.py", "", "."};
	static const char *const words[] = {
		"a", "b1", " ",  " ", "=",  "(",      ")",        "[",   "]",  "{", "}", ",",  ";",
		":", "&",  "->", ".", "\"", "resize", "allocate", "let", "/*", ">", "%", "if", "memalign"};
	unsigned seed = 3;
	int named = 0;
	for (int round = 0; round < 100000; round++) {
		char line[256] = "", *end = line;
		for (int i = rand_r(&seed) % 14; i > 0; i--)
			end = stpcpy(end, words[rand_r(&seed) % ARRAY_LENGTH(words)]);
		struct variable_names names = variable_names_in(line, files[round % ARRAY_LENGTH(files)]);
		for (int i = 0; i < names.count; i++, named++)
			assert_true(names.items[i][0] &&
				    (strstr(line, names.items[i]) || strpbrk(line, "\"/")));
		variable_names_release(&names);
	}
	assert_true(named > 1000);
}

static void shares_are_weighted_by_bytes(void **state)
{
	(void)state;
	struct array_name a = {"a", NULL, 1}, b = {"b", NULL, 2};
	struct main_arrays sum = {{{a, 1}}}, added = {{{b, 0.75}, {a, 0.25}}};
	main_arrays_add(&sum, 100, &added, 300);
	assert_true(array_names_equal(sum.items[0].array, b) && sum.items[0].share == 0.5625);
	assert_true(array_names_equal(sum.items[1].array, a) && sum.items[1].share == 0.4375);
	assert_null(sum.items[2].array.name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_name_their_variables),
		cmocka_unit_test(any_name_is_part_of_its_line),
		cmocka_unit_test(shares_are_weighted_by_bytes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
