// The vector type that the replay computes with. The architecture's directory also decodes instructions for
// op.h.
#pragma once

// This defines float_vector, which holds four floats, and vector_maximum().
#ifdef __x86_64__
#include "replay/x86/vector.h"
#else
#error "The replay has not been ported to this architecture."
#endif
