// Four floats. GNU C adds and multiplies such vectors, but has no way to take their maxima.
#pragma once

#include <xmmintrin.h>

typedef __m128 float_vector;

static inline float_vector vector_maximum(float_vector a, float_vector b)
{
	return _mm_max_ps(a, b);
}
