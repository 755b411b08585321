// Kernels before and after a change that slows them. With no argument, this lists their names.
//   regressions NAME                  prints the seconds of a round, before and after
//   regressions NAME ROUNDS CHANGED   runs that many rounds, of which CHANGED have the change
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../workload.h"

enum { SMALL = 1 << 10, REPEATS = 1 << 10, LARGE = 1 << 23, SIDE = 1 << 10, KEYS = 1 << 18 };

static double x[SMALL], y[SMALL], *large;
static float narrow[SMALL];
static uint32_t keys[KEYS], links[KEYS];
static volatile uint32_t table_size = 1024;
static volatile double result;
static int sink;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements and types
// A round over arrays that stay in L1.
#define IN_CACHE(name, statement)                                  \
	KERNEL void name(void)                                     \
	{                                                          \
		for (int repeat = 0; repeat < REPEATS; repeat++) { \
			for (int i = 0; i < SMALL; i++)            \
				statement;                         \
			keep(x), keep(y), keep(narrow);            \
		}                                                  \
	}

// A round of `count` steps, which may add to `sum`.
#define STEPS(name, type, count, statement)        \
	KERNEL void name(void)                     \
	{                                          \
		type sum = 0;                      \
		uint32_t size = table_size;        \
		for (long i = 0; i < (count); i++) \
			statement;                 \
		keep(large);                       \
		result = (double)sum + size;       \
	}
// NOLINTEND(bugprone-macro-parentheses)

KERNEL double scale_one(double value)
{
	keep(NULL);
	return 0.5 * value + 1;
}

static void count_if_large(uint32_t key, long *count)
{
	if (key >> 30) {
		keep(NULL);
		++*count;
	}
}

static void use_block(size_t size)
{
	char *block = malloc(size);
	keep(block);
	free(block);
}

IN_CACHE(multiply, y[i] = 0.5 * x[i] + 1)
IN_CACHE(divide, y[i] = 0.5 / x[i] + 1)
IN_CACHE(call_each, y[i] = scale_one(x[i]))
IN_CACHE(one_at_a_time, (y[i] = 0.5 * x[i] + 1, keep(NULL)))
IN_CACHE(root, y[i] = sqrt(x[i]))
IN_CACHE(square, y[i] = x[i] * x[i])
IN_CACHE(in_floats, narrow[i] = narrow[i] * 0.3f + 0.1f)
IN_CACHE(through_doubles, narrow[i] = (float)(narrow[i] * 0.3 + 0.1))
IN_CACHE(low_degree, y[i] = (((x[i] + 2) * x[i] + 3) * x[i] + 4) * x[i] + 5)
IN_CACHE(high_degree,
	 y[i] = (((((((x[i] + 2) * x[i] + 3) * x[i] + 4) * x[i] + 5) * x[i] + 6) * x[i] + 7) * x[i] + 8) *
			x[i] +
		9)

STEPS(by_pairs, double, KEYS, sum += x[i % SMALL] + y[i % SMALL])
STEPS(in_one_chain, double, KEYS, sum = sum + x[i % SMALL] + y[i % SMALL])
STEPS(polynomial, double, KEYS, sum += x[i % SMALL] * x[i % SMALL])
STEPS(by_pow, double, KEYS / 4, sum += pow(x[i % SMALL], 2.5))
STEPS(masked, uint32_t, KEYS, sum = (sum + keys[i]) & (size - 1))
STEPS(by_modulo, uint32_t, KEYS, sum = (sum + keys[i]) % size)
STEPS(predictable, long, KEYS, count_if_large(keys[i] | size << 20, &sum))
STEPS(unpredictable, long, KEYS, count_if_large(keys[i], &sum))
STEPS(plain_add, long, KEYS, (links[i % SMALL]++, keep(NULL)))
STEPS(atomic_add, long, KEYS, __atomic_fetch_add(&links[i % SMALL], 1, __ATOMIC_SEQ_CST))
STEPS(one_pass, long, LARGE, large[i] = (large[i] + 1) * 0.5)
STEPS(add_pass, long, LARGE, large[i] += 1)
STEPS(scale_pass, long, LARGE, large[i] *= 0.5)
STEPS(packed, long, LARGE / 8, large[i] += 1)
STEPS(padded, long, LARGE / 8, large[8 * i] += 1)
STEPS(by_rows, long, SIDE *SIDE, large[i] += 1)
STEPS(by_columns, long, SIDE *SIDE, large[i % SIDE * SIDE + i / SIDE] += 1)
STEPS(near_lookups, double, KEYS, sum += large[keys[i] % SMALL])
STEPS(far_lookups, double, KEYS, sum += large[keys[i] % LARGE])
STEPS(independent_loads, uint32_t, KEYS, sum += links[keys[i] % KEYS])
STEPS(dependent_loads, uint32_t, KEYS, sum = links[(sum + keys[i]) % KEYS])
STEPS(large_writes, long, KEYS, (sum += i % 1024 ? keys[i] : write(sink, x, 1024), keep(NULL)))
STEPS(small_writes, long, KEYS, (sum += i % 64 ? keys[i] : write(sink, x, 64), keep(NULL)))
STEPS(rare_allocation, long, KEYS, (i % 64 ? keep(NULL) : use_block(64)))
STEPS(frequent_allocation, long, KEYS, (i % 2 ? keep(NULL) : use_block(64)))

KERNEL void two_passes(void)
{
	add_pass();
	scale_pass();
}

KERNEL void with_copy(void)
{
	memcpy(large + LARGE / 2, large, SIDE * SIDE * sizeof(double));
	by_rows();
}

KERNEL void reused_buffer(void)
{
	for (int i = 0; i < 8; i++) {
		memset(large, i, 1 << 20);
		keep(large);
	}
}

KERNEL void fresh_buffer(void)
{
	char *buffer = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < 8; i++) {
		memset(buffer, i, 1 << 20);
		keep(buffer);
	}
	munmap(buffer, 1 << 20);
}

static const struct change {
	const char *name;
	void (*before)(void), (*after)(void);
	long large_values; // how much of `large` it uses
} changes[] = {
	{"division", multiply, divide, 0},
	{"lost_inlining", multiply, call_each, 0},
	{"lost_vectors", multiply, one_at_a_time, 0},
	{"square_root", square, root, 0},
	{"double_constants", in_floats, through_doubles, 0},
	{"more_flops", low_degree, high_degree, 0},
	{"longer_chain", by_pairs, in_one_chain, 0},
	{"call_of_pow", polynomial, by_pow, 0},
	{"modulo", masked, by_modulo, 0},
	{"mispredictions", predictable, unpredictable, 0},
	{"atomics", plain_add, atomic_add, 0},
	{"unfused_loops", one_pass, two_passes, LARGE},
	{"padded_records", packed, padded, LARGE},
	{"swapped_loops", by_rows, by_columns, SIDE *SIDE},
	{"needless_copy", by_rows, with_copy, LARGE},
	{"larger_table", near_lookups, far_lookups, LARGE},
	{"pointer_chase", independent_loads, dependent_loads, 0},
	{"system_calls", large_writes, small_writes, 0},
	{"allocations", rare_allocation, frequent_allocation, 0},
	{"page_faults", reused_buffer, fresh_buffer, SIDE *SIDE},
};

static void prepare(const struct change *change)
{
	sink = open("/dev/null", O_WRONLY);
	large = malloc(LARGE * sizeof(double));
	for (long i = 0; i < change->large_values; i++)
		large[i] = 1;
	for (int i = 0; i < SMALL; i++)
		x[i] = 1 + i * 1e-3;
	for (long i = 0; i < KEYS; i++)
		keys[i] = links[i] = (uint32_t)random();
}

static double best_seconds(void (*round)(void))
{
	double best = INFINITY;
	for (int i = 0; i < 8; i++) {
		clock_t start = clock();
		round();
		best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
	}
	return best;
}

int main(int argc, char **argv)
{
	for (const struct change *change = changes; change < changes + sizeof(changes) / sizeof(*changes);
	     change++) {
		if (argc == 1)
			puts(change->name);
		if (argc == 1 || strcmp(argv[1], change->name) != 0)
			continue;
		prepare(change);
		if (argc < 4) {
			double before = best_seconds(change->before);
			printf("%g %g\n", before, best_seconds(change->after));
			continue;
		}
		long rounds = strtol(argv[2], NULL, 10), changed = strtol(argv[3], NULL, 10);
		for (long round = 0; round < rounds; round++)
			(round < rounds - changed ? change->before : change->after)();
	}
}
