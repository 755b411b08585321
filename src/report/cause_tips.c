#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/bottlenecks.h"
#include "model/hot_spots.h"
#include "report/remedies.h"
#include "report/tips.h"
#include "util/library_paths.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/part_names.h"

enum { MOST_PLACES = 3, NAME_COLUMNS = 40 };

// Findings of one cause that have the same remedy.
struct bottleneck_group {
	const struct bottleneck *largest;
	struct remedies remedies; // with the savings of all
	double seconds_saved;
	char *places[MOST_PLACES]; // that of the largest comes first
	int place_count;
	bool has_more_places;
};

struct bottleneck_groups {
	struct bottleneck_group *items;
	size_t count;
};

// A line of a library's source is of no use to the user.
static char *place_of(const struct bottleneck *bottleneck)
{
	const struct part *part = bottleneck->line
					  ?: bottleneck->authorship == CODE_OF_USER ? bottleneck->loop
										    : NULL;
	char *place = bottleneck->authorship == CODE_OF_USER ? evidence_place(bottleneck->evidence) : NULL;
	if (!place && part && part->file)
		place = short_place(part);
	const char *name = bottleneck->function   ? bottleneck->function->name
			   : bottleneck->evidence ? bottleneck->evidence->function
						  : NULL;
	return place ?: name ? short_function_name(name, NAME_COLUMNS) : xstrdup("The code");
}

static void add_place(struct bottleneck_group *group, const struct bottleneck *bottleneck)
{
	// A place is named if its saving is at least this share of the largest one's.
	static const double least_share = 0.1;
	char *place = place_of(bottleneck);
	bool is_new = true;
	for (int i = 0; i < group->place_count; i++)
		is_new &= strcmp(group->places[i], place) != 0;
	bool is_named = is_new && group->place_count < MOST_PLACES &&
			bottleneck->seconds_saved >= least_share * group->largest->seconds_saved;
	group->has_more_places |= is_new && !is_named;
	if (is_named)
		group->places[group->place_count++] = place;
	else
		free(place);
}

static struct bottleneck_group *find_group(struct bottleneck_groups *groups,
					   const struct bottleneck_group *like)
{
	for (struct bottleneck_group *group = groups->items; group < groups->items + groups->count; group++)
		if (group->largest->cause == like->largest->cause &&
		    group->largest->authorship == like->largest->authorship &&
		    strcmp(group->remedies.first.action, like->remedies.first.action) == 0)
			return group;
	return NULL;
}

static void join_group(struct bottleneck_groups *groups, const struct bottleneck *bottleneck,
		       const struct roofs *roofs)
{
	struct bottleneck_group own = {bottleneck, .seconds_saved = bottleneck->seconds_saved};
	own.remedies = remedies_for(bottleneck, roofs);
	if (!own.remedies.first.action[0] && bottleneck->is_from_roofs)
		return;
	struct bottleneck_group *group = find_group(groups, &own);
	if (group) {
		group->seconds_saved += own.seconds_saved;
		group->remedies.first.seconds += own.remedies.first.seconds;
		group->remedies.second.seconds +=
			fmax(own.remedies.second.seconds, own.remedies.first.seconds);
	} else {
		groups->items = xgrow(groups->items, groups->count, sizeof(*groups->items));
		group = &groups->items[groups->count++];
		*group = own;
	}
	add_place(group, bottleneck);
}

static void release_groups(struct bottleneck_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		for (int place = 0; place < groups->items[i].place_count; place++)
			free(groups->items[i].places[place]);
	free(groups->items);
}

// Says where a saving is, if it is not all at the first place.
static void append_other_places(char **text, const struct bottleneck_group *group)
{
	// A sum that is nearly all one place's needs no remark.
	static const double whole_share = 0.9;
	bool has_more =
		group->has_more_places && group->largest->seconds_saved < whole_share * group->seconds_saved;
	if (group->place_count > 1 || has_more)
		append(text, " here");
	for (int i = 1; i < group->place_count; i++)
		append(text, "%s at %s", i + 1 == group->place_count && !has_more ? " and" : ",",
		       group->places[i]);
	if (has_more)
		append(text, " and elsewhere");
}

void append_remedy(char **text, const struct result *result, const struct remedy *remedy)
{
	append(text, " %s would save %s ", remedy->action, remedy->is_ceiling ? "up to" : "about");
	append_saving(text, result, remedy->seconds);
}

// The evidence of a library's code that was inlined has the user's file and function.
static bool is_inlined_in_line(const struct bottleneck *bottleneck)
{
	const char *file = bottleneck->evidence ? bottleneck->evidence->file : NULL;
	return file && bottleneck->line && bottleneck->line->file &&
	       strcmp(file, bottleneck->line->file) == 0;
}

static void append_cost_in_library(char **text, const struct result *result,
				   const struct bottleneck_group *group)
{
	const struct bottleneck *bottleneck = group->largest;
	const char *path = bottleneck->line ? bottleneck->line->kernel_module : bottleneck->function->module;
	// A library of templates is compiled into the user's own module, so its header says more.
	if (bottleneck->evidence && bottleneck->evidence->file && !(path && path_is_of_library(path)))
		path = bottleneck->evidence->file;
	char *module = is_inlined_in_line(bottleneck) ? xstrdup("an inlined library")
						      : whole_name(path ? basename(path) : "a library");
	append(text, " That costs ");
	append_saving(text, result, group->seconds_saved);
	append_other_places(text, group);
	bool has_source = bottleneck->line || bottleneck->function->file ||
			  (bottleneck->evidence && bottleneck->evidence->file);
	if (has_source || result->lines.count > 0)
		append(text, ". The code is in %s, so give it less work, or find a faster version of it.",
		       module);
	else
		append(text,
		       ". The code is in %s, without debug information. Build the program with -g to get "
		       "lines and remedies, or give it less work.",
		       module);
	free(module);
}

static void append_function(char **text, const char *function)
{
	char *name = short_function_name(function, NAME_COLUMNS);
	append(text, ", in %s,", name);
	free(name);
}

// A line that was inlined may be part of many functions.
static void append_host_function(char **text, const struct bottleneck *bottleneck)
{
	const struct part *function = bottleneck->function;
	const struct evidence *evidence = bottleneck->evidence;
	if (!function || !function->file || !evidence || !evidence->file ||
	    (strcmp(evidence->file, function->file) == 0 && evidence->line >= function->line))
		return;
	append_function(text, function->name);
}

static char *tip_text(const struct result *result, const struct bottleneck_group *group)
{
	const struct bottleneck *bottleneck = group->largest;
	struct remedies remedies = group->remedies;
	if (remedies.second.action[0] &&
	    remedies.first.seconds < LEAST_TIP_SHARE * result->total.counts.seconds.value)
		remedies = (struct remedies){.first = remedies.second};
	char *text = xstrdup(group->places[0]);
	if (bottleneck->authorship == CODE_OF_USER)
		append_host_function(&text, bottleneck);
	else if (bottleneck->authorship == CODE_OF_LIBRARY && bottleneck->line)
		append_function(&text, bottleneck->evidence && bottleneck->evidence->function &&
						       !is_inlined_in_line(bottleneck)
					       ? bottleneck->evidence->function
					       : bottleneck->line->kernel);
	append(&text, " ");
	if (line_is_import(bottleneck->line))
		append(&text, "spends its time importing modules");
	else if (bottleneck->authorship == CODE_OF_INTERPRETER)
		append(&text, "spends its time in Python's interpreter");
	else
		cause_describe(&text, bottleneck->cause, bottleneck->evidence);
	append(&text, ".");
	if (!remedies.first.action[0]) {
		append_cost_in_library(&text, result, group);
		return text;
	}
	append_remedy(&text, result, &remedies.first);
	append_other_places(&text, group);
	append(&text, ".");
	if (remedies.second.action[0]) {
		append_remedy(&text, result, &remedies.second);
		append(&text, ".");
	}
	return text;
}

static double rank_of(const struct bottleneck_group *group)
{
	const struct remedies *remedies = &group->remedies;
	if (!remedies->first.action[0])
		return group->seconds_saved;
	return remedies->second.action[0] ? remedies->second.seconds : remedies->first.seconds;
}

static int highest_rank_first(const void *left, const void *right)
{
	const struct bottleneck_group *a = left, *b = right;
	if (rank_of(a) != rank_of(b))
		return rank_of(a) < rank_of(b) ? 1 : -1;
	return a->largest < b->largest ? -1 : 1;
}

// One remedy may serve two causes, and code that has no remedy needs only one tip.
static bool repeats(const struct bottleneck_group *group, const struct bottleneck_group *earlier)
{
	const char *action = group->remedies.first.action;
	if (group->largest->cause == earlier->largest->cause)
		return true;
	return strcmp(action, earlier->remedies.first.action) == 0 &&
	       (action[0] || strcmp(group->places[0], earlier->places[0]) == 0);
}

// Adds a tip for each cause that costs the run much, but no one piece of code.
static void add_scattered_causes(struct tips *tips, const struct result *result,
				 const struct bottlenecks *bottlenecks)
{
	const struct counts *counts = &result->total.counts;
	double placed[CAUSE_COUNT] = {0};
	for (size_t i = 0; i < bottlenecks->count; i++)
		placed[bottlenecks->items[i].cause] += bottlenecks->items[i].seconds_saved;
	struct cause_list causes = causes_listed(counts);
	for (int i = 0; i < causes.count; i++) {
		enum cause cause = causes.items[i];
		double seconds = causes_seconds_saved(counts, cause);
		if (cause == CAUSE_WAITING || placed[cause] >= LEAST_TIP_SHARE * counts->seconds.value ||
		    !(seconds - placed[cause] >= LEAST_TIP_SHARE * counts->seconds.value))
			continue;
		char *text = NULL;
		append_saving(&text, result, seconds);
		append(&text, " goes to %s, spread over so much code that no one place is worth a change.",
		       cause_phrase(cause, NULL).text);
		tips_add(tips, result, (struct tip){text, .seconds = seconds});
	}
}

void add_cause_tips(struct tips *tips, const struct result *result)
{
	struct bottlenecks bottlenecks = bottlenecks_of(result);
	struct bottleneck_groups groups = {0};
	for (size_t i = 0; i < bottlenecks.count; i++)
		join_group(&groups, &bottlenecks.items[i], &result->machine);
	if (groups.count > 1)
		qsort(groups.items, groups.count, sizeof(*groups.items), highest_rank_first);
	const struct bottleneck_group *chosen[CAUSE_COUNT];
	int count = 0;
	for (const struct bottleneck_group *group = groups.items; group < groups.items + groups.count;
	     group++) {
		bool is_new = true, is_new_code = group->largest->point != &result->total;
		for (int i = 0; i < count; i++) {
			is_new &= !repeats(group, chosen[i]);
			is_new_code &= chosen[i]->largest->point != group->largest->point;
		}
		if (!is_new)
			continue;
		chosen[count++] = group;
		char *text = tip_text(result, group), *doubt = NULL;
		if (is_new_code && group->largest->cause < FIRST_MEASURED_CAUSE &&
		    group->largest->authorship != CODE_OF_INTERPRETER &&
		    describe_unexplained(&doubt, &group->largest->point->counts, "this code's"))
			append(&text, " %s", doubt);
		free(doubt);
		tips_add(tips, result, (struct tip){text, rank_of(group), .bottleneck = *group->largest});
	}
	if (tips->count == 0 && result->functions.count > 1 && !result->headline_function &&
	    !result->headline_region && !point_is_well_above_roof(&result->total) &&
	    !find_main_spot(result, model_overshoots).point)
		add_scattered_causes(tips, result, &bottlenecks);
	release_groups(&groups);
	free(bottlenecks.items);
}
