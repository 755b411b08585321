// It reads rlprof's own counters, which follow the whole program. A second set for each thread would make
// both take turns on the hardware.
#include "pmu/agent/agent.h"

#include <sys/syscall.h>
#include <time.h>

// Counters that are slow to read, as those of other CPUs are, get about this share of a short region's time.
enum { BUDGET_PERCENT = 2, CHEAP_READING_NS = 5000, ALWAYS_MEASURED_SPANS = 16 };

// Above the depth of a region: the kinds that were read at the start of this span.
enum { MEASURED_SHIFT = 32 };

struct agent_call {
	struct rlprof_link_ *link;
	const struct connection *connection;
	struct agent_shared *shared;
	int id;
};

enum edge { EDGE_BEGIN, EDGE_END };

static void take_reading(interval_sum *sum, uint64_t reading, enum edge edge)
{
	if (edge == EDGE_BEGIN)
		interval_sum_begin(sum, reading);
	else
		interval_sum_end(sum, reading);
}

static uint64_t now_ns(const struct agent_call *call)
{
	struct timespec time;
	call->link->read_clock(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static bool can_afford(const struct agent_call *call, enum counter_kind kind)
{
	uint64_t cost = call->shared->reading_ns[kind], spans = call->shared->usage[call->id].spans;
	interval_sum open_ns = call->shared->table.regions[call->id].open_ns;
	if (cost <= CHEAP_READING_NS || spans < ALWAYS_MEASURED_SPANS || open_ns <= 0)
		return true;
	uint64_t period = 2 * cost * 100 / BUDGET_PERCENT / (open_ns / spans + 1) + 1;
	// The count is hashed, so that the choice does not fall into step with the program.
	return (spans * 0x9e3779b97f4a7c15ul >> 32) % period == 0;
}

static unsigned kinds_to_measure(const struct agent_call *call)
{
	unsigned kinds = 0;
	for (enum counter_kind kind = 0; kind < KIND_COUNT; kind++)
		if (call->shared->kind_starts[kind] < call->shared->kind_starts[kind + 1] &&
		    can_afford(call, kind))
			kinds |= 1u << kind;
	return kinds;
}

// A reading that was interrupted must not make the next ones seem slow.
static void learn_cost(uint64_t *typical, uint64_t cost)
{
	uint64_t most = 2 * *typical + CHEAP_READING_NS;
	*typical = (7 * *typical + (cost < most ? cost : most)) / 8;
}

static bool read_kind(const struct agent_call *call, enum counter_kind kind, enum edge edge)
{
	struct agent_shared *shared = call->shared;
	uint64_t start = now_ns(call);
	for (uint32_t i = shared->kind_starts[kind]; i < shared->kind_starts[kind + 1]; i++) {
		struct reading reading;
		if (sys(call->link, SYS_read, call->connection->fds[i], &reading, sizeof(reading)) !=
		    sizeof(reading))
			return false;
		take_reading(&shared->sums[call->id][i].count, reading.count, edge);
		take_reading(&shared->sums[call->id][i].enabled, reading.enabled, edge);
		take_reading(&shared->sums[call->id][i].running, reading.running, edge);
	}
	learn_cost(&shared->reading_ns[kind], now_ns(call) - start);
	return true;
}

static void read_counters(const struct agent_call *call, unsigned kinds, enum edge edge)
{
	bool works = !kinds || connection_has_counters(call->link, call->connection);
	// The core's are read closest to the region, so that they do not count the reading of the others.
	for (int i = 0; i < KIND_COUNT && works; i++) {
		enum counter_kind kind = edge == EDGE_END ? i : KIND_COUNT - 1 - i;
		works = !(kinds & 1u << kind) || read_kind(call, kind, edge);
	}
	if (!works)
		region_report(&call->shared->table.regions[call->id], REGION_NO_COUNTERS);
}

static void read_time(const struct agent_call *call, unsigned kinds, enum edge edge)
{
	uint64_t now = now_ns(call);
	take_reading(&call->shared->table.regions[call->id].open_ns, now, edge);
	for (enum counter_kind kind = 0; kind < KIND_COUNT; kind++)
		if (kinds & 1u << kind)
			take_reading(&call->shared->usage[call->id].kinds[kind].measured_ns, now, edge);
}

static void note_thread(const struct agent_call *call)
{
	int32_t thread = (int32_t)sys(call->link, SYS_gettid);
	__sync_bool_compare_and_swap(&call->shared->first_thread, 0, thread);
	if (call->shared->first_thread != thread)
		call->shared->has_several_threads = true;
}

static void begin(const struct agent_call *call)
{
	struct region *region = &call->shared->table.regions[call->id];
	struct region_usage *usage = &call->shared->usage[call->id];
	__atomic_add_fetch(&region->calls, 1, __ATOMIC_RELAXED);
	if (!call->shared->has_several_threads)
		note_thread(call);
	uint64_t kinds = kinds_to_measure(call), depth;
	do
		depth = __atomic_load_n(&region->depth, __ATOMIC_RELAXED);
	while (!__sync_bool_compare_and_swap(&region->depth, depth,
					     depth ? depth + 1 : kinds << MEASURED_SHIFT | 1));
	if (depth)
		return;
	__atomic_add_fetch(&usage->spans, 1, __ATOMIC_RELAXED);
	for (enum counter_kind kind = 0; kind < KIND_COUNT; kind++)
		__atomic_add_fetch(&usage->kinds[kind].measured_spans, kinds >> kind & 1, __ATOMIC_RELAXED);
	read_counters(call, kinds, EDGE_BEGIN);
	read_time(call, kinds, EDGE_BEGIN);
}

static void end(const struct agent_call *call)
{
	struct region *region = &call->shared->table.regions[call->id];
	uint64_t depth;
	do
		depth = __atomic_load_n(&region->depth, __ATOMIC_RELAXED);
	while (!__sync_bool_compare_and_swap(&region->depth, depth, (uint32_t)depth > 1 ? depth - 1 : 0));
	if (!depth) {
		region_report(region, REGION_UNBEGUN);
	} else if ((uint32_t)depth == 1) {
		read_time(call, depth >> MEASURED_SHIFT, EDGE_END);
		read_counters(call, depth >> MEASURED_SHIFT, EDGE_END);
	}
}

void agent_mark(struct rlprof_link_ *link, unsigned request, const char *name, unsigned long length)
{
	const struct connection *connection = request == RLPROF_PROBE_ ? NULL : connection_get(link);
	if (!connection || !connection->shared)
		return;
	struct agent_call call = {link, connection, connection->shared,
				  region_find(&connection->shared->table, name, length)};
	if (call.id == NO_REGION)
		return;
	if (request == RLPROF_END_)
		end(&call);
	else
		begin(&call);
}
