#include "report/notes.h"

#include <stdlib.h>

#include "model/hot_spots.h"
#include "report/name_notes.h"
#include "util/util.h"
#include "words/cause_text.h"
#include "words/figure.h"
#include "words/note_text.h"
#include "words/part_names.h"

static bool simulated_other_caches(const struct result *result)
{
	struct cache_sizes simulated = result->simulated_caches, real = result->machine.caches;
	return result->dram_source == DRAM_FROM_SIMULATION && real.l1 != 0 &&
	       (simulated.l1 != real.l1 || simulated.l2 != real.l2 || simulated.l3 != real.l3);
}

static void add_doubts_about_machine(struct summary *summary, const struct result *result)
{
	const struct point *point = &result->total;
	const struct roofs *roofs = &result->machine;
	const struct roof_conditions *conditions = roofs_find_conditions(roofs, point->roof_threads);
	if (conditions && conditions->busy && point->bound != BOUND_NEITHER)
		summary_add(summary, "Note",
			    "The roofs were measured while the machine was busy, and may be low.");
	if (conditions && conditions->cramped && point->resources[RESOURCE_DRAM].fraction > 0)
		summary_add(summary, "Note",
			    "The DRAM roof was measured with little free memory, and may be high.");
	// Only what the simulated L3 served can be missing from the DRAM traffic.
	bool l3_matters = point->resources[RESOURCE_L3].rate >
			  point->resources[RESOURCE_DRAM].rate + 0.1 * point->resources[RESOURCE_DRAM].roof;
	if (roofs->usable_last_cache > 0 && (double)result->simulated_caches.l3 > roofs->usable_last_cache &&
	    l3_matters)
		summary_add(summary, "Note",
			    "Only about %s of the last cache seem usable here, so real DRAM traffic may be "
			    "higher.",
			    figure_bytes(roofs->usable_last_cache).text);
}

static void add_passed_roof(struct summary *summary, const struct result *result)
{
	enum { NAME_COLUMNS = 40 };
	struct hot_spot spot = find_main_spot(result, point_is_well_above_roof);
	if (!spot.point)
		return;
	char *name = spot.function ? short_function_name(spot.function->name, NAME_COLUMNS) : xstrdup("It");
	const char *within = spot.loop ? "A loop of " : "";
	if (!resource_is_arithmetic(spot.point->limiter) && simulated_other_caches(result))
		summary_add(summary, "Note",
			    "%s%s is above its roof, as can happen when the simulated caches are not this "
			    "machine's.",
			    within, name);
	else
		summary_add(
			summary, "Note",
			"%s%s is above its roof, so a count or the roof is wrong. Measure the roofs again "
			"with 'rlprof machine --force' when the machine is quiet.",
			within, name);
	free(name);
}

void add_notes(struct summary *summary, const struct result *result)
{
	const struct point *point = &result->total;
	if (result->other_machine)
		summary_add(summary, "Note",
			    "The speeds, time and bytes above are those of the original run%s%s.",
			    result->host ? ", on " : "", result->host ? result->host : "");
	else
		add_passed_roof(summary, result);

	if (point_may_hide_cache_limit(point))
		summary_add(summary, "Note",
			    "Cache traffic was not counted, so a cache may be the real limit; --backend "
			    "instrument can tell.");
	char *unexplained = NULL;
	if (describe_unexplained(&unexplained, &point->counts, "the"))
		summary_add(summary, "Note", "%s", unexplained);
	free(unexplained);
	add_doubts_about_machine(summary, result);
	add_name_notes(summary, result);
	for (size_t i = 0; i < result->notes.count; i++) {
		char *note = note_text(&result->notes.items[i]);
		summary_add(summary, "Note", "%s", note);
		free(note);
	}
}
