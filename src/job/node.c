#include "job/node.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/sums.h"
#include "util/cpu_list.h"
#include "util/util.h"

// Other work on the sockets gets a note if its CPU time passes 25% of the job's, plus 0.05 s for each rank.
// That slack covers rlprof's own time and the coarse ticks in which Linux counts.
static const double doubtful_share = 0.25, slack_seconds_per_rank = 0.05;
// A watcher has seen all of a node's run if it lasted for this share of it.
static const double whole_share = 0.9;

struct socket_watcher {
	unsigned sockets;
	struct socket_view view;
	struct traffic traffic;
	double seconds;
};

void node_sum_init(struct node_sum *node, const char *host)
{
	*node = (struct node_sum){.host = xstrdup(host), .cpus = hwloc_bitmap_alloc()};
	counts_zero(&node->counts);
}

// A rank whose CPUs are unknown may have had any.
static void add_cpus(struct node_sum *node, const char *list)
{
	hwloc_bitmap_t cpus = cpu_list_parse(list) ?: hwloc_bitmap_alloc_full();
	hwloc_bitmap_or(node->cpus, node->cpus, cpus);
	hwloc_bitmap_free(cpus);
}

static void drop_dram(struct counts *counts)
{
	counts->dram_bytes = exactly(0);
	counts->traffic[LEVEL_DRAM] = (struct traffic){0, 0};
}

static void drop_dram_of_regions(struct result *rank)
{
	for (size_t i = 0; i < rank->regions.count; i++)
		drop_dram(&rank->regions.items[i].point.counts);
}

static void add_watched_rank(struct node_sum *node, struct result *rank)
{
	node->relies_on_watcher = true;
	drop_dram(&rank->total.counts);
	drop_dram_of_regions(rank);
}

static void add_watcher(struct node_sum *node, struct result *rank)
{
	struct counts *total = &rank->total.counts;
	struct socket_watcher watcher = {(unsigned)rank->job.sockets.mask, rank->job.sockets,
					 total->traffic[LEVEL_DRAM], total->seconds.value};
	if (watcher.view.count <= 0 || watcher.view.mask <= 0) {
		watcher.sockets = UINT_MAX;
		watcher.view = (struct socket_view){.busy_seconds = NAN, .bytes = total->dram_bytes};
	}
	node->watchers = xreallocarray(node->watchers, node->watcher_count + 1, sizeof(watcher));
	node->watchers[node->watcher_count++] = watcher;
	drop_dram(total);

	// A region's traffic is what the first rank on each socket saw while it was in the region.
	if (node->watched_sockets & watcher.sockets)
		drop_dram_of_regions(rank);
	node->watched_sockets |= watcher.sockets;
}

void node_sum_add(struct node_sum *node, struct result *rank)
{
	node->ranks++;
	node->threads += point_roof_threads(&rank->total.counts);
	add_cpus(node, rank->cpus);
	if (node->ranks == 1 || roofs_most_threads(&rank->machine) > roofs_most_threads(&node->machine)) {
		roofs_release(&node->machine);
		node->machine = roofs_copy(&rank->machine);
	}
	if (notes_find(&rank->notes, NOTE_DRAM_IN_OTHER_RANK))
		add_watched_rank(node, rank);
	else if (rank->dram_source == DRAM_FROM_UNCORE)
		add_watcher(node, rank);
	counts_add_beside(&node->counts, &rank->total.counts);
}

// The rank that watched the most sockets for the longest time saw the most of the job.
static int widest_and_longest_first(const void *left, const void *right)
{
	const struct socket_watcher *a = left, *b = right;
	int order = __builtin_popcount(b->sockets) - __builtin_popcount(a->sockets);
	return order ? order : (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void add_socket_traffic(struct node_sum *node, struct counts *sum, struct socket_doubts *doubts)
{
	qsort(node->watchers, node->watcher_count, sizeof(*node->watchers), widest_and_longest_first);
	unsigned counted = 0;
	double busy_seconds = 0, own_seconds = node->counts.working_seconds;
	for (size_t i = 0; i < node->watcher_count; i++) {
		const struct socket_watcher *watcher = &node->watchers[i];
		if (watcher->sockets & counted)
			continue;
		counted |= watcher->sockets;
		busy_seconds += watcher->view.busy_seconds;
		struct counts seen = {.dram_bytes = watcher->view.bytes};
		seen.traffic[LEVEL_DRAM] = watcher->traffic;
		counts_add(sum, &seen);
	}
	if (busy_seconds > (1 + doubtful_share) * own_seconds + slack_seconds_per_rank * node->ranks) {
		doubts->other_work = true;
		sum->dram_bytes.low = 0;
	}
	if (__builtin_popcount(counted) < node->watchers[0].view.count) {
		doubts->other_sockets = true;
		sum->dram_bytes.high *= 2;
	}
	double watched_share = node->watchers[0].seconds / node->counts.seconds.value;
	if (node->relies_on_watcher && watched_share < whole_share) {
		doubts->cut_short = true;
		sum->dram_bytes.high /= watched_share;
	}
}

struct job_node node_sum_finish(struct node_sum *node, struct socket_doubts *doubts)
{
	int allowed = hwloc_bitmap_weight(node->cpus); // -1 if some rank's are unknown
	struct job_node finished = {
		.host = xstrdup(node->host),
		.ranks = node->ranks,
		.cores = (int)fmin(node->threads, allowed > 0 ? allowed : INT_MAX),
		.point.counts = node->counts,
	};
	if (node->watcher_count > 0) {
		add_socket_traffic(node, &finished.point.counts, doubts);
	} else if (node->relies_on_watcher) {
		doubts->missing = true;
		counts_forget_dram(&finished.point.counts);
	}
	return finished;
}

void node_sum_release(struct node_sum *node)
{
	free(node->host);
	free(node->watchers);
	hwloc_bitmap_free(node->cpus);
	roofs_release(&node->machine);
}
