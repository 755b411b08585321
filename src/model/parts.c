#include "model/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "util/util.h"

struct part *parts_add(struct parts *parts, const char *name)
{
	if (parts->count == parts->capacity) {
		parts->capacity = parts->capacity ? 2 * parts->capacity : 1;
		parts->items = xreallocarray(parts->items, parts->capacity, sizeof(*parts->items));
	}
	struct part *part = &parts->items[parts->count++];
	*part = (struct part){.name = text_copy(name), .line = -1, .address = NAN, .calls = NAN};
	counts_init(&part->point.counts);
	return part;
}

// NOLINTBEGIN(misc-no-recursion): loops have no loops
struct parts parts_copy(const struct parts *parts)
{
	struct parts copy = {xcalloc(parts->count, sizeof(struct part)), parts->count, parts->count};
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &copy.items[i];
		*part = parts->items[i];
		part->name = text_copy(part->name);
		part->other_names = texts_copy(part->other_names);
		part->module = text_copy(part->module);
		part->file = text_copy(part->file);
		part->kernel = text_copy(part->kernel);
		part->kernel_module = text_copy(part->kernel_module);
		part->source_checksum = text_copy(part->source_checksum);
		part->loops = parts_copy(&part->loops);
	}
	return copy;
}

void part_release(struct part *part)
{
	free(part->name);
	texts_free(part->other_names);
	free(part->module);
	free(part->file);
	free(part->kernel);
	free(part->kernel_module);
	free(part->source_checksum);
	parts_release(&part->loops);
}

void parts_release(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		part_release(&parts->items[i]);
	free(parts->items);
	*parts = (struct parts){0};
}

static int larger_first(double a, double b)
{
	return (fmax(a, 0) < fmax(b, 0)) - (fmax(a, 0) > fmax(b, 0));
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	int order = larger_first(a->point.counts.seconds.value, b->point.counts.seconds.value);
	if (order == 0)
		order = larger_first(a->point.counts.flops.value, b->point.counts.flops.value);
	if (order == 0 && a->name && b->name)
		order = strcmp(a->name, b->name);
	return order ? order : (a->line > b->line) - (a->line < b->line);
}

void parts_sort(struct parts *parts)
{
	if (parts->count > 1)
		qsort(parts->items, parts->count, sizeof(*parts->items), compare_parts);
	for (size_t i = 0; i < parts->count; i++)
		parts_sort(&parts->items[i].loops);
}

// A time that rests on one or two samples is too uncertain to give a speed, and so the part gets no verdict.
static struct point place(const struct counts *counts, bool incomplete, const struct roofs *roofs)
{
	static const double widest_range = 3;
	struct counts usable = *counts;
	if (counts->seconds.low == 0 && counts->seconds.high > widest_range * counts->seconds.value)
		usable.seconds = exactly(NAN);
	struct point point = point_place(&usable, incomplete, roofs);
	point.counts.seconds = counts->seconds;
	return point;
}

void parts_restore_roofs(struct parts *parts, const struct roofs *roofs)
{
	for (size_t i = 0; i < parts->count; i++) {
		struct point *point = &parts->items[i].point;
		parts_restore_roofs(&parts->items[i].loops, roofs);
		if (point->roof_threads > 0)
			continue;
		struct point placed = place(&point->counts, false, roofs);
		memcpy(point->resources, placed.resources, sizeof(point->resources));
		point->roof_threads = placed.roof_threads;
		point->peak_gflops = placed.peak_gflops;
		point->peak_int_gops = placed.peak_int_gops;
		point->ridge_intensity = placed.ridge_intensity;
	}
}

void parts_place(struct parts *parts, bool incomplete, const struct roofs *roofs)
{
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];
		part->point = place(&part->point.counts, incomplete, roofs);
		parts_place(&part->loops, incomplete, roofs);
	}
}

void parts_forget_causes(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++) {
		parts->items[i].point.counts.causes = (struct causes){0};
		parts_forget_causes(&parts->items[i].loops);
	}
}
// NOLINTEND(misc-no-recursion)

// Addresses alone cannot tell: in a merged job, the function may have one rank's copy of a loop's
// disassembly, and the loop another rank's. Only a loop's disassembly has a trip count.
const struct disassembly *part_own_disassembly(const struct part *part)
{
	const struct disassembly *own = part->point.counts.causes.disassembly;
	for (size_t i = 0; own && i < part->loops.count; i++) {
		const struct disassembly *of_loop = part->loops.items[i].point.counts.causes.disassembly;
		if (of_loop == own || (of_loop && !isnan(own->trip_count)))
			return NULL;
	}
	return own;
}

struct counts parts_sum(const struct parts *parts)
{
	struct counts sum;
	counts_zero(&sum);
	for (size_t i = 0; i < parts->count; i++)
		counts_add(&sum, &parts->items[i].point.counts);
	return sum;
}

const struct part **parts_list(const struct parts *parts)
{
	const struct part **list = xcalloc(parts->count + 1, sizeof(struct part *));
	for (size_t i = 0; i < parts->count; i++)
		list[i] = &parts->items[i];
	return list;
}

const struct part **parts_matching(const struct parts *parts, const char *pattern)
{
	const struct part **matches = xcalloc(parts->count + 1, sizeof(struct part *));
	enum name_match closest = MATCH_GLOB;
	size_t count = 0;
	for (size_t i = 0; i < parts->count; i++) {
		enum name_match match =
			name_match_any(parts->items[i].name, parts->items[i].other_names, pattern);
		if (match > closest) {
			closest = match;
			count = 0;
		}
		if (match == closest)
			matches[count++] = &parts->items[i];
	}
	matches[count] = NULL;
	return matches;
}
