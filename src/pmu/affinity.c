// hwloc's binding calls need a loaded topology, which would cost every run milliseconds.
#include "pmu/affinity.h"

#include <sched.h>

#include "util/this_host.h"

enum { MOST_CPUS = 8192, MASK_WORDS = MOST_CPUS / (8 * sizeof(unsigned long)) };

hwloc_bitmap_t affinity_get(void)
{
	return allowed_cpus(0) ?: hwloc_bitmap_alloc();
}

void affinity_set(hwloc_const_bitmap_t cpus)
{
	unsigned long mask[MASK_WORDS];
	hwloc_bitmap_to_ulongs(cpus, MASK_WORDS, mask);
	sched_setaffinity(0, sizeof(mask), (cpu_set_t *)mask);
}

int affinity_pin(hwloc_const_bitmap_t cpus)
{
	int cpu = sched_getcpu();
	if (cpu < 0 || !hwloc_bitmap_isset(cpus, cpu))
		cpu = hwloc_bitmap_first(cpus);
	hwloc_bitmap_t only = hwloc_bitmap_alloc();
	hwloc_bitmap_only(only, cpu);
	affinity_set(only);
	hwloc_bitmap_free(only);
	return cpu;
}
