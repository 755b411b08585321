// The CPUs that the calling thread may run on.
#pragma once

#include <hwloc/bitmap.h>

// The caller frees the result.
hwloc_bitmap_t affinity_get(void);

// Holds the thread on one of `cpus`, the present one if it can, and returns that CPU.
int affinity_pin(hwloc_const_bitmap_t cpus);
void affinity_set(hwloc_const_bitmap_t cpus);
