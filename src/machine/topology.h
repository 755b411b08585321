// Which CPUs share a core, a cache or a memory node.
#pragma once

#include <jansson.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_CPUS = 1 << 16 };

// What CPUs can share. SHARED_LAST_CACHE repeats the highest cache level that exists.
enum cpu_resource {
	SHARED_CORE,
	SHARED_L1,
	SHARED_L2,
	SHARED_L3,
	SHARED_LAST_CACHE,
	SHARED_NODE,
	SHARED_KINDS
};

struct logical_cpu {
	int number;                 // as the kernel counts
	int slowness;               // 0 on the fastest kind of core
	int instance[SHARED_KINDS]; // which one of each resource it uses, counted from 0
	size_t size[SHARED_KINDS];  // of the caches; 0 where there is none
	int ways[SHARED_KINDS];     // likewise, and 0 where the system does not say
};

struct topology {
	struct logical_cpu *cpus;
	int count;
	int instance_limit; // above every instance number
};

// Every online CPU of this machine or, given one, of a synthetic description in hwloc's syntax. Returns
// false on failure.
bool topology_discover(const char *synthetic, struct topology *topology);

// The CPUs of `whole` that are in `allowed`, in the order that gives each number of threads the most: fast
// cores first, spread over nodes and caches, and second threads of a core last.
struct topology topology_placement(const struct topology *whole, const cpu_set_t *allowed,
				   size_t allowed_size);

// How many of the first `threads` CPUs use the same instance of a resource as `cpu`.
int topology_sharers(const struct topology *topology, int threads, const struct logical_cpu *cpu,
		     enum cpu_resource resource);

// How many instances of a resource the first `threads` CPUs use.
int topology_instances(const struct topology *topology, int threads, enum cpu_resource resource);

json_t *topology_to_json(const struct topology *topology);
bool topology_from_json(const json_t *json, struct topology *topology);
void topology_release(struct topology *topology);
