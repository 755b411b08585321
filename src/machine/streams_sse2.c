// The memory kernels for SSE2.
#ifdef __x86_64__

#include <immintrin.h>

#include "machine/kernels.h"

static bool supported(void)
{
	return __builtin_cpu_supports("sse2");
}

static enum width width(void)
{
	return WIDTH_128;
}

typedef __m128d vector;
#define STREAM_SET streams_sse2
#define TARGET __attribute__((target("sse2")))
#define VECTOR_BYTES sizeof(vector)
#define IN_REGISTER "x"
#define broadcast _mm_set1_pd
#define load(address) _mm_load_pd((const double *)(address))
#define store(address, value) _mm_store_pd((double *)(address), value)
#define store_around(address, value) _mm_stream_pd((double *)(address), value)
#define add _mm_add_pd
#define multiply _mm_mul_pd
#include "machine/stream_template.h"

#endif
