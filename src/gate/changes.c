#include "gate/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/baseline.h"
#include "gate/cost.h"
#include "gate/likeness.h"
#include "model/names.h"
#include "model/part_identity.h"
#include "util/key_index.h"
#include "util/text.h"
#include "util/util.h"

static const char *const metric_names[CHANGE_METRIC_COUNT] = {
	"flops",  "dram_bytes", "seconds",          "cost", "instructions", "core_bytes", "intensity",
	"gflops", "threads",    "fraction_of_roof", "bound"};

static const char *const kind_names[] = {[PART_FUNCTION] = "function",
					 [PART_REGION] = "region",
					 [PART_CALLER] = "caller",
					 [PART_LINE] = "line"};

static const double least_notable_weight = 0.001;
// Results and baselines leave minor functions out, so the absence of one says nothing.
static const double least_notable_absence = 0.02;
// Thread counts have no range.
static const double thread_noise = 0.1;
// A function's time is from a few hundred samples, and a change of less than this share of the run is theirs.
static const double least_real_time_share = 0.05;

struct comparison {
	const struct result *old, *new;
	bool unlike[CHANGE_METRIC_COUNT];
	struct changes *changes;
};

static enum change_kind kind_of_change(const struct metric *metric, struct estimate old, struct estimate new)
{
	if (metric_values_agree(metric, old.value, new.value))
		return CHANGE_NONE;
	if (metric == metric_find("threads") && fabs(new.value - old.value) < thread_noise * old.value)
		return CHANGE_NOISE;
	bool explained = (old.low <= new.value &&new.value <= old.high) ||
			 (new.low <= old.value &&old.value <= new.high);
	return explained ? CHANGE_NOISE : CHANGE_REAL;
}

// `point` may be NULL.
static struct estimate read_side(const struct comparison *comparison, const struct metric *metric,
				 const struct point *point)
{
	if (!point)
		return exactly(NAN);
	struct point comparable = *point;
	cost_make_comparable(&comparable, comparison->old, comparison->new);
	return metric_read(metric, &comparable);
}

static struct change change_of(const struct comparison *comparison, int index, const struct point *old,
			       const struct point *new)
{
	const struct metric *metric = comparison->changes->metrics[index];
	struct change change = {read_side(comparison, metric, old), read_side(comparison, metric, new),
				CHANGE_UNKNOWN};
	if (!isnan(change.old.value) && !isnan(change.new.value))
		change.kind = comparison->unlike[index] ? CHANGE_UNLIKE
							: kind_of_change(metric, change.old, change.new);
	return change;
}

static double weight_of(const struct comparison *comparison, const struct changed_part *part, int index)
{
	const struct change *own = &part->changes[index], *total = &comparison->changes->total.changes[index];
	double whole = fmax(total->old.value, total->new.value);
	double weight = fabs(fmax(own->new.value, 0) - fmax(own->old.value, 0)) / whole;
	bool is_absent = part->is_new || part->is_gone;
	if (comparison->unlike[index] || !isfinite(weight) || (!is_absent && own->kind != CHANGE_REAL))
		return 0;
	if (comparison->changes->metrics[index]->unit == UNIT_SECONDS)
		return weight >= least_real_time_share ? weight : 0;
	// A part's bytes rest on a few sampled lines, which may fall in other code in the next run.
	if (comparison->changes->metrics[index]->unit == UNIT_BYTES &&
	    weight * whole < fmin(total->old.high - total->old.low, total->new.high - total->new.low))
		return 0;
	return !is_absent || weight >= least_notable_absence ? weight : 0;
}

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

// One part in both runs. Each side is a sum, since a name may stand in several modules.
struct pair {
	char *name;
	bool is_in[SIDE_COUNT];
	bool adds_nothing; // to what its function shows
	struct point sums[SIDE_COUNT];
};

struct pairs {
	struct pair *items;
	size_t count;
	json_t *places;
};

static const struct parts *parts_of(const struct result *result, enum part_kind kind)
{
	if (kind == PART_CALLER || kind == PART_LINE)
		return kind == PART_CALLER ? &result->callers : &result->lines;
	return kind == PART_REGION ? &result->regions : &result->functions;
}

// A line is counted from the start of its function, so that an edit above that does not make it another.
static char *line_identity(const struct result *result, const struct part *line)
{
	int start = 0;
	for (const struct part *caller = result->callers.items;
	     caller < result->callers.items + result->callers.count; caller++)
		if (caller->file && strcmp(caller->name, line->name) == 0 &&
		    strcmp(caller->file, line->file) == 0)
			start = caller->line;
	return xasprintf("%d %s", line->line - start, line->name);
}

static bool is_mostly_own_work(const struct result *result, const struct part *caller)
{
	for (const struct part *own = result->functions.items;
	     own < result->functions.items + result->functions.count; own++)
		if (strcmp(own->name, caller->name) == 0)
			return own->point.counts.instructions >= 0.9 * caller->point.counts.instructions;
	return false;
}

// Of callers and lines, only those of the user's own code are compared.
static void add_side(struct pairs *pairs, enum side side, const struct result *result, enum part_kind kind)
{
	const struct parts *parts = parts_of(result, kind);
	for (size_t i = 0; i < parts->count; i++) {
		const struct part *part = &parts->items[i];
		if (strcmp(part->name, OTHER_FUNCTIONS) == 0 ||
		    ((kind == PART_CALLER || kind == PART_LINE) && !part->file))
			continue;
		char *name = kind == PART_REGION ? xstrdup(part->name)
			     : kind == PART_LINE ? xasprintf("%s:%d", basename(part->file), part->line)
						 : name_in_any_build(part->name);
		char *identity = kind == PART_LINE
					 ? line_identity(result, part)
					 : part_identity(&(struct part){.name = name}, kind, ANY_BUILD);
		size_t place = key_index(&pairs->places, identity, pairs->count);
		free(identity);
		pairs->count += place == pairs->count;
		free(pairs->items[place].name);
		pairs->items[place].name = name;
		pairs->items[place].adds_nothing =
			kind == PART_LINE ? !part->kernel
					  : kind == PART_CALLER && is_mostly_own_work(result, part);
		pairs->items[place].is_in[side] = true;
		counts_add(&pairs->items[place].sums[side].counts, &part->point.counts);
	}
}

static void compare_pair(struct comparison *comparison, enum part_kind kind, const struct pair *pair)
{
	struct changed_part *part = &comparison->changes->parts[comparison->changes->part_count++];
	*part = (struct changed_part){.kind = kind_names[kind],
				      .name = pair->name,
				      .is_new = !pair->is_in[SIDE_OLD],
				      .is_gone = !pair->is_in[SIDE_NEW]};
	for (int i = 0; i < PART_METRIC_COUNT; i++) {
		part->changes[i] = change_of(comparison, i, part->is_new ? NULL : &pair->sums[SIDE_OLD],
					     part->is_gone ? NULL : &pair->sums[SIDE_NEW]);
		part->weight = pair->adds_nothing ? 0 : fmax(part->weight, weight_of(comparison, part, i));
	}
	comparison->changes->notable_count += part->weight >= least_notable_weight;
}

static void compare_parts(struct comparison *comparison, enum part_kind kind, const struct result *old,
			  const struct result *new)
{
	struct pairs pairs = {.items = xcalloc(parts_of(old, kind)->count + parts_of(new, kind)->count,
					       sizeof(struct pair))};
	add_side(&pairs, SIDE_OLD, old, kind);
	add_side(&pairs, SIDE_NEW, new, kind);
	for (size_t i = 0; i < pairs.count; i++)
		compare_pair(comparison, kind, &pairs.items[i]);
	json_decref(pairs.places);
	free(pairs.items);
}

// Lines move from one build to the next, so arrays go by their names alone, as regions do.
static struct parts arrays_as_parts(const struct array_list *arrays)
{
	struct parts parts = {0};
	for (size_t i = 0; i < arrays->count; i++)
		parts_add(&parts, arrays->items[i].name.name)->point.counts.dram_bytes =
			arrays->items[i].dram_bytes;
	return parts;
}

static void compare_arrays(struct comparison *comparison, const struct array_list *old,
			   const struct array_list *new)
{
	struct changes *changes = comparison->changes;
	struct result before = {.regions = arrays_as_parts(old)}, after = {.regions = arrays_as_parts(new)};
	size_t first = changes->part_count;
	compare_parts(comparison, PART_REGION, &before, &after);
	for (size_t i = first; i < changes->part_count; i++)
		changes->parts[i].kind = "array";
	parts_release(&before.regions);
	parts_release(&after.regions);
}

static int weightiest_first(const void *left, const void *right)
{
	const struct changed_part *a = left, *b = right;
	return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : strcmp(a->name, b->name);
}

// Takes over `cause`, which may be NULL for no note.
static void add_note(char ***next, const char *consequence, char *cause)
{
	if (cause)
		*(*next)++ = xasprintf("%s: %s.", consequence, cause);
	free(cause);
}

static char *command_change(const struct result *old, const struct result *new)
{
	char *before = text_command_line(old->command), *after = text_command_line(new->command);
	char *change = strcmp(before, after) != 0 ? xasprintf("%s, then %s", before, after) : NULL;
	free(before);
	free(after);
	return change;
}

static bool only_one_has_functions(const struct result *old, const struct result *new)
{
	return (old->functions.count == 0) != (new->functions.count == 0);
}

static char **find_notes(const struct result *old, const struct result *new)
{
	enum { MOST_NOTES = 9 };
	char **notes = xcalloc(MOST_NOTES + 1, sizeof(char *)), **next = notes;
	add_note(&next, "Speeds are not compared", runs_unlike(old, new, ON_MACHINE));
	add_note(&next, "Traffic is not compared", runs_unlike(old, new, ON_CACHES));
	if (!cost_absence(old) || !cost_absence(new))
		add_note(&next, "Costs are not compared", costs_unlike(old, new));
	if (costs_leave_out_faults(old, new))
		add_note(&next, "Costs leave out page faults",
			 xasprintf("the settings for huge pages differ (%s, then %s)", old->huge_pages,
				   new->huge_pages));
	add_note(&next, "Counts may differ for the same code", runs_unlike(old, new, ON_CODE));
	add_note(&next, "The commands differ", command_change(old, new));
	add_note(&next, "The old run is flawed", run_flaw(old) ? xstrdup(run_flaw(old)) : NULL);
	add_note(&next, "The new run is flawed", run_flaw(new) ? xstrdup(run_flaw(new)) : NULL);
	add_note(&next, "Functions are not compared",
		 only_one_has_functions(old, new) ? xstrdup("one of the runs has none") : NULL);
	return notes;
}

static size_t part_count(const struct result *result)
{
	return result->regions.count + result->functions.count + result->callers.count + result->lines.count +
	       result->arrays.count;
}

// Lines are matched by their places in their functions, and a baseline's callers have no places.
static bool has_placed_lines(const struct result *result)
{
	for (size_t i = 0; i < result->callers.count; i++)
		if (result->callers.items[i].file)
			return result->lines.count > 0;
	return false;
}

struct changes changes_find(const struct result *old, const struct result *new)
{
	size_t most_parts = part_count(old) + part_count(new);
	struct changes changes = {.total.kind = "total",
				  .parts = xcalloc(most_parts, sizeof(struct changed_part)),
				  .slowdowns = slowdowns_find(old, new),
				  .notes = find_notes(old, new)};
	struct comparison comparison = {.old = old, .new = new, .changes = &changes};
	for (int i = 0; i < CHANGE_METRIC_COUNT; i++) {
		changes.metrics[i] = metric_find(metric_names[i]);
		// To compare two instruction sets is a fair use of a diff, so that only gets a note.
		char *difference = runs_unlike(old, new, changes.metrics[i]->basis & ~ON_CODE);
		comparison.unlike[i] = difference != NULL;
		free(difference);
		changes.total.changes[i] = change_of(&comparison, i, &old->total, &new->total);
	}
	compare_parts(&comparison, PART_REGION, old, new);
	if (!only_one_has_functions(old, new))
		compare_parts(&comparison, PART_FUNCTION, old, new);
	if (has_placed_lines(old) && has_placed_lines(new)) {
		compare_parts(&comparison, PART_LINE, old, new);
		compare_parts(&comparison, PART_CALLER, old, new);
	}
	if (old->arrays.count > 0 && new->arrays.count > 0)
		compare_arrays(&comparison, &old->arrays, &new->arrays);
	qsort(changes.parts, changes.part_count, sizeof(*changes.parts), weightiest_first);
	return changes;
}

void changes_release(struct changes *changes)
{
	texts_free(changes->notes);
	slowdowns_release(&changes->slowdowns);
	for (size_t i = 0; i < changes->part_count; i++)
		free(changes->parts[i].name);
	free(changes->parts);
	*changes = (struct changes){0};
}
