// Kernels whose flops and bytes are known exactly, for testing a source of counts. They run on the calling
// thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/roofs.h"

// Does arithmetic of one kind in registers, some dozens of instructions an iteration. Returns the flops done,
// or 0 if this CPU has no such instructions.
double known_flops(enum precision precision, enum width width, enum mix mix, size_t iterations);

// Passes once over `size` bytes at `buffer`, which is 64-byte aligned and holds zeros or other finite
// doubles. Returns the traffic at `level`: for LEVEL_L1 the loads and stores, and for the others the lines
// moved if the buffer is too large for the caches above that level. All zeros if this CPU has no such access.
struct traffic known_bytes(enum access access, enum level level, void *buffer, size_t size);
