// The memory kernels for AVX.
#ifdef __x86_64__

#include <immintrin.h>

#include "machine/kernels.h"

static bool supported(void)
{
	return __builtin_cpu_supports("avx");
}

static enum width width(void)
{
	return WIDTH_256;
}

typedef __m256d vector;
#define STREAM_SET streams_avx
#define TARGET __attribute__((target("avx")))
#define VECTOR_BYTES sizeof(vector)
#define IN_REGISTER "x"
#define broadcast _mm256_set1_pd
#define load(address) _mm256_load_pd((const double *)(address))
#define store(address, value) _mm256_store_pd((double *)(address), value)
#define store_around(address, value) _mm256_stream_pd((double *)(address), value)
#define add _mm256_add_pd
#define multiply _mm256_mul_pd
#include "machine/stream_template.h"

#endif
