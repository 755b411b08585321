// Moves a known number of bytes in each of the ways that the translator treats specially:
// `movers WAY` prints the core bytes and the DRAM bytes, for a last cache much smaller than its arrays.
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 16 << 20, LINE = 64, PAGE = 4096, PASSES = 24 };
static _Alignas(LINE) char from[BYTES], to[BYTES];

static void copy(void)
{
	for (long i = 0; i < BYTES; i += 16)
		_mm_store_si128((__m128i *)(to + i),
				_mm_add_epi8(_mm_load_si128((__m128i *)(from + i)), _mm_set1_epi8(1)));
}

static void stream(void)
{
	for (long i = 0; i < BYTES; i += 16)
		_mm_stream_si128((__m128i *)(to + i), _mm_load_si128((__m128i *)(from + i)));
}

static void string(void)
{
	void *source = from, *destination = to;
	long count = BYTES;
	__asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(count) : : "memory");
}

static void prefetch(void)
{
	for (long i = 0; i < BYTES; i += LINE)
		_mm_prefetch(from + i, _MM_HINT_T0);
}

static void stride(void)
{
	for (long i = 0; i < BYTES; i += 256)
		(void)*(volatile long *)(from + i);
}

// Three of four lanes, each on a line of its own.
__attribute__((target("avx2"))) static void gather(void)
{
	__m256d mask = _mm256_castsi256_pd(_mm256_setr_epi64x(-1, -1, 0, -1));
	__m256i offsets = _mm256_setr_epi64x(0, LINE, 2 * LINE, 3 * LINE);
	for (long i = 0; i < BYTES; i += 4 * LINE) {
		__m256d lanes = _mm256_mask_i64gather_pd(mask, (const double *)(from + i), offsets, mask, 1);
		__asm__ volatile("" : : "x"(lanes));
	}
}

__attribute__((target("avx512f"))) static void scatter(void)
{
	__m256i offsets =
		_mm256_setr_epi32(0, LINE, 2 * LINE, 3 * LINE, 4 * LINE, 5 * LINE, 6 * LINE, 7 * LINE);
	for (long i = 0; i < BYTES; i += 8 * LINE)
		_mm512_mask_i32scatter_pd(to + i, 0x0f, offsets, _mm512_set1_pd(1), 1);
}

// The first lane, and each of the others in turn.
__attribute__((target("avx512f"))) static void scatter_in_turn(void)
{
	__m256i offsets =
		_mm256_setr_epi32(0, LINE, 2 * LINE, 3 * LINE, 4 * LINE, 5 * LINE, 6 * LINE, 7 * LINE);
	for (long i = 0; i < BYTES; i += 8 * LINE)
		_mm512_mask_i32scatter_pd(to + i, 1 | 2 << i % 7, offsets, _mm512_set1_pd(1), 1);
}

static const struct way {
	const char *name;
	void (*pass)(void);
	double core, dram; // per byte of an array
} ways[] = {
	{"copy", copy, 2, 3},
	{"stream", stream, 2, 2},
	{"string", string, 2, 2},
	{"prefetch", prefetch, 0, 1},
	{"stride", stride, 1.0 / 32, 0.25},
	{"gather", gather, 3.0 / 32, 0.75},
	{"scatter", scatter, 1.0 / 16, 1},
	{"scatter in turn", scatter_in_turn, 1.0 / 32, 0.5},
};

int main(int argc, char **argv)
{
	for (const struct way *way = ways; argc > 1 && way < ways + sizeof(ways) / sizeof(ways[0]); way++) {
		if (strcmp(way->name, argv[1]) != 0)
			continue;
		for (long i = 0; i < BYTES; i += PAGE) // or it would all be the one page of zeros
			from[i] = 1;
		for (int pass = 0; pass < PASSES; pass++) {
			way->pass();
			__asm__ volatile("" : : "r"(from), "r"(to) : "memory");
		}
		printf("%.0f %.0f\n", way->core * BYTES * PASSES, way->dram * BYTES * PASSES);
		return 0;
	}
	return 1;
}
