#include "util/this_host.h"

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

const char *sysroot(void)
{
	const char *root = getenv("RLPROF_SYSROOT");
	return root ? root : "";
}

hwloc_bitmap_t allowed_cpus(pid_t pid)
{
	unsigned long mask[8192 / LONG_WIDTH]; // the most CPUs that Linux can be built for
	if (sched_getaffinity(pid, sizeof(mask), (cpu_set_t *)mask) < 0)
		return NULL;
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	hwloc_bitmap_from_ulongs(cpus, ARRAY_LENGTH(mask), mask);
	return cpus;
}

char *allowed_cpu_list(void)
{
	hwloc_bitmap_t cpus = allowed_cpus(0);
	char *list = NULL;
	if (cpus)
		hwloc_bitmap_list_asprintf(&list, cpus);
	hwloc_bitmap_free(cpus);
	return list;
}
