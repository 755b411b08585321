#include "instrument/region_harvest.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/estimate.h"
#include "instrument/snapshot.h"
#include "regions/collect.h"
#include "util/util.h"

// How wrong the time of one call may be: crossing into the runtime stalls the pipeline and evicts lines.
#define CALL_DOUBT_SECONDS 100e-9
// Less than this deserves no note.
#define TRIVIAL_BYTES 1e6

struct region_work {
	struct work work;
	struct work borrowed; // blocks that were traced only outside the region, at their rates there
	double cpu_seconds[ACTIVITY_COUNT];
};

// Some of what one block did within one region.
struct share {
	uint32_t region, block;
	struct block_runs runs;
	const struct block_statistics *statistics;
};

struct shares {
	struct share *items;
	size_t count, capacity;
};

static struct share *add_share(struct shares *shares, uint32_t region, uint32_t block)
{
	if (shares->count == shares->capacity) {
		shares->capacity = 2 * shares->capacity + 256;
		shares->items = xreallocarray(shares->items, shares->capacity, sizeof(*shares->items));
	}
	shares->items[shares->count] = (struct share){.region = region, .block = block};
	return &shares->items[shares->count++];
}

static void add_count(struct shares *shares, const struct snapshot *snapshot,
		      const struct region_count *entry)
{
	for (size_t i = entry->key.item; i < snapshot->counter_count; i--) {
		struct counter_record counter = snapshot->counters[i];
		struct block_runs *runs = &add_share(shares, entry->key.region, counter.block)->runs;
		runs->by_version[counter.version] = entry->count;
		if (i == entry->key.item)
			runs->inserted[counter.version] = (double)entry->count * counter.inserted;
		if (!counter.includes_previous)
			break;
	}
}

static bool has_samples(const struct block_statistics *statistics)
{
	return statistics->sampled_ns[VERSION_FAST] || block_was_traced(statistics);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	if (a->region != b->region)
		return a->region < b->region ? -1 : 1;
	return (a->block > b->block) - (a->block < b->block);
}

static void merge_share(struct share *sum, const struct share *share)
{
	for (int version = 0; version < VERSION_COUNT; version++) {
		sum->runs.by_version[version] += share->runs.by_version[version];
		sum->runs.inserted[version] += share->runs.inserted[version];
	}
	if (share->statistics)
		sum->statistics = share->statistics;
}

static struct region_work *work_of(struct region_harvest *harvest, uint32_t id)
{
	if (!harvest->by_id[id])
		harvest->by_id[id] = xcalloc(1, sizeof(struct region_work));
	return harvest->by_id[id];
}

static void add_block(struct region_work *region, const struct snapshot *snapshot, const struct share *share)
{
	const struct block_record *block = &snapshot->blocks[share->block];
	double untraced_before = region->work.untraced_bytes;
	work_add_block(&region->work, block, &share->runs, share->statistics);
	if (region->work.untraced_bytes <= untraced_before || !block->statistics ||
	    block->statistics >= snapshot->statistics_count)
		return;
	// As many runs as the region had, of which as many were traced as in the whole process.
	int64_t traced = snapshot->runs[share->block].by_version[VERSION_TRACED];
	struct block_runs runs = {
		.by_version = {[VERSION_FAST] = share->runs.by_version[VERSION_FAST] - traced,
			       [VERSION_TRACED] = traced}};
	work_add_block(&region->borrowed, block, &runs, &snapshot->statistics[block->statistics]);
}

static void add_shares(struct region_harvest *harvest, const struct snapshot *snapshot, struct shares *shares)
{
	if (shares->count)
		qsort(shares->items, shares->count, sizeof(*shares->items), compare_shares);
	for (size_t i = 0; i < shares->count;) {
		struct share sum = shares->items[i++];
		while (i < shares->count && compare_shares(&sum, &shares->items[i]) == 0)
			merge_share(&sum, &shares->items[i++]);
		if (sum.block < snapshot->block_count)
			add_block(work_of(harvest, sum.region), snapshot, &sum);
	}
}

static void add_work(struct region_harvest *harvest, const struct session_file *file, uint32_t slot,
		     const struct snapshot *snapshot)
{
	const struct process_record *record = &file->session->processes[slot];
	size_t counts_used = at_most(record->region_counts_used + 1ul, MAX_REGION_COUNTS);
	size_t statistics_used = at_most(record->region_statistics_used + 1ul, MAX_REGION_STATISTICS);
	struct region_count *counts = slot_read(file, slot, offsetof(struct process_data, regions.counts),
						counts_used, sizeof(*counts));
	struct region_statistics *samples =
		slot_read(file, slot, offsetof(struct process_data, regions.statistics), statistics_used,
			  sizeof(*samples));
	struct shares shares = {0};
	for (size_t i = 1; i < counts_used; i++)
		add_count(&shares, snapshot, &counts[i]);
	for (struct region_statistics *entry = samples + 1; entry < samples + statistics_used; entry++) {
		statistics_weigh(&entry->statistics, file->session->window_weights);
		if (has_samples(&entry->statistics))
			add_share(&shares, entry->key.region, entry->key.item)->statistics =
				&entry->statistics;
	}
	add_shares(harvest, snapshot, &shares);
	free(shares.items);
	free(samples);
	free(counts);
}

static void end_for_process(struct region *region, uint32_t open_count, uint64_t last_active)
{
	region_report(region, REGION_UNENDED);
	if (__atomic_sub_fetch(&region->depth, open_count, __ATOMIC_RELAXED) == 0 && region->open_ns < 0)
		rise_end(&region->open_ns, last_active);
}

void region_harvest_add(struct region_harvest *harvest, const struct session_file *file, uint32_t slot,
			const struct snapshot *snapshot)
{
	uint64_t last_active = file->session->processes[slot].regions_active_at;
	if (!last_active)
		return;
	add_work(harvest, file, slot, snapshot);
	struct region_share *usage = slot_read(file, slot, offsetof(struct process_data, regions.usage),
					       MAX_REGIONS, sizeof(*usage));
	for (uint32_t id = 0; id < MAX_REGIONS; id++) {
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			if (usage[id].cpu_ns[activity])
				work_of(harvest, id)->cpu_seconds[activity] +=
					1e-9 * (double)usage[id].cpu_ns[activity];
		if (usage[id].open_count)
			end_for_process(&file->session->regions.regions[id], usage[id].open_count,
					last_active);
	}
	free(usage);
}

// Timer samples tell how the time divides among blocks, but its sum is known better from the boundaries.
static void rescale_samples(struct block_time *time, const double cpu_seconds[ACTIVITY_COUNT])
{
	if (time->sampled[VERSION_FAST] > 0) {
		double factor = cpu_seconds[ACTIVITY_FAST] / time->sampled[VERSION_FAST];
		time->repriced *= factor;
		time->crowded *= factor;
	}
	if (time->sampled[VERSION_TRACED] > 0)
		time->repriced_sampled *= cpu_seconds[ACTIVITY_TRACED] / time->sampled[VERSION_TRACED];
	time->sampled[VERSION_FAST] = cpu_seconds[ACTIVITY_FAST];
	time->sampled[VERSION_TRACED] = cpu_seconds[ACTIVITY_TRACED];
}

// A region has a wall time of its own, so it is timed as a run would be.
static void estimate_time(struct counts *counts, const struct region_work *region, double wall_seconds,
			  double calls, const struct run_facts *run)
{
	double busy = 0;
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		busy += region->cpu_seconds[activity];
	struct timeline timeline = {0};
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		timeline.wall[activity] =
			region->cpu_seconds[activity] * (busy > wall_seconds ? wall_seconds / busy : 1);
	struct run_facts facts = *run;
	facts.wall_seconds = wall_seconds;
	facts.timeline = &timeline;
	struct work work = region->work;
	rescale_samples(&work.time, region->cpu_seconds);
	struct counts timed;
	estimate_total(&timed, &work, &facts);
	counts->working_seconds = timed.working_seconds;
	counts->seconds = timed.seconds;
	counts->seconds.low = fmax(timed.seconds.low - calls * CALL_DOUBT_SECONDS, 0);
	counts->seconds.high += calls * CALL_DOUBT_SECONDS;
}

// The range of untraced code already allows for anything, so only the value moves.
static void add_borrowed_traffic(struct counts *counts, const struct region_work *region,
				 const struct run_facts *facts)
{
	struct counts borrowed;
	estimate_part(&borrowed, &(struct work){.lines = region->borrowed.lines}, facts);
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++) {
		counts->traffic[level].read += borrowed.traffic[level].read;
		counts->traffic[level].written += borrowed.traffic[level].written;
	}
	counts->nontemporal_bytes += borrowed.nontemporal_bytes;
	counts->dram_bytes.value += borrowed.dram_bytes.value;
	counts->dram_bytes.high = fmax(counts->dram_bytes.high, counts->dram_bytes.value);
}

struct conclusion {
	const struct region_harvest *harvest;
	struct session *session;
	const struct run_facts *facts;
};

static void count_region(struct counts *counts, int id, void *context)
{
	static const struct region_work nothing;
	const struct conclusion *conclusion = context;
	const struct region_work *work =
		conclusion->harvest->by_id[id] ? conclusion->harvest->by_id[id] : &nothing;
	struct region *region = &conclusion->session->regions.regions[id];
	uint64_t open_ns = rise_total(region->open_ns, (uint64_t)(1e9 * conclusion->facts->wall_seconds));
	estimate_part(counts, &work->work, conclusion->facts);
	add_borrowed_traffic(counts, work, conclusion->facts);
	if (work->work.untraced_bytes > fmax((work->work.loaded + work->work.stored) / 2, TRIVIAL_BYTES))
		region_report(region, REGION_UNTRACED);
	estimate_time(counts, work, 1e-9 * (double)open_ns, (double)region->calls, conclusion->facts);
}

void region_harvest_conclude(const struct region_harvest *harvest, struct session *session,
			     const struct run_facts *facts, struct measurement *measurement)
{
	regions_collect(measurement, &session->regions, count_region,
			&(struct conclusion){harvest, session, facts});
}

void region_harvest_release(struct region_harvest *harvest)
{
	for (int id = 0; id < MAX_REGIONS; id++)
		free(harvest->by_id[id]);
}
