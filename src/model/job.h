// What a result says of an MPI or Slurm job: a rank's place in it, or the ranks and nodes that were merged.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/point.h"

struct job_member {
	int rank;
	int node; // an index into the job's nodes
	double seconds, working_seconds, flops;
};

struct job_node {
	char *host;
	int ranks;
	int cores; // that its ranks held and had threads for; its roofs are theirs
	struct point point;
};

// All zeros outside a job.
struct job {
	char *id;
	int size;                   // the ranks that were launched; not above 0 if unknown
	struct socket_view sockets; // of a rank

	// Only a merged job has these.
	struct job_member *members; // by rank
	struct job_node *nodes;
	size_t member_count, node_count;
};

struct imbalance {
	const struct job_member *largest; // NULL if unknown
	double ratio;                     // its amount over the mean: 1 is balanced
};

struct imbalance job_flop_imbalance(const struct job *job);
struct imbalance job_time_imbalance(const struct job *job);

void job_release(struct job *job);

// null outside a job.
json_t *job_to_json(const struct job *job);
// Returns NULL, or the key whose value is wrong. The caller releases `job` either way.
const char *job_from_json(const json_t *json, struct job *job);
