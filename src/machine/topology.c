#include "machine/topology.h"

#include <hwloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/util.h"

static void set_resource(struct logical_cpu *cpu, enum cpu_resource resource, hwloc_obj_t object)
{
	if (!object)
		return;
	cpu->instance[resource] = (int)object->logical_index;
	if (!hwloc_obj_type_is_cache(object->type))
		return;
	cpu->size[resource] = object->attr->cache.size;
	if (object->attr->cache.associativity > 0)
		cpu->ways[resource] = object->attr->cache.associativity;
}

static hwloc_obj_t nearest_node(hwloc_obj_t object)
{
	while (object && !object->memory_first_child)
		object = object->parent;
	return object ? object->memory_first_child : NULL;
}

static struct logical_cpu describe_cpu(hwloc_topology_t hwloc, hwloc_obj_t unit)
{
	struct logical_cpu cpu = {.number = (int)unit->os_index};
	hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, unit);
	set_resource(&cpu, SHARED_CORE, core ? core : unit);
	set_resource(&cpu, SHARED_NODE, nearest_node(unit));

	static const hwloc_obj_type_t caches[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE};
	for (size_t i = 0; i < ARRAY_LENGTH(caches); i++) {
		hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(hwloc, caches[i], unit);
		set_resource(&cpu, SHARED_L1 + i, cache);
		set_resource(&cpu, SHARED_LAST_CACHE, cache);
	}

	// hwloc ranks kinds of core from the slowest up, where it can tell.
	int kind = hwloc_cpukinds_get_by_cpuset(hwloc, unit->cpuset, 0), rank = -1;
	if (kind >= 0 && hwloc_cpukinds_get_info(hwloc, kind, NULL, &rank, NULL, NULL, 0) == 0 && rank >= 0)
		cpu.slowness = hwloc_cpukinds_get_nr(hwloc, 0) - 1 - rank;
	return cpu;
}

static void set_instance_limit(struct topology *topology)
{
	for (int i = 0; i < topology->count; i++)
		for (int resource = 0; resource < SHARED_KINDS; resource++)
			if (topology->cpus[i].instance[resource] >= topology->instance_limit)
				topology->instance_limit = topology->cpus[i].instance[resource] + 1;
}

static bool load_with_hwloc(const char *synthetic, struct topology *topology)
{
	hwloc_topology_t hwloc;
	if (hwloc_topology_init(&hwloc) < 0)
		return false;
	hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	if ((!synthetic || hwloc_topology_set_synthetic(hwloc, synthetic) == 0) &&
	    hwloc_topology_load(hwloc) == 0) {
		topology->count = hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU);
		topology->cpus = xcalloc(topology->count, sizeof(*topology->cpus));
		for (int i = 0; i < topology->count; i++)
			topology->cpus[i] =
				describe_cpu(hwloc, hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PU, i));
		set_instance_limit(topology);
	}
	hwloc_topology_destroy(hwloc);
	return topology->count > 0;
}

bool topology_discover(const char *synthetic, struct topology *topology)
{
	// hwloc takes these settings only from the environment. Its plugins find devices, and take many times
	// as long to load as the discovery does. The user's own settings are meant for the program.
	static char *settings[] = {"HWLOC_PLUGINS_PATH=/dev/null", "HWLOC_HIDE_ERRORS=2", NULL};
	char **users_environment = environ;
	environ = settings;
	*topology = (struct topology){0};
	bool found = load_with_hwloc(synthetic, topology);
	environ = users_environment;
	return found;
}

// `users` counts the threads placed so far on each instance of each resource.
static bool is_better_place(const struct logical_cpu *a, const struct logical_cpu *b,
			    int (*users)[SHARED_KINDS])
{
	static const enum cpu_resource by_weight[] = {SHARED_CORE, SHARED_NODE, SHARED_LAST_CACHE, SHARED_L2};
	for (size_t i = 0; i < ARRAY_LENGTH(by_weight); i++) {
		enum cpu_resource resource = by_weight[i];
		int difference =
			users[a->instance[resource]][resource] - users[b->instance[resource]][resource];
		if (difference != 0)
			return difference < 0;
		if (a->slowness != b->slowness)
			return a->slowness < b->slowness;
	}
	return a->number < b->number;
}

struct topology topology_placement(const struct topology *whole, const cpu_set_t *allowed,
				   size_t allowed_size)
{
	struct topology placement = {xcalloc(whole->count, sizeof(struct logical_cpu)), 0,
				     whole->instance_limit};
	struct logical_cpu *cpus = placement.cpus;
	for (int i = 0; i < whole->count; i++)
		if (CPU_ISSET_S(whole->cpus[i].number, allowed_size, allowed))
			cpus[placement.count++] = whole->cpus[i];

	int(*users)[SHARED_KINDS] = xcalloc(whole->instance_limit, sizeof(*users));
	for (int next = 0; next < placement.count; next++) {
		int best = next;
		for (int i = next + 1; i < placement.count; i++)
			if (is_better_place(&cpus[i], &cpus[best], users))
				best = i;
		struct logical_cpu chosen = cpus[best];
		cpus[best] = cpus[next];
		cpus[next] = chosen;
		for (int resource = 0; resource < SHARED_KINDS; resource++)
			users[chosen.instance[resource]][resource]++;
	}
	free(users);
	return placement;
}

int topology_sharers(const struct topology *topology, int threads, const struct logical_cpu *cpu,
		     enum cpu_resource resource)
{
	int sharers = 0;
	for (int i = 0; i < threads; i++)
		sharers += topology->cpus[i].instance[resource] == cpu->instance[resource];
	return sharers;
}

int topology_instances(const struct topology *topology, int threads, enum cpu_resource resource)
{
	bool *seen = xcalloc(topology->instance_limit, sizeof(*seen));
	int instances = 0;
	for (int i = 0; i < threads; i++) {
		instances += !seen[topology->cpus[i].instance[resource]];
		seen[topology->cpus[i].instance[resource]] = true;
	}
	free(seen);
	return instances;
}

// A CPU is one flat array, which is quick to parse: its number and slowness, each instance and size, and then
// the ways.
json_t *topology_to_json(const struct topology *topology)
{
	json_t *rows = json_array();
	for (const struct logical_cpu *cpu = topology->cpus; cpu < topology->cpus + topology->count; cpu++) {
		json_t *row = json_pack("[ii]", cpu->number, cpu->slowness);
		for (int resource = 0; resource < SHARED_KINDS; resource++) {
			json_array_append_new(row, json_integer(cpu->instance[resource]));
			json_array_append_new(row, json_integer((json_int_t)cpu->size[resource]));
		}
		for (int resource = 0; resource < SHARED_KINDS; resource++)
			json_array_append_new(row, json_integer(cpu->ways[resource]));
		json_array_append_new(rows, row);
	}
	return rows;
}

static json_int_t take_number(const json_t *row, size_t *column, json_int_t limit, bool *valid)
{
	const json_t *cell = json_array_get(row, (*column)++);
	json_int_t number = json_integer_value(cell);
	*valid = *valid && json_is_integer(cell) && number >= 0 && number < limit;
	return number;
}

bool topology_from_json(const json_t *json, struct topology *topology)
{
	const json_int_t index_limit = MOST_CPUS, size_limit = 1LL << 40;
	int count = (int)json_array_size(json);
	*topology = (struct topology){xcalloc(count, sizeof(struct logical_cpu)), count, 0};
	bool valid = count > 0;
	for (int i = 0; i < count; i++) {
		const json_t *row = json_array_get(json, i);
		struct logical_cpu *cpu = &topology->cpus[i];
		size_t column = 0;
		cpu->number = (int)take_number(row, &column, index_limit, &valid);
		cpu->slowness = (int)take_number(row, &column, index_limit, &valid);
		for (int resource = 0; resource < SHARED_KINDS; resource++) {
			cpu->instance[resource] = (int)take_number(row, &column, index_limit, &valid);
			cpu->size[resource] = take_number(row, &column, size_limit, &valid);
		}
		for (int resource = 0; resource < SHARED_KINDS; resource++)
			cpu->ways[resource] = (int)take_number(row, &column, index_limit, &valid);
	}
	if (valid)
		set_instance_limit(topology);
	else
		topology_release(topology);
	return valid;
}

void topology_release(struct topology *topology)
{
	free(topology->cpus);
	*topology = (struct topology){0};
}
