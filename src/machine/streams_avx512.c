// The memory kernels for AVX-512.
#ifdef __x86_64__

#include <immintrin.h>

#include "machine/kernels.h"

static bool supported(void)
{
	return __builtin_cpu_supports("avx512f");
}

static enum width width(void)
{
	return WIDTH_512;
}

typedef __m512d vector;
#define STREAM_SET streams_avx512
#define TARGET __attribute__((target("avx512f")))
#define VECTOR_BYTES sizeof(vector)
#define IN_REGISTER "v"
#define broadcast _mm512_set1_pd
#define load(address) _mm512_load_pd((const double *)(address))
#define store(address, value) _mm512_store_pd((double *)(address), value)
#define store_around(address, value) _mm512_stream_pd((double *)(address), value)
#define add _mm512_add_pd
#define multiply _mm512_mul_pd
#include "machine/stream_template.h"

#endif
