#include "runtime/recording/regions.h"

#define RLPROF_DISABLE
#include "rlprof.h"
#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/recording/records.h"

static struct region *region_with(int id)
{
	return &process.session->regions.regions[id];
}

static uint16_t context_with(uint16_t context, uint16_t id)
{
	int depth = 0;
	for (uint16_t outer = context; outer != ROOT_CONTEXT;
	     outer = context_key(process.data, outer)->context, depth++)
		if (context_key(process.data, outer)->item == id)
			return context;
	uint16_t wider = depth < MAX_REGION_DEPTH ? records_context(context, id) : ROOT_CONTEXT;
	if (wider != ROOT_CONTEXT)
		return wider;
	region_report(region_with(id), depth < MAX_REGION_DEPTH ? REGION_OUT_OF_ROOM : REGION_TOO_DEEP);
	return context;
}

// An ancestor's list may be changing. If so, that ancestor refreshes this thread again afterwards.
static void refresh(struct thread *thread)
{
	uint16_t context = ROOT_CONTEXT;
	counts_lock(thread);
	for (const struct thread *owner = thread; owner; owner = owner->regions.parent)
		for (int i = 0; i < __atomic_load_n(&owner->regions.open_count, __ATOMIC_ACQUIRE); i++)
			if (owner == thread || owner->regions.open[i].covers_descendants)
				context = context_with(context, owner->regions.open[i].id);
	counts_switch_context(thread, context);
	counts_unlock(thread);
}

static bool descends_from(const struct thread *thread, const struct thread *ancestor)
{
	do
		thread = thread->regions.parent;
	while (thread && thread != ancestor);
	return thread;
}

// The others may never enter the runtime between two pieces of work, so this is done for them.
static void refresh_family(struct thread *thread, bool with_descendants)
{
	refresh(thread);
	if (!with_descendants)
		return;
	for (struct thread *other = thread_first(); other; other = other->next)
		if (other->in_use && descends_from(other, thread))
			refresh(other);
}

static struct open_region *find_open(struct thread_regions *regions, int id)
{
	for (int i = regions->open_count - 1; i >= 0; i--)
		if (regions->open[i].id == id)
			return &regions->open[i];
	return NULL;
}

static void open_region(struct thread *thread, int id, bool covers_descendants)
{
	struct thread_regions *regions = &thread->regions;
	sampler_account(thread);
	if (__atomic_fetch_add(&region_with(id)->depth, 1, __ATOMIC_RELAXED) == 0)
		interval_sum_begin(&region_with(id)->open_ns, session_now());
	__atomic_add_fetch(&process.data->open_counts[id], 1, __ATOMIC_RELAXED);
	regions->open[regions->open_count] = (struct open_region){id, covers_descendants, 1};
	__atomic_store_n(&regions->open_count, regions->open_count + 1, __ATOMIC_RELEASE);
	refresh_family(thread, covers_descendants);
}

static void close_region(struct thread *thread, struct open_region *open)
{
	struct thread_regions *regions = &thread->regions;
	struct open_region closed = *open;
	sampler_account(thread);
	if (__atomic_sub_fetch(&region_with(closed.id)->depth, 1, __ATOMIC_RELAXED) == 0)
		interval_sum_end(&region_with(closed.id)->open_ns, session_now());
	__atomic_sub_fetch(&process.data->open_counts[closed.id], 1, __ATOMIC_RELAXED);
	*open = regions->open[regions->open_count - 1];
	__atomic_store_n(&regions->open_count, regions->open_count - 1, __ATOMIC_RELEASE);
	refresh_family(thread, closed.covers_descendants);
}

static void begin(struct thread *thread, int id, bool is_in_team)
{
	struct open_region *open = find_open(&thread->regions, id);
	__atomic_add_fetch(&region_with(id)->calls, 1, __ATOMIC_RELAXED);
	if (open)
		open->depth++;
	else if (thread->regions.open_count == MAX_REGION_DEPTH)
		region_report(region_with(id), REGION_TOO_DEEP);
	else
		open_region(thread, id, !is_in_team);
}

static void end(struct thread *thread, int id)
{
	struct open_region *open = find_open(&thread->regions, id);
	if (!open)
		region_report(region_with(id), REGION_UNBEGUN);
	else if (--open->depth == 0)
		close_region(thread, open);
}

void regions_mark(struct thread *thread)
{
	struct cpu *cpu = &thread->cpu;
	uint32_t request = cpu_call_argument(cpu, 0);
	uint64_t name_address = cpu_call_argument(cpu, 1), length = cpu_call_argument(cpu, 2);
	char name[MAX_REGION_NAME];
	if (cpu_call_result(cpu) != RLPROF_MAGIC_)
		return;
	cpu_set_call_result(cpu, 0);
	if (request == RLPROF_PROBE_ ||
	    !guest_copy(name, (const void *)name_address, MIN(length, sizeof(name))))
		return;
	int id = region_find(&process.session->regions, name, length);
	if (id == NO_REGION)
		return;
	counts_start_flagging();
	address_buffer_drain(thread);
	sampler_charge_as_simulation(thread);
	if (request == RLPROF_END_)
		end(thread, id);
	else
		begin(thread, id, request & RLPROF_IN_TEAM_);
	sampler_charge_as_simulation(thread);
}

void regions_thread_created(struct thread *child, struct thread *parent)
{
	child->regions.open_count = 0;
	__atomic_store_n(&child->regions.parent, parent, __ATOMIC_SEQ_CST);
	if (counts_are_flagged())
		refresh(child);
}

void regions_thread_exits(struct thread *thread)
{
	struct thread_regions *regions = &thread->regions;
	while (regions->open_count) {
		region_report(region_with(regions->open[0].id), REGION_UNENDED);
		close_region(thread, &regions->open[0]);
	}
	// With the lock, a parent and its child cannot both leave their orphans to a thread that is gone.
	runtime_lock();
	for (struct thread *other = thread_first(); other; other = other->next)
		if (other->regions.parent == thread)
			other->regions.parent = regions->parent;
	regions->parent = NULL;
	runtime_unlock();
}

void regions_forked(struct thread *thread)
{
	thread->regions.parent = NULL;
	thread->regions.open_count = 0;
	counts_forked(thread);
}
