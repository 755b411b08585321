#include "gate/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/baseline.h"
#include "gate/likeness.h"
#include "util/text.h"
#include "util/util.h"

static const char *const metric_names[CHANGE_METRIC_COUNT] = {"flops",      "dram_bytes",       "seconds",
							      "core_bytes", "intensity",        "gflops",
							      "threads",    "fraction_of_roof", "bound"};

static const double least_notable_weight = 0.001;
// Results and baselines leave minor functions out, so the absence of one says nothing.
static const double least_notable_absence = 0.02;
// Thread counts have no range.
static const double thread_noise = 0.1;
// A function's time is from a few hundred samples, and a change of less than this share of the run is theirs.
static const double least_real_time_share = 0.05;

struct comparison {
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

static struct change change_of(const struct comparison *comparison, int index, const struct point *old,
			       const struct point *new)
{
	const struct metric *metric = comparison->changes->metrics[index];
	struct change change = {old ? metric_read(metric, old) : exactly(NAN),
				new ? metric_read(metric, new) : exactly(NAN), CHANGE_UNKNOWN};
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
	return !is_absent || weight >= least_notable_absence ? weight : 0;
}

// A cursor over parts in the order of their names.
struct sorted_parts {
	const struct part **items;
	size_t next;
};

static struct sorted_parts sorted(const struct parts *parts)
{
	return (struct sorted_parts){parts_by_name(parts), 0};
}

static const char *next_name(const struct sorted_parts *parts)
{
	return parts->items[parts->next] ? parts->items[parts->next]->name : NULL;
}

// Modules are not told apart, since two builds of a program often have different file names.
static bool take_named(struct sorted_parts *parts, const char *name, struct point *sum)
{
	size_t first = parts->next;
	*sum = (struct point){0};
	counts_zero(&sum->counts);
	while (next_name(parts) && strcmp(next_name(parts), name) == 0)
		counts_add(&sum->counts, &parts->items[parts->next++]->point.counts);
	return parts->next > first;
}

static void compare_parts(struct comparison *comparison, const char *kind, const struct parts *old_parts,
			  const struct parts *new_parts)
{
	struct sorted_parts old = sorted(old_parts), new = sorted(new_parts);
	while (next_name(&old) || next_name(&new)) {
		const char *name = next_name(&old);
		if (!name || (next_name(&new) && strcmp(next_name(&new), name) < 0))
			name = next_name(&new);
		struct point before, after;
		struct changed_part *part = &comparison->changes->parts[comparison->changes->part_count++];
		*part = (struct changed_part){.kind = kind,
					      .name = name,
					      .is_new = !take_named(&old, name, &before),
					      .is_gone = !take_named(&new, name, &after)};
		for (int i = 0; i < PART_METRIC_COUNT; i++) {
			part->changes[i] = change_of(comparison, i, part->is_new ? NULL : &before,
						     part->is_gone ? NULL : &after);
			part->weight = fmax(part->weight, weight_of(comparison, part, i));
		}
		comparison->changes->notable_count += part->weight >= least_notable_weight;
	}
	free(old.items);
	free(new.items);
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
	enum { MOST_NOTES = 7 };
	char **notes = xcalloc(MOST_NOTES + 1, sizeof(char *)), **next = notes;
	add_note(&next, "Speeds are not compared", runs_unlike(old, new, ON_MACHINE));
	add_note(&next, "Traffic is not compared", runs_unlike(old, new, ON_CACHES));
	add_note(&next, "Counts may differ for the same code", runs_unlike(old, new, ON_CODE));
	add_note(&next, "The commands differ", command_change(old, new));
	add_note(&next, "The old run is flawed", run_flaw(old) ? xstrdup(run_flaw(old)) : NULL);
	add_note(&next, "The new run is flawed", run_flaw(new) ? xstrdup(run_flaw(new)) : NULL);
	add_note(&next, "Functions are not compared",
		 only_one_has_functions(old, new) ? xstrdup("one of the runs has none") : NULL);
	return notes;
}

struct changes changes_find(const struct result *old, const struct result *new)
{
	size_t most_parts =
		old->regions.count + new->regions.count + old->functions.count + new->functions.count;
	struct changes changes = {.total.kind = "total",
				  .parts = xcalloc(most_parts, sizeof(struct changed_part)),
				  .notes = find_notes(old, new)};
	struct comparison comparison = {.changes = &changes};
	for (int i = 0; i < CHANGE_METRIC_COUNT; i++) {
		changes.metrics[i] = metric_find(metric_names[i]);
		// To compare two instruction sets is a fair use of a diff, so that only gets a note.
		char *difference = runs_unlike(old, new, changes.metrics[i]->basis & ~ON_CODE);
		comparison.unlike[i] = difference != NULL;
		free(difference);
		changes.total.changes[i] = change_of(&comparison, i, &old->total, &new->total);
	}
	compare_parts(&comparison, "region", &old->regions, &new->regions);
	if (!only_one_has_functions(old, new))
		compare_parts(&comparison, "function", &old->functions, &new->functions);
	qsort(changes.parts, changes.part_count, sizeof(*changes.parts), weightiest_first);
	return changes;
}

void changes_release(struct changes *changes)
{
	for (size_t i = 0; changes->notes && changes->notes[i]; i++)
		free(changes->notes[i]);
	free(changes->notes);
	free(changes->parts);
	*changes = (struct changes){0};
}
