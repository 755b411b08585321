#include "model/job.h"

#include <math.h>
#include <stdlib.h>

#include "util/jsonio.h"
#include "util/util.h"

static struct imbalance imbalance_of(const struct job *job, double (*amount)(const struct job_member *))
{
	const struct job_member *largest = job->members;
	double sum = 0;
	for (size_t i = 0; i < job->member_count; i++) {
		sum += amount(&job->members[i]);
		if (amount(&job->members[i]) > amount(largest))
			largest = &job->members[i];
	}
	if (!(sum > 0))
		return (struct imbalance){NULL, NAN};
	return (struct imbalance){largest, amount(largest) * (double)job->member_count / sum};
}

static double flops_of(const struct job_member *member)
{
	return member->flops;
}

static double working_seconds_of(const struct job_member *member)
{
	return member->working_seconds;
}

struct imbalance job_flop_imbalance(const struct job *job)
{
	return imbalance_of(job, flops_of);
}

struct imbalance job_time_imbalance(const struct job *job)
{
	return imbalance_of(job, working_seconds_of);
}

void job_release(struct job *job)
{
	for (size_t i = 0; i < job->node_count; i++)
		free(job->nodes[i].host);
	free(job->nodes);
	free(job->members);
	free(job->id);
	*job = (struct job){0};
}

static void socket_fields(struct fields fields, struct socket_view *sockets)
{
	field_integer(fields, "count", &sockets->count);
	field_integer(fields, "mask", &sockets->mask);
	field_number(fields, "busy_seconds", &sockets->busy_seconds);
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &sockets->bytes);
}

static void job_fields(struct fields fields, struct job *job)
{
	field_text(fields, "id", &job->id);
	field_integer(fields, "size", &job->size);
	if (!fields.writing || job->sockets.count > 0)
		socket_fields(field_object(fields, "sockets"), &job->sockets);
}

static void member_fields(struct fields fields, struct job_member *member)
{
	field_integer(fields, "rank", &member->rank);
	field_integer(fields, "node", &member->node);
	field_number(fields, "seconds", &member->seconds);
	field_number(fields, "working_seconds", &member->working_seconds);
	field_number(fields, "flops", &member->flops);
}

static void node_fields(struct fields fields, struct job_node *node)
{
	field_text(fields, "host", &node->host);
	field_integer(fields, "ranks", &node->ranks);
	field_integer(fields, "cores", &node->cores);
	point_fields(fields, &node->point, WITH_ROOFS);
}

static struct fields append_object(json_t *list)
{
	json_t *object = json_object();
	json_array_append_new(list, object);
	return (struct fields){.object = object, .writing = true};
}

json_t *job_to_json(const struct job *job)
{
	if (job->size == 0 && job->member_count == 0)
		return json_null();
	struct job view = *job;
	json_t *json = json_object();
	job_fields((struct fields){.object = json, .writing = true}, &view);
	if (job->member_count == 0)
		return json;

	json_t *nodes = json_array(), *ranks = json_array();
	for (size_t i = 0; i < job->node_count; i++) {
		struct job_node node = job->nodes[i];
		node_fields(append_object(nodes), &node);
	}
	for (size_t i = 0; i < job->member_count; i++)
		member_fields(append_object(ranks), &job->members[i]);
	json_object_set_new(json, "flops_imbalance", jsonio_number(job_flop_imbalance(job).ratio));
	json_object_set_new(json, "time_imbalance", jsonio_number(job_time_imbalance(job).ratio));
	json_object_set_new(json, "nodes", nodes);
	json_object_set_new(json, "ranks", ranks);
	return json;
}

const char *job_from_json(const json_t *json, struct job *job)
{
	if (!json || json_is_null(json))
		return NULL;
	if (!json_is_object(json))
		return "job";
	const char *bad_key = NULL;
	job_fields((struct fields){.object = (json_t *)json, .bad_key = &bad_key}, job);

	const json_t *nodes = json_object_get(json, "nodes"), *ranks = json_object_get(json, "ranks");
	job->node_count = json_array_size(nodes);
	job->nodes = xcalloc(job->node_count, sizeof(*job->nodes));
	for (size_t i = 0; i < job->node_count; i++) {
		struct job_node *node = &job->nodes[i];
		node_fields((struct fields){.object = json_array_get(nodes, i), .bad_key = &bad_key}, node);
		if (!node->host || node->cores < 1)
			return "nodes";
	}
	job->member_count = json_array_size(ranks);
	job->members = xcalloc(job->member_count, sizeof(*job->members));
	for (size_t i = 0; i < job->member_count; i++) {
		struct job_member *member = &job->members[i];
		member_fields((struct fields){.object = json_array_get(ranks, i), .bad_key = &bad_key},
			      member);
		if (member->node < 0 || (size_t)member->node >= job->node_count)
			return "ranks";
	}
	return job->node_count > job->member_count ? "ranks" : bad_key;
}
