// Turns the table of regions into a measurement's parts and notes.
#pragma once

#include "model/counts.h"
#include "regions/table.h"

typedef void region_counter(struct counts *counts, int id, void *context);

// Adds each region that was begun, with the numbers that `count` fills in.
void regions_collect(struct measurement *measurement, const struct region_table *table, region_counter *count,
		     void *context);

// For a stretch of a run, whose ends may cut through regions: the program is not to blame for those.
void regions_excuse_unbalanced(struct region_table *table);
