#include "job/sums.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

void counts_add_beside(struct counts *sum, const struct counts *counts)
{
	struct estimate a = sum->seconds, b = counts->seconds;
	counts_add(sum, counts);
	if (!isnan(sum->seconds.value))
		sum->seconds =
			(struct estimate){fmax(a.value, b.value), fmax(a.low, b.low), fmax(a.high, b.high)};
}

size_t place_of(json_t **places, const char *key, size_t count)
{
	if (!*places)
		*places = json_object();
	const json_t *place = json_object_get(*places, key);
	if (place)
		return (size_t)json_integer_value(place);
	json_object_set_new_nocheck(*places, key, json_integer((json_int_t)count));
	return count;
}

// Takes over `key`.
static struct part *sum_for(struct parts *list, json_t **places, char *key, const struct part *part)
{
	size_t place = place_of(places, key, list->count);
	free(key);
	if (place < list->count)
		return &list->items[place];
	struct part *sum = parts_add(list, part->name);
	sum->module = part->module ? xstrdup(part->module) : NULL;
	sum->file = part->file ? xstrdup(part->file) : NULL;
	sum->line = part->line;
	sum->address = part->address;
	sum->calls = 0;
	counts_zero(&sum->point.counts);
	return sum;
}

void part_sums_add(struct part_sums *sums, const struct parts *parts,
		   void (*add)(struct counts *sum, const struct counts *counts))
{
	for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
		char *key = xasprintf("part\n%s\n%s", part->module ?: "", part->name);
		struct part *sum = sum_for(&sums->parts, &sums->places, key, part);
		sum->calls += part->calls;
		add(&sum->point.counts, &part->point.counts);
		for (size_t i = 0; i < part->loops.count; i++) {
			const struct part *loop = &part->loops.items[i];
			key = xasprintf("loop\n%td\n%d\n%.0f\n%s\n%s", sum - sums->parts.items, loop->line,
					loop->line > 0 ? 0 : loop->address, loop->file ?: "",
					loop->name ?: "");
			add(&sum_for(&sum->loops, &sums->places, key, loop)->point.counts,
			    &loop->point.counts);
		}
	}
}

static void divide(struct estimate *estimate, double divisor)
{
	*estimate = (struct estimate){estimate->value / divisor, estimate->low / divisor,
				      estimate->high / divisor};
}

void part_sums_share_time(struct part_sums *sums, size_t ranks)
{
	for (size_t i = 0; i < sums->parts.count; i++) {
		struct part *part = &sums->parts.items[i];
		divide(&part->point.counts.seconds, (double)ranks);
		for (size_t j = 0; j < part->loops.count; j++)
			divide(&part->loops.items[j].point.counts.seconds, (double)ranks);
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
