#include "job/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/node.h"
#include "job/notes.h"
#include "job/rank_files.h"
#include "job/roofs.h"
#include "job/sums.h"
#include "job/timeline.h"
#include "model/joint.h"
#include "util/key_index.h"
#include "util/util.h"

struct merge {
	struct rank_files files;
	struct result lowest; // the lowest rank, whose command and sources the job takes
	struct job_member *members;
	size_t member_count, member_capacity;
	struct node_sum *nodes;
	size_t node_count;
	json_t *node_places;
	struct timeline_sum timeline;
	struct part_sums functions, regions, callers, lines;
	struct stacks stacks;
	struct array_list arrays;
	struct rank_notes notes;

	struct joint joint;
	double user_seconds, system_seconds, page_faults;
	double idle_seconds; // the least of any rank, which the job's cannot pass
	bool incomplete, interrupted, mixed_sources, mixed_dram_sources, mixed_cpus;
	bool has_untranslated_rank;
	int failed_rank, exit_status, signal; // of the lowest rank that failed
};

struct merge *merge_new(void)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));
	merge->idle_seconds = NAN;
	merge->failed_rank = -1;
	return merge;
}

static size_t find_node(struct merge *merge, const char *host)
{
	size_t place = key_index(&merge->node_places, host, merge->node_count);
	if (place == merge->node_count) {
		merge->nodes = xreallocarray(merge->nodes, ++merge->node_count, sizeof(*merge->nodes));
		node_sum_init(&merge->nodes[place], host);
	}
	return place;
}

static void add_member(struct merge *merge, const struct result *rank, size_t node)
{
	if (merge->member_count == merge->member_capacity) {
		merge->member_capacity = 2 * merge->member_capacity + 2;
		merge->members =
			xreallocarray(merge->members, merge->member_capacity, sizeof(*merge->members));
	}
	const struct counts *counts = &rank->total.counts;
	merge->members[merge->member_count++] = (struct job_member){
		rank->rank, (int)node, counts->seconds.value, counts->working_seconds, counts->flops.value};
}

static bool was_translated(const struct result *rank)
{
	return rank->flop_source == FLOPS_FROM_INSTRUMENT || joint_exists(&rank->joint);
}

static void compare_setting(struct merge *merge, const struct result *a, const struct result *b)
{
	// Translated ranks may or may not have had counters, and each chose between its sources.
	bool are_translated = was_translated(a) && was_translated(b);
	bool dram_differs = a->dram_source != b->dram_source;
	merge->mixed_dram_sources |= dram_differs && are_translated;
	merge->mixed_sources |= a->flop_source != b->flop_source || (dram_differs && !are_translated) ||
				strcmp(a->isa ?: "", b->isa ?: "") != 0;
	merge->mixed_cpus |= a->last_caches != b->last_caches || strcmp(a->cpu ?: "", b->cpu ?: "") != 0;
}

static void add_circumstances(struct merge *merge, const struct result *rank)
{
	merge->user_seconds += rank->user_seconds;
	merge->system_seconds += rank->system_seconds;
	merge->page_faults += rank->page_faults;
	merge->idle_seconds = fmin(merge->idle_seconds, rank->idle_seconds);
	merge->incomplete |= rank->incomplete;
	merge->interrupted |= rank->interrupted;
	merge->has_untranslated_rank |= !was_translated(rank);
	struct joint joint = joint_of_rank(rank);
	if (merge->lowest.command) {
		compare_setting(merge, rank, &merge->lowest);
		joint_add(&merge->joint, &joint);
	} else {
		merge->joint = joint;
	}
	if (rank->exit_status > 0 && (merge->failed_rank < 0 || rank->rank < merge->failed_rank)) {
		merge->failed_rank = rank->rank;
		merge->exit_status = rank->exit_status;
		merge->signal = rank->signal;
	}
	rank_notes_add(&merge->notes, rank);
}

void merge_add(struct merge *merge, const char *path, struct result *rank)
{
	rank_files_add(&merge->files, path, rank);
	if (is_rank_of_job(rank)) {
		size_t node = find_node(merge, rank->host ?: "");
		add_member(merge, rank, node);
		add_circumstances(merge, rank);
		node_sum_add(&merge->nodes[node], rank);
		part_sums_add(&merge->functions, &rank->functions, PART_FUNCTION);
		part_sums_add(&merge->callers, &rank->callers, PART_CALLER);
		part_sums_add(&merge->lines, &rank->lines, PART_LINE);
		arrays_add_all(&merge->arrays, &rank->arrays);
		stacks_merge(&merge->stacks, &rank->stacks);
		part_sums_add(&merge->regions, &rank->regions, PART_REGION);
		timeline_sum_add(&merge->timeline, rank);
		if (!merge->lowest.command || rank->rank < merge->lowest.rank) {
			struct result higher = merge->lowest;
			merge->lowest = *rank;
			*rank = higher;
		}
	}
	result_release(rank);
}

// Keeps of the lowest rank's result what holds for the whole job.
static void start_job(struct merge *merge, struct result *job)
{
	*job = merge->lowest;
	merge->lowest = (struct result){
		.host = job->host,
		.cpus = job->cpus,
		.notes = job->notes,
		.functions = job->functions,
		.regions = job->regions,
		.timeline = job->timeline,
		.callers = job->callers,
		.lines = job->lines,
		.stacks = job->stacks,
		.arrays = job->arrays,
		.threads = job->threads,
		.job = job->job,
	};
	job->host = merge->node_count == 1 && job->host ? xstrdup(job->host) : NULL;
	job->cpus = NULL;
	job->notes = (struct notes){0};
	job->threads = NULL;
	job->thread_count = 0;
	job->job = (struct job){.id = job->job.id, .size = job->job.size > 0 ? job->job.size : -1};
	merge->lowest.job.id = NULL;
	job->rank = -1;
	if (merge->mixed_cpus) {
		free(job->cpu);
		job->cpu = NULL;
		job->last_caches = -1;
	}
}

static struct parts with_mean_time(struct part_sums *sums, size_t ranks)
{
	part_sums_share_time(sums, ranks);
	return part_sums_finish(sums);
}

static void take_sums(struct merge *merge, struct result *job)
{
	job->interrupted = merge->interrupted;
	job->user_seconds = merge->user_seconds;
	job->system_seconds = merge->system_seconds;
	job->idle_seconds = merge->idle_seconds;
	job->page_faults = merge->page_faults;
	job->incomplete = merge->incomplete;
	if (merge->failed_rank >= 0) {
		job->exit_status = merge->exit_status;
		job->signal = merge->signal;
	}
	job->functions = with_mean_time(&merge->functions, merge->member_count);
	job->callers = with_mean_time(&merge->callers, merge->member_count);
	job->lines = with_mean_time(&merge->lines, merge->member_count);
	job->arrays = (struct array_list){0};
	arrays_add_all(&job->arrays, &merge->arrays);
	arrays_finish(&job->arrays);
	job->stacks = merge->stacks;
	merge->stacks = (struct stacks){0};
	stacks_scale(&job->stacks, WEIGHT_SECONDS, 1 / (double)merge->member_count);
	stacks_prune(&job->stacks);
	job->regions = part_sums_finish(&merge->regions);
}

static int by_rank(const void *left, const void *right)
{
	const struct job_member *a = left, *b = right;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

// Lists the nodes in the order of their lowest ranks. Returns the sum that each is to be made from.
static struct node_sum **take_members(struct merge *merge, struct job *job)
{
	job->members = merge->members;
	job->member_count = merge->member_count;
	merge->members = NULL;
	qsort(job->members, job->member_count, sizeof(*job->members), by_rank);

	struct node_sum **sums = xcalloc(merge->node_count, sizeof(struct node_sum *));
	int *numbers = xcalloc(merge->node_count, sizeof(int)); // from 1
	for (struct job_member *member = job->members; member < job->members + job->member_count; member++) {
		if (!numbers[member->node]) {
			sums[job->node_count++] = &merge->nodes[member->node];
			numbers[member->node] = (int)job->node_count;
		}
		member->node = numbers[member->node] - 1;
	}
	free(numbers);
	return sums;
}

static void note_doubts(struct result *job, struct socket_doubts doubts, bool extrapolated)
{
	if (doubts.other_work)
		notes_add_code(&job->notes, NOTE_JOB_OTHER_WORK);
	if (doubts.other_sockets)
		notes_add_code(&job->notes, NOTE_JOB_OTHER_SOCKETS);
	if (doubts.cut_short)
		notes_add_code(&job->notes, NOTE_JOB_DRAM_CUT_SHORT);
	if (doubts.missing)
		notes_add_code(&job->notes, NOTE_JOB_DRAM_MISSING);
	if (extrapolated)
		notes_add_code(&job->notes, NOTE_JOB_ROOFS_SCALED);
}

static bool passes_dram_roof(const struct point *point, const struct result *job)
{
	static const double main_share = 0.1;
	return point->counts.seconds.value > main_share * job->total.counts.seconds.value &&
	       point->limiter == RESOURCE_DRAM && point_is_well_above_roof(point);
}

// A virtual machine may show one L3 where its CPUs have several, and its host may move them to where DRAM is
// faster. The files cannot tell which happened.
static void note_passed_roof(struct result *job)
{
	struct cache_sizes real = job->machine.caches;
	bool passes = passes_dram_roof(&job->total, job);
	for (size_t i = 0; i < job->functions.count; i++)
		passes |= passes_dram_roof(&job->functions.items[i].point, job);
	if (passes && job->dram_source == DRAM_FROM_SIMULATION && job->simulated_caches.l3 < real.l3)
		notes_add(&job->notes,
			  (struct note){.code = NOTE_JOB_ABOVE_DRAM_ROOF,
					.numbers = {(double)real.l1, (double)real.l2, (double)real.l3}});
}

// A region's DRAM bytes are unknown if its only ranks left the counting to another rank. Only then does their
// range end at 0.
static void forget_unwatched_regions(struct parts *regions, struct socket_doubts doubts)
{
	for (size_t i = 0; i < regions->count; i++) {
		struct counts *counts = &regions->items[i].point.counts;
		if (doubts.missing || counts->dram_bytes.high == 0)
			counts_forget_dram(counts);
	}
}

static void add_up_nodes(struct merge *merge, struct result *job)
{
	struct node_sum **sums = take_members(merge, &job->job);
	job->job.nodes = xcalloc(job->job.node_count, sizeof(struct job_node));
	struct socket_doubts doubts = {0};
	struct roofs roofs = {0};
	bool extrapolated = false;
	counts_zero(&job->total.counts);
	for (size_t i = 0; i < job->job.node_count; i++) {
		struct job_node *node = &job->job.nodes[i];
		*node = node_sum_finish(sums[i], &doubts);
		extrapolated |= job_place_node(node, merge->incomplete, &sums[i]->machine, true, &roofs);
		counts_add_beside(&job->total.counts, &node->point.counts);
	}
	forget_unwatched_regions(&job->regions, doubts);
	struct counts of_parts = joint_total_of_parts(job);
	job->timeline = timeline_sum_finish(&merge->timeline, &of_parts);
	result_place(job, &roofs);
	note_doubts(job, doubts, extrapolated);
	note_passed_roof(job);
	roofs_release(&roofs);
	free(sums);
}

char *merge_finish(struct merge *merge, struct result *job)
{
	char *problem = rank_files_problem(&merge->files);
	if (problem)
		return problem;
	start_job(merge, job);
	take_sums(merge, job);
	job->joint = merge->has_untranslated_rank ? (struct joint){0} : merge->joint;
	if (merge->mixed_dram_sources)
		job->dram_source = DRAM_FROM_CORE_EVENTS_AND_SIMULATION;
	job->incomplete |= rank_files_note_missing(&merge->files, &job->notes);
	add_up_nodes(merge, job);
	if (merge->mixed_sources)
		notes_add_code(&job->notes, NOTE_MIXED_SOURCES);
	rank_notes_copy_to(&merge->notes, job);
	return NULL;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	struct part_sums *all_sums[] = {&merge->functions, &merge->regions, &merge->callers, &merge->lines};
	for (size_t i = 0; i < ARRAY_LENGTH(all_sums); i++) {
		struct parts parts = part_sums_finish(all_sums[i]);
		parts_release(&parts);
	}
	stacks_release(&merge->stacks);
	arrays_release(&merge->arrays);
	for (size_t i = 0; i < merge->node_count; i++)
		node_sum_release(&merge->nodes[i]);
	parts_release(&merge->timeline.steps);
	free(merge->nodes);
	free(merge->members);
	json_decref(merge->node_places);
	rank_notes_release(&merge->notes);
	result_release(&merge->lowest);
	rank_files_release(&merge->files);
	free(merge);
}
