// Where this process runs.
#pragma once

#include <hwloc/bitmap.h>
#include <sys/types.h>

const char *host_name(void);

// The directory that stands in for / when another machine is replayed: $RLPROF_SYSROOT, or else "".
const char *sysroot(void);

// The CPUs that a process, or with 0 this thread, may run on. NULL if unknown. The caller frees them.
hwloc_bitmap_t allowed_cpus(pid_t pid);

// The CPUs that this process may run on, as in "0-3,8", or NULL if unknown. The caller frees it.
char *allowed_cpu_list(void);
