#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/findings.h"
#include "report/cause_text.h"
#include "report/part_names.h"
#include "report/remedies.h"
#include "report/rows.h"
#include "report/tips.h"
#include "util/util.h"

enum { MOST_OTHER_PLACES = 2, NAME_COLUMNS = 40 };

// Findings of one cause that have the same remedy.
struct group {
	const struct finding *largest;
	enum authorship authorship;
	struct remedies remedies; // with the savings of all
	double seconds_saved;
	const struct finding *others[MOST_OTHER_PLACES];
	int other_count;
};

struct groups {
	struct group *items;
	size_t count;
};

static bool is_installed(const char *path)
{
	static const char *const roots[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/"};
	for (size_t i = 0; i < ARRAY_LENGTH(roots); i++)
		if (strncmp(path, roots[i], strlen(roots[i])) == 0)
			return true;
	return false;
}

static enum authorship authorship_of(const struct finding *finding)
{
	const struct part *function = finding->function;
	if (!function || !function->module)
		return CODE_OF_USER;
	bool is_library =
		is_installed(function->module) || (!function->file && strstr(function->module, ".so"));
	return is_library ? CODE_OF_LIBRARY : CODE_OF_USER;
}

static void join_group(struct groups *groups, const struct finding *finding, const struct roofs *roofs)
{
	enum authorship authorship = authorship_of(finding);
	struct remedies remedies = remedies_for(finding, authorship, roofs);
	if (!remedies.first.action[0] && finding->is_from_roofs)
		return;
	for (struct group *group = groups->items; group < groups->items + groups->count; group++) {
		if (group->largest->cause != finding->cause || group->authorship != authorship ||
		    strcmp(group->remedies.first.action, remedies.first.action) != 0)
			continue;
		group->seconds_saved += finding->seconds_saved;
		group->remedies.first.seconds += remedies.first.seconds;
		group->remedies.second.seconds += fmax(remedies.second.seconds, remedies.first.seconds);
		if (group->other_count < MOST_OTHER_PLACES)
			group->others[group->other_count] = finding;
		group->other_count++;
		return;
	}
	groups->items = xgrow(groups->items, groups->count, sizeof(*groups->items));
	groups->items[groups->count++] =
		(struct group){finding, authorship, remedies, .seconds_saved = finding->seconds_saved};
}

// A line of a library's source is of no use to the user.
static void append_place(char **text, const struct finding *finding, enum authorship authorship)
{
	char *place = authorship == CODE_OF_USER ? evidence_place(finding->evidence) : NULL;
	if (!place && authorship == CODE_OF_USER && finding->loop && finding->loop->file)
		place = short_place(finding->loop);
	const char *name = finding->function   ? finding->function->name
			   : finding->evidence ? finding->evidence->function
					       : NULL;
	if (!place && name)
		place = short_function_name(name, NAME_COLUMNS);
	append(text, "%s", place ?: "The code");
	free(place);
}

static void append_other_places(char **text, const struct group *group)
{
	int named = group->other_count < MOST_OTHER_PLACES ? group->other_count : MOST_OTHER_PLACES;
	for (int i = 0; i < named; i++) {
		append(text, i == 0 ? ", here and at " : i + 1 == group->other_count ? " and " : ", ");
		append_place(text, group->others[i], group->authorship);
	}
	if (group->other_count > named)
		append(text, " and %d more", group->other_count - named);
}

static void append_remedy(char **text, const struct result *result, const struct remedy *remedy)
{
	append(text, " %s would save %s ", remedy->action, remedy->is_ceiling ? "up to" : "about");
	append_saving(text, result, remedy->seconds);
}

static void append_cost_in_library(char **text, const struct result *result, const struct group *group)
{
	char *module = short_text(basename(group->largest->function->module), NAME_COLUMNS);
	append(text, " That is inside %s, where it costs ", module);
	append_saving(text, result, group->seconds_saved);
	append_other_places(text, group);
	append(text, "; only giving it less work, or a faster version of it, will help.");
	free(module);
}

static char *tip_text(const struct result *result, const struct group *group)
{
	const struct finding *finding = group->largest;
	char *text = NULL;
	append_place(&text, finding, group->authorship);
	append(&text, " ");
	cause_describe(&text, finding->cause, finding->evidence);
	append(&text, ".");
	if (!group->remedies.first.action[0]) {
		append_cost_in_library(&text, result, group);
		return text;
	}
	append_remedy(&text, result, &group->remedies.first);
	append_other_places(&text, group);
	append(&text, ".");
	if (group->remedies.second.action[0]) {
		append_remedy(&text, result, &group->remedies.second);
		append(&text, ".");
	}
	return text;
}

static double rank_of(const struct group *group)
{
	const struct remedies *remedies = &group->remedies;
	if (!remedies->first.action[0])
		return group->seconds_saved;
	return remedies->second.action[0] ? remedies->second.seconds : remedies->first.seconds;
}

static int highest_rank_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	if (rank_of(a) != rank_of(b))
		return rank_of(a) < rank_of(b) ? 1 : -1;
	return a->largest < b->largest ? -1 : 1;
}

// One remedy may serve two causes, as may the lack of one.
static bool repeats(const struct group *group, const struct group *earlier)
{
	return group->largest->cause == earlier->largest->cause ||
	       strcmp(group->remedies.first.action, earlier->remedies.first.action) == 0;
}

void add_cause_tips(struct tips *tips, const struct result *result)
{
	struct findings findings = findings_of(result);
	struct groups groups = {0};
	for (size_t i = 0; i < findings.count; i++)
		join_group(&groups, &findings.items[i], &result->machine);
	if (groups.count > 1)
		qsort(groups.items, groups.count, sizeof(*groups.items), highest_rank_first);
	const struct group *chosen[CAUSE_COUNT];
	int count = 0;
	for (const struct group *group = groups.items; group < groups.items + groups.count; group++) {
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
		    describe_unexplained(&doubt, &group->largest->point->counts, "this code's"))
			append(&text, " %s", doubt);
		free(doubt);
		tips_add(tips, result, text, rank_of(group));
	}
	free(groups.items);
	free(findings.items);
}
