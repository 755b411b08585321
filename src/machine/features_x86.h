// Whether this x86-64 CPU has an instruction set, as functions that tables of kernels can point to.
#pragma once

#include <stdbool.h>

static inline bool always(void)
{
	return true;
}

static inline bool has_avx(void)
{
	return __builtin_cpu_supports("avx");
}

static inline bool has_avx2(void)
{
	return __builtin_cpu_supports("avx2");
}

static inline bool has_fma(void)
{
	return __builtin_cpu_supports("fma");
}

static inline bool has_avx512(void)
{
	return __builtin_cpu_supports("avx512f");
}
