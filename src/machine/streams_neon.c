// The memory kernels for NEON.
#ifdef __aarch64__

#include <arm_neon.h>

#include "machine/kernels.h"

static bool supported(void)
{
	return true;
}

static enum width width(void)
{
	return WIDTH_128;
}

typedef float64x2_t vector;

// The only non-temporal store takes a pair of registers, and has no intrinsic.
static inline void store_around(char *address, vector value)
{
	__asm__ volatile("stnp %d1, %d2, [%0]"
			 :
			 : "r"(address), "w"(vget_low_f64(value)), "w"(vget_high_f64(value))
			 : "memory");
}

#define STREAM_SET streams_neon
#define TARGET
#define VECTOR_BYTES sizeof(vector)
#define IN_REGISTER "w"
#define broadcast vdupq_n_f64
#define load(address) vld1q_f64((const double *)(address))
#define store(address, value) vst1q_f64((double *)(address), value)
#define add vaddq_f64
#define multiply vmulq_f64
#include "machine/stream_template.h"

#endif
