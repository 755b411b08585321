#include "regions/collect.h"

#include <stdlib.h>

#include "model/parts.h"
#include "util/util.h"

static const struct problem_note {
	enum region_problem problem;
	enum note_code code;
	int limit;
} problem_notes[] = {
	{REGION_UNENDED, NOTE_REGION_UNENDED, 0},
	{REGION_UNBEGUN, NOTE_REGION_UNBEGUN, 0},
	{REGION_NAME_CUT, NOTE_REGION_NAME_CUT, MAX_REGION_NAME},
	{REGION_TOO_DEEP, NOTE_REGION_TOO_DEEP, MAX_REGION_DEPTH},
	{REGION_OUT_OF_ROOM, NOTE_REGION_OUT_OF_ROOM, 0},
	{REGION_NO_COUNTERS, NOTE_REGION_NO_COUNTERS, 0},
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

static void note_problem(struct notes *notes, const struct region_table *table,
			 const struct problem_note *kind)
{
	enum { MOST_NAMED = 3, SHOWN_BYTES = 60 };
	struct note *note = NULL;
	for (int id = 0; id < MAX_REGIONS; id++) {
		if (!table->hashes[id] || !(problems_of(&table->regions[id]) & kind->problem))
			continue;
		if (!note)
			note = notes_add(notes,
					 (struct note){.code = kind->code, .numbers = {0, kind->limit}});
		if (++note->numbers[0] > MOST_NAMED)
			continue;
		char *name = name_of(&table->regions[id]);
		note_add_text(note, "%.*s", SHOWN_BYTES, name);
		free(name);
	}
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
	for (size_t i = 0; i < ARRAY_LENGTH(problem_notes); i++)
		note_problem(&measurement->notes, table, &problem_notes[i]);
	if (table->overflowed)
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_TOO_MANY_REGIONS, .numbers = {MAX_REGIONS}});
}

void regions_excuse_unbalanced(struct region_table *table)
{
	for (int id = 0; table->is_used && id < MAX_REGIONS; id++) {
		table->regions[id].problems &= ~(REGION_UNENDED | REGION_UNBEGUN);
		table->regions[id].depth = 0;
	}
}
