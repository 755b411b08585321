// The ranks of one host: their work, the cores that they held, and each socket's traffic, once.
#pragma once

#include <hwloc/bitmap.h>

#include "model/result.h"

struct node_sum {
	char *host;
	int ranks;
	double threads;       // at least one for each rank
	hwloc_bitmap_t cpus;  // that any rank was allowed
	struct roofs machine; // of the rank whose roofs reach the most threads
	struct counts counts; // without the traffic of `watchers`

	// The ranks whose DRAM bytes are those of whole sockets.
	struct socket_watcher *watchers;
	size_t watcher_count;
	unsigned watched_sockets;
	bool relies_on_watcher; // some rank left its DRAM bytes to another
};

struct socket_doubts {
	bool other_work;    // work outside the job shared its sockets
	bool other_sockets; // some sockets' traffic is left out
	bool cut_short;     // a rank outlasted the one that counted for it
	bool missing;       // that one is not among the files
};

void node_sum_init(struct node_sum *node, const char *host);

// Takes from `rank` the DRAM traffic that another rank of the node has counted already.
void node_sum_add(struct node_sum *node, struct result *rank);

// The node's work, not yet placed under roofs. The caller frees its host.
struct job_node node_sum_finish(struct node_sum *node, struct socket_doubts *doubts);

void node_sum_release(struct node_sum *node);
