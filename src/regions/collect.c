#include "regions/collect.h"

#include <stdlib.h>

#include "model/parts.h"
#include "util/util.h"

_Static_assert(MAX_REGION_NAME == 255 && MAX_REGION_DEPTH == 64, "the notes name these limits");

static const struct {
	enum region_problem problem;
	const char *text;
} explanations[] = {
	{REGION_UNENDED,
	 "unbalanced: begun and not ended, so counted until its thread or program ended. Call "
	 "rlprof_end with the same name on every way out"},
	{REGION_UNBEGUN,
	 "unbalanced: ended while not open, which was ignored. Call rlprof_begin with the same "
	 "name first, in the same thread"},
	{REGION_NAME_CUT, "the name was cut to 255 bytes, and all names that agree that far count as one. "
			  "Use a shorter one"},
	{REGION_UNTRACED, "mostly missed by the cache simulation, so the bytes are a guess from the rest of "
			  "the run. Use --exact"},
	{REGION_TOO_DEEP, "left out, since 64 other regions were open around it. Nest fewer"},
	{REGION_OUT_OF_ROOM, "left out, since the room for the counts of regions ran out. Use fewer names"},
	{REGION_NO_COUNTERS, "left out, since the program could not get the counters' descriptors, or closed "
			     "them. Raise ulimit -n, or use --backend instrument"},
};

static const unsigned spoiling_problems = REGION_TOO_DEEP | REGION_OUT_OF_ROOM | REGION_NO_COUNTERS;

static char *name_of(const struct region *region)
{
	return region->name[0] ? xasprintf("%.*s", MAX_REGION_NAME, region->name) : xstrdup("[unnamed]");
}

static unsigned problems_of(const struct region *region)
{
	// A begin that was refused makes its end look unbalanced.
	if (region->problems & spoiling_problems)
		return region->problems & spoiling_problems;
	return region->problems | ((uint32_t)region->depth ? REGION_UNENDED : 0);
}

static void note_problem(struct measurement *measurement, const struct region_table *table,
			 enum region_problem problem, const char *text)
{
	enum { MOST_NAMED = 3, SHOWN_BYTES = 60 };
	char *names;
	size_t size, count = 0;
	FILE *list = xopen_memstream(&names, &size);
	for (int id = 0; id < MAX_REGIONS; id++) {
		if (!table->hashes[id] || !(problems_of(&table->regions[id]) & problem) ||
		    ++count > MOST_NAMED)
			continue;
		char *name = name_of(&table->regions[id]);
		fprintf(list, "%s'%.*s'", count > 1 ? ", " : "", SHOWN_BYTES, name);
		free(name);
	}
	if (count > MOST_NAMED)
		fprintf(list, " and %zu more", count - MOST_NAMED);
	fclose(list);
	if (count)
		measurement_add_note(measurement, "Region%s %s: %s.", count > 1 ? "s" : "", names, text);
	free(names);
}

void regions_collect(struct measurement *measurement, const struct region_table *table, region_counter *count,
		     void *context)
{
	if (!table->is_used)
		return;
	for (int id = 0; id < MAX_REGIONS; id++) {
		const struct region *region = &table->regions[id];
		if (!table->hashes[id] || !region->calls || (region->problems & spoiling_problems))
			continue;
		char *name = name_of(region);
		struct part *part = parts_add(&measurement->regions, name);
		free(name);
		part->calls = (double)region->calls;
		count(&part->point.counts, id, context);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(explanations); i++)
		note_problem(measurement, table, explanations[i].problem, explanations[i].text);
	if (table->overflowed)
		measurement_add_note(
			measurement,
			"The program named more than %d regions, and the later ones are left out. "
			"Keep loop indices out of names.",
			MAX_REGIONS);
}
