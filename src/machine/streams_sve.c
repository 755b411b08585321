// The memory kernels for SVE.
#ifdef __aarch64__

#include <arm_sve.h>

#include "machine/kernels.h"
#include "machine/sve.h"

static bool supported(void)
{
	return sve_bits() == 256 || sve_bits() == 512;
}

static enum width width(void)
{
	return sve_bits() == 256 ? WIDTH_256 : WIDTH_512;
}

typedef svfloat64_t vector;
#define STREAM_SET streams_sve
#define TARGET
#define VECTOR_BYTES svcntb()
#define IN_REGISTER "w"
#define broadcast svdup_f64
#define load(address) svld1_f64(svptrue_b64(), (const double *)(address))
#define store(address, value) svst1_f64(svptrue_b64(), (double *)(address), value)
#define store_around(address, value) svstnt1_f64(svptrue_b64(), (double *)(address), value)
#define add(a, b) svadd_f64_x(svptrue_b64(), a, b)
#define multiply(a, b) svmul_f64_x(svptrue_b64(), a, b)
#include "machine/stream_template.h"

#endif
