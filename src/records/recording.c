#include "records/recording.h"

#include <stdlib.h>

#include "util/util.h"

struct row *recording_row(struct recording *recording, struct row_key key)
{
	struct row *found = hash_index_find(&recording->row_index, &key, sizeof(struct row_key));
	if (found)
		return found;
	struct row *row = xcalloc(1, sizeof(*row));
	row->key = key;
	hash_index_add(&recording->row_index, row, sizeof(struct row_key));
	recording->rows = xgrow(recording->rows, recording->row_count, sizeof(struct row *));
	return recording->rows[recording->row_count++] = row;
}

struct row *recording_row_for_path(struct recording *recording, const struct row *like, uint32_t path)
{
	struct row_key key = like->key;
	key.path = path;
	struct row *row = recording_row(recording, key);
	row->latch = row->latch ?: like->latch;
	if (path != NO_PATH && !row->of_all_paths) {
		key.path = NO_PATH;
		row->of_all_paths = recording_row(recording, key);
		row->of_all_paths->latch = row->of_all_paths->latch ?: like->latch;
	}
	return row;
}

static uint32_t add_context(struct recording *recording, uint32_t parent, uint32_t region)
{
	recording->contexts =
		xgrow(recording->contexts, recording->context_count, sizeof(*recording->contexts));
	recording->contexts[recording->context_count] = (struct context){.parent = parent, .region = region};
	return recording->context_count++;
}

struct context *recording_root_context(struct recording *recording)
{
	if (!recording->context_count)
		add_context(recording, ROOT_CONTEXT, 0);
	return &recording->contexts[ROOT_CONTEXT];
}

struct known_context {
	uint32_t parent, region, number;
};

uint32_t recording_context(struct recording *recording, uint32_t parent, uint32_t region)
{
	struct known_context wanted = {parent, region, 0};
	struct known_context *found =
		hash_index_find(&recording->context_index, &wanted, offsetof(struct known_context, number));
	if (found)
		return found->number;
	recording_root_context(recording);
	struct known_context *known = xcalloc(1, sizeof(*known));
	*known = (struct known_context){parent, region, add_context(recording, parent, region)};
	hash_index_add(&recording->context_index, known, offsetof(struct known_context, number));
	return known->number;
}

bool recording_context_has_region(const struct recording *recording, uint32_t context, uint32_t region)
{
	for (; context != ROOT_CONTEXT; context = recording->contexts[context].parent)
		if (recording->contexts[context].region == region)
			return true;
	return false;
}

void recording_release(struct recording *recording)
{
	hash_index_release(&recording->row_index, free);
	hash_index_release(&recording->context_index, free);
	free(recording->rows);
	free(recording->contexts);
	*recording = (struct recording){0};
}

static void add_doubles(void *sums, const void *addends, size_t bytes, double factor)
{
	for (size_t i = 0; i < bytes / sizeof(double); i++)
		((double *)sums)[i] += factor * ((const double *)addends)[i];
}

// For members that hold only doubles.
#define ADD_SHARE(to, member) add_doubles(&(to)->member, &row->member, sizeof(row->member), share)

void row_add_share(struct row *sum, const struct row *row, double share)
{
	ADD_SHARE(sum, work);
	ADD_SHARE(sum, versions);
	ADD_SHARE(sum, seldom);
	ADD_SHARE(sum, paces);
	ADD_SHARE(sum, kernel);
	ADD_SHARE(sum, spinning_instructions);
	ADD_SHARE(sum, blocks);
	ADD_SHARE(sum->of_all_paths ?: sum, exposure);
	ADD_SHARE(sum, lines);
	ADD_SHARE(sum, unwritten_lines);
	ADD_SHARE(sum, marginal_lines);
	ADD_SHARE(sum, flop_doubt);
}

double work_flops(const struct work *work)
{
	double flops = 0;
	for (int kind = 0; kind < FLOP_KINDS; kind++)
		flops += work->flops[kind];
	return flops;
}

void version_sums_add(struct version_sums *sum, const struct version_sums *addend)
{
	add_doubles(sum, addend, sizeof(*sum), 1);
}

void seldom_sums_add(struct seldom_sums *sum, const struct seldom_sums *addend)
{
	add_doubles(sum, addend, sizeof(*sum), 1);
}

void pace_sums_add(struct pace_sums *sum, const struct pace_sums *addend)
{
	add_doubles(sum, addend, sizeof(*sum), 1);
}

double working_time(const double seconds[ACTIVITY_COUNT])
{
	double sum = 0;
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		sum += seconds[activity];
	return sum;
}
