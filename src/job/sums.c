#include "job/sums.h"

#include <math.h>
#include <stdlib.h>

#include "model/part_identity.h"
#include "util/key_index.h"
#include "util/util.h"

void counts_add_beside(struct counts *sum, const struct counts *counts)
{
	struct estimate a = sum->seconds, b = counts->seconds;
	counts_add(sum, counts);
	if (!isnan(sum->seconds.value))
		sum->seconds =
			(struct estimate){fmax(a.value, b.value), fmax(a.low, b.low), fmax(a.high, b.high)};
}

// Takes over `key`.
static struct part *sum_for(struct parts *list, json_t **places, char *key, const struct part *part)
{
	size_t place = key_index(places, key, list->count);
	free(key);
	if (place < list->count)
		return &list->items[place];
	struct part *sum = parts_add(list, part->name);
	sum->other_names = texts_copy(part->other_names);
	sum->module = text_copy(part->module);
	sum->file = text_copy(part->file);
	sum->kernel = text_copy(part->kernel);
	sum->kernel_module = text_copy(part->kernel_module);
	sum->source_checksum = text_copy(part->source_checksum);
	sum->is_python = part->is_python;
	sum->line = part->line;
	sum->address = part->address;
	sum->calls = 0;
	counts_zero(&sum->point.counts);
	return sum;
}

static void add_loops(struct part_sums *sums, struct part *sum, const struct parts *loops)
{
	for (size_t i = 0; i < loops->count; i++) {
		const struct part *loop = &loops->items[i];
		char *identity = part_identity(loop, PART_LOOP, SAME_BUILD);
		// The loops of all functions share one table of places.
		char *key = xasprintf("%td %s", sum - sums->parts.items, identity);
		free(identity);
		counts_add(&sum_for(&sum->loops, &sums->places, key, loop)->point.counts,
			   &loop->point.counts);
	}
}

void part_sums_add(struct part_sums *sums, const struct parts *parts, enum part_kind kind)
{
	for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
		struct part *sum =
			sum_for(&sums->parts, &sums->places, part_identity(part, kind, SAME_BUILD), part);
		sum->calls += part->calls;
		if (kind == PART_REGION)
			counts_add_beside(&sum->point.counts, &part->point.counts);
		else
			counts_add(&sum->point.counts, &part->point.counts);
		add_loops(sums, sum, &part->loops);
	}
}

static void share_time(struct counts *counts, size_t ranks)
{
	counts->seconds = estimate_scaled(counts->seconds, 1 / (double)ranks);
}

void part_sums_share_time(struct part_sums *sums, size_t ranks)
{
	for (size_t i = 0; i < sums->parts.count; i++) {
		struct part *part = &sums->parts.items[i];
		share_time(&part->point.counts, ranks);
		for (size_t j = 0; j < part->loops.count; j++)
			share_time(&part->loops.items[j].point.counts, ranks);
	}
}

struct parts part_sums_finish(struct part_sums *sums)
{
	struct parts parts = sums->parts;
	parts_sort(&parts);
	json_decref(sums->places);
	*sums = (struct part_sums){0};
	return parts;
}
