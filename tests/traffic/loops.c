// Loops of each form that the translator records as ranges or tests inline, and loops that reuse data.
#include <immintrin.h>
#include <rlprof.h>
#include <setjmp.h>
#include <signal.h>

#include "cases.h"

enum { BYTES = 8 * CACHE, LINES = BYTES / LINE, PASSES = 8 };
static const double WHOLE = (double)BYTES * PASSES;

KERNEL void walk(const char *at, long stride, long count)
{
	__asm__ volatile("1: cmpb $0, (%0); add %2, %0; dec %1; jnz 1b"
			 : "+r"(at), "+r"(count)
			 : "r"(stride)
			 : "memory");
}

static double backwards(void)
{
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++)
		for (long i = BYTES - 16; i >= 0; i -= 16)
			(void)*(volatile long *)(array + i);
	return WHOLE;
}

// One loop, whose stride is in a register.
static double variable_stride(void)
{
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++) {
		walk(array, LINE / 2, 2 * LINES);
		walk(array, 4 * LINE, LINES / 4);
		walk(array + BYTES - LINE, -2 * LINE, LINES / 2 - 1);
		load_lines(array + BYTES / 2, BYTES / 2, 1);
		walk(array, 0, LINES);
	}
	return WHOLE * (1 + 0.25 + 0.5 + 0.5);
}

// The stride grows by a line in each round, so the loop is no stream. No two walks share a line.
static double growing_stride(void)
{
	enum { STEPS = 31, REACH = STEPS * (STEPS + 1) / 2 * LINE, WALKS = 4 * BYTES / REACH };
	char *array = new_array(4 * BYTES);
	for (int pass = 0; pass < PASSES; pass++) {
		for (char *at = array; at < array + (long)WALKS * REACH;) {
			long stride = 0;
			__asm__ volatile("1: cmpb $0, (%0); add $64, %1; add %1, %0; cmp %2, %1; jb 1b"
					 : "+r"(at), "+r"(stride)
					 : "i"(STEPS * LINE)
					 : "memory");
		}
	}
	return (double)PASSES * WALKS * STEPS * LINE;
}

// Each row ends at a marker halfway, so the second load never sees the other half.
static double side_exit(void)
{
	enum { ROW = 16 * PAGE };
	char *keys = new_array(BYTES), *values = new_array(BYTES);
	for (long row = 0; row < BYTES; row += ROW)
		keys[row + ROW / 2] = 1;
	for (int pass = 0; pass < PASSES; pass++)
		for (long row = 0; row < BYTES; row += ROW)
			for (long i = row; i < row + ROW && !*(volatile char *)(keys + i); i += LINE)
				(void)*(volatile char *)(values + i);
	return WHOLE;
}

// The base and the stride live on the stack.
KERNEL void walk_through_stack(const char *array, long stride, long count)
{
	__asm__ volatile("sub $256, %%rsp; mov %1, (%%rsp); mov %2, 8(%%rsp); xor %%edx, %%edx\n"
			 "1: mov (%%rsp), %%rax; cmpb $0, (%%rax, %%rdx); add 8(%%rsp), %%rdx\n"
			 "dec %0; jnz 1b; add $256, %%rsp"
			 : "+r"(count)
			 : "r"(array), "r"(stride)
			 : "rax", "rdx", "memory");
}

// The pointer itself does, so it changes from round to round.
KERNEL void advance_on_stack(const char *array, long count)
{
	__asm__ volatile("sub $256, %%rsp; mov %1, (%%rsp)\n"
			 "1: mov (%%rsp), %%rax; cmpb $0, (%%rax); addq $64, (%%rsp)\n"
			 "dec %0; jnz 1b; add $256, %%rsp"
			 : "+r"(count)
			 : "r"(array)
			 : "rax", "memory");
}

static double stack_slots(void)
{
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++) {
		walk_through_stack(array, 2 * LINE, LINES / 2);
		advance_on_stack(array, LINES);
	}
	return 1.5 * WHOLE;
}

__attribute__((target("avx"))) static double masked_store(void)
{
	char *array = new_array(BYTES);
	__m256i mask = _mm256_setr_epi64x(0, -1, 0, 0);
	for (int pass = 0; pass < PASSES; pass++)
		for (long i = 0; i < BYTES; i += LINE)
			_mm256_maskstore_pd((double *)(array + i), mask, _mm256_set1_pd(pass));
	return 2 * WHOLE;
}

// Each pass meets every line once, in a scattered order.
static double scattered(void)
{
	char *array = new_array(BYTES);
	unsigned long line = 0;
	for (long i = 0; i < (long)PASSES * LINES; i++) {
		line = (line * 1664525 + 1013904223) % LINES;
		(void)*(volatile char *)(array + line * LINE);
	}
	return WHOLE;
}

static double short_rows(void)
{
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++)
		for (long row = 0; row < BYTES; row += 4 * LINE)
			load_lines(array + row, 3 * LINE, 1);
	return 0.75 * WHOLE;
}

static double tiles(void)
{
	enum { TILE = CACHE / 4, REUSES = 20 };
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++)
		for (long tile = 0; tile < BYTES; tile += TILE)
			store_lines(array + tile, TILE, REUSES);
	return 2 * WHOLE;
}

// The small array takes most of the time, and moves next to nothing.
static double two_sizes(void)
{
	enum { SMALL = CACHE / 8 };
	char *large = new_array(BYTES), *small = new_array(SMALL);
	for (int pass = 0; pass < PASSES; pass++) {
		load_lines(large, BYTES, 1);
		load_lines(small, SMALL, 1000);
	}
	return WHOLE + (double)SMALL * PASSES;
}

// Returns the bytes of the large region. The small one moves a 64th of that.
static double two_regions(void)
{
	char *large = new_array(BYTES), *small = new_array(BYTES / 64);
	for (int pass = 0; pass < PASSES; pass++) {
		rlprof_begin("large");
		load_lines(large, BYTES, 1);
		rlprof_end("large");
		rlprof_begin("small");
		load_lines(small, BYTES / 64, 1000);
		rlprof_end("small");
	}
	return WHOLE;
}

static double flushes(void)
{
	enum { SMALL = CACHE / 4, ROUNDS = 50 };
	char *array = new_array(SMALL);
	for (int round = 0; round < ROUNDS; round++) {
		store_lines(array, SMALL, 1);
		for (long i = 0; i < SMALL; i += LINE)
			_mm_clflush(array + i);
	}
	return 2.0 * SMALL * ROUNDS;
}

// The lines stay, so only the writes repeat.
__attribute__((target("clwb"))) static double write_backs(void)
{
	enum { SMALL = CACHE / 4, ROUNDS = 50 };
	char *array = new_array(SMALL);
	for (int round = 0; round < ROUNDS; round++) {
		store_lines(array, SMALL, 1);
		for (long i = 0; i < SMALL; i += LINE)
			_mm_clwb(array + i);
	}
	return (double)SMALL * (ROUNDS + 1);
}

// The pieces are of two lengths in turn, which average `piece`.
static void fill_in_pieces(long piece)
{
	char *array = new_array(BYTES);
	for (int pass = 0; pass < PASSES; pass++) {
		char *to = array;
		for (long i = 0; i < BYTES / piece; i++) {
			long count = piece + (i % 2 ? LINE : -LINE);
			__asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(pass) : "memory");
		}
	}
}

static double short_strings(void)
{
	fill_in_pieces(1024);
	return 2 * WHOLE;
}

static double long_strings(void)
{
	fill_in_pieces(4096);
	return WHOLE;
}

// The store is to the stack slot that the load reads its pointer from.
static double aliased_slot(void)
{
	char *array = new_array(BYTES);
	volatile int unknown = 0;
	int which = unknown;
	for (int pass = 0; pass < PASSES; pass++) {
		char *cursors[2] = {array, array};
		for (long i = 0; i < LINES; i++) {
			(void)*(volatile char *)cursors[0];
			cursors[which] += LINE;
		}
	}
	return WHOLE;
}

static double searched_string(void)
{
	char *array = new_array(BYTES), *cursor = array;
	long left = -1;
	array[BYTES - 1] = 1;
	__asm__ volatile("repne scasb" : "+D"(cursor), "+c"(left) : "a"(1) : "memory", "cc");
	return BYTES;
}

static sigjmp_buf after_fault;

static void on_fault(int number)
{
	siglongjmp(after_fault, number);
}

static double endless_string(void)
{
	char *cursor = new_array(BYTES + PAGE);
	long left = -1;
	mprotect(cursor + BYTES, PAGE, PROT_NONE);
	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(after_fault, 1))
		__asm__ volatile("rep stosb" : "+D"(cursor), "+c"(left) : "a"(0) : "memory");
	return BYTES;
}

static double wild_prefetches(void)
{
	unsigned long random = 1;
	for (long i = 0; i < 4 * LINES; i++) {
		random = random * 6364136223846793005 + 1;
		_mm_prefetch((const char *)(random >> 17), _MM_HINT_T0);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct traffic_case cases[] = {
		{"backwards", backwards},
		{"variable stride", variable_stride},
		{"growing stride", growing_stride},
		{"side exit", side_exit},
		{"stack slots", stack_slots},
		{"masked store", masked_store},
		{"scattered", scattered},
		{"short rows", short_rows},
		{"tiles", tiles},
		{"two sizes", two_sizes},
		{"two regions", two_regions},
		{"flushes", flushes},
		{"write backs", write_backs},
		{"short strings", short_strings},
		{"long strings", long_strings},
		{"aliased slot", aliased_slot},
		{"searched string", searched_string},
		{"endless string", endless_string},
		{"wild prefetches", wild_prefetches},
		{0},
	};
	return run_case(cases, argv[argc - 1]);
}
