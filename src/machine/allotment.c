#include "machine/allotment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "machine/host.h"
#include "machine/plan.h"
#include "machine/store.h"
#include "util/util.h"

// Raise this when a change to the kernels or the method makes saved roofs stale.
enum { METHOD_VERSION = 2 };

// Discovery reads dozens of files for each CPU, so its result is kept until the next boot.
static bool read_topology(struct topology *topology)
{
	char *name = store_name_for_host("topology"), *stamp = host_topology_stamp("");
	json_t *saved = store_load(name);
	const char *saved_stamp = json_string_value(json_object_get(saved, "stamp"));
	bool found = saved_stamp && strcmp(saved_stamp, stamp) == 0 &&
		     topology_from_json(json_object_get(saved, "cpus"), topology);
	if (!found && topology_discover(NULL, topology)) {
		found = true;
		store_save(name, json_pack("{ss so}", "stamp", stamp, "cpus", topology_to_json(topology)));
	}
	json_decref(saved);
	free(stamp);
	free(name);
	return found;
}

// The affinity mask reflects taskset, cpusets and the binding of MPI and Slurm.
static struct topology allowed_placement(const struct topology *whole)
{
	size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
	cpu_set_t *allowed = xcalloc(1, size);
	if (sched_getaffinity(0, size, allowed) < 0)
		memset(allowed, 0xff, size);
	struct topology placement = topology_placement(whole, allowed, size);
	free(allowed);
	return placement;
}

// Slurm can be set up to grant CPUs without confining a job to them.
static int granted_threads(int most_threads)
{
	const char *setting = getenv("SLURM_CPUS_ON_NODE");
	long granted = setting ? strtol(setting, NULL, 10) : 0;
	return granted > 0 && granted < most_threads ? (int)granted : most_threads;
}

bool allotment_read(struct allotment *allotment)
{
	*allotment = (struct allotment){.cpu_name = host_cpu_name("")};
	if (read_topology(&allotment->whole))
		allotment->placement = allowed_placement(&allotment->whole);
	if (allotment->placement.count == 0) {
		print_error("cannot find this machine's CPUs; check that /proc and /sys are mounted");
		allotment_release(allotment);
		return false;
	}
	allotment->cpu_quota = host_cpu_quota("");
	allotment->most_threads = (int)fmax(1, fmin(allotment->placement.count, ceil(allotment->cpu_quota)));
	allotment->granted_threads = granted_threads(allotment->most_threads);
	allotment->memory = host_free_memory("") / 2;
	return true;
}

void allotment_release(struct allotment *allotment)
{
	free(allotment->cpu_name);
	topology_release(&allotment->whole);
	topology_release(&allotment->placement);
	*allotment = (struct allotment){0};
}

// FNV-1a, a word at a time.
static void mix_in(uint64_t *key, uint64_t value)
{
	*key = (*key ^ value) * 0x100000001b3;
}

static void mix_in_shape(uint64_t *key, const struct topology *topology)
{
	for (int resource = 0; resource < SHARED_KINDS; resource++) {
		mix_in(key, topology_instances(topology, topology->count, resource));
		for (int i = 0; i < topology->count; i++)
			mix_in(key, topology->cpus[i].size[resource]);
	}
	for (int i = 0; i < topology->count; i++)
		mix_in(key, topology->cpus[i].slowness);
}

static bool is_cramped(const struct allotment *allotment, int threads)
{
	struct benchmark_plan plan = plan_threads(&allotment->placement, threads, allotment->memory);
	bool cramped = plan.cramped;
	plan_release(&plan);
	return cramped;
}

uint64_t allotment_key(const struct allotment *allotment)
{
	uint64_t key = 0xcbf29ce484222325;
	mix_in(&key, METHOD_VERSION);
	for (const char *letter = allotment->cpu_name; *letter; letter++)
		mix_in(&key, (unsigned char)*letter);
	// A hypervisor can hide the widest vectors.
	mix_in(&key, widest_stream_set()->width());
	mix_in_shape(&key, &allotment->whole);
	mix_in_shape(&key, &allotment->placement);
	mix_in(&key, allotment->most_threads);
	mix_in(&key, is_cramped(allotment, allotment->most_threads));
	return key;
}
