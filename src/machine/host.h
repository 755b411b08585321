// What Linux says about this machine and this process's share of it. `root` is "" but for tests, where it
// is a directory that stands in for /.
#pragma once

#include <stdbool.h>

// The CPU's name, with the numbers that tell generations apart. The caller frees it.
char *host_cpu_name(const char *root);

// Text that changes whenever the topology may have. The caller frees it.
char *host_topology_stamp(const char *root);

enum { MOST_CPU_QUOTAS = 8 };

// Those of this process's control group and its ancestors, the innermost first.
struct cpu_quotas {
	struct cpu_quota {
		double cpus;
		double throttled_seconds; // since the group was made; NAN if unknown
	} items[MOST_CPU_QUOTAS];
	int count;
};

struct cpu_quotas host_cpu_quotas(const char *root);
// The CPUs' worth of time that control groups allow; infinite without a quota.
double host_cpu_quota(const char *root);

// The bytes that this process could take now without passing a limit or making the machine swap.
double host_free_memory(const char *root);

// How many tasks besides this one are running, or waiting for a CPU, at this moment.
int host_other_running_tasks(const char *root);

// Seconds since 1970.
double host_time(void);
