#include "util/identity.h"

#include <hwloc.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "util/util.h"

const char *host_name(void)
{
	static struct utsname system;
	uname(&system);
	return system.nodename;
}

int job_rank(void)
{
	// Slurm comes last: under mpirun, its number is that of the launcher's task.
	static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
						"PALS_RANKID", "SLURM_PROCID"};
	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		const char *text = getenv(variables[i]);
		if (!text)
			continue;
		char *end;
		long rank = strtol(text, &end, 10);
		if (end != text && !*end && rank >= 0 && rank <= INT_MAX)
			return (int)rank;
	}
	return -1;
}

char *allowed_cpu_list(void)
{
	unsigned long mask[8192 / LONG_WIDTH]; // the most CPUs that Linux can be built for
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	char *list = NULL;
	if (cpus && sched_getaffinity(0, sizeof(mask), (cpu_set_t *)mask) == 0 &&
	    hwloc_bitmap_from_ulongs(cpus, ARRAY_LENGTH(mask), mask) == 0)
		hwloc_bitmap_list_asprintf(&list, cpus);
	hwloc_bitmap_free(cpus);
	return list;
}
