#include "gate/growth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/baseline.h"
#include "gate/cost.h"
#include "model/names.h"
#include "util/util.h"

// Modelled work has no range. It rests on fewer excerpts than a cost, and on measured time in the kernel.
static const double modelled_work_doubt = 0.05;
// The work of a library is split among its callers by samples, so a line's count may move by this much.
static const double instruction_doubt = 0.03;

// A line or a function of one run.
struct item {
	const struct part *part;
	char *function; // in a form that holds in any build
	struct load load;
	bool is_settled; // it is unchanged, or already in a sum
	bool is_paired;
};

struct items {
	struct item *begin, *end;
};

struct load load_of(const struct compared_runs *runs, const struct point *point)
{
	struct point comparable = *point;
	cost_make_comparable(&comparable, runs->old, runs->new);
	const struct counts *counts = &comparable.counts;
	const struct causes *causes = &counts->causes;
	double work = causes->modelled_work;
	struct load load = {
		.seconds = {work, work * (1 - modelled_work_doubt), work * (1 + modelled_work_doubt)},
		.instructions = counts->instructions,
		.flops = counts->flops.value};
	if (runs->by_cost)
		load.seconds = (struct estimate){causes->cost, causes->cost_low, causes->cost_high};
	for (enum cause cause = 0; cause < CAUSE_WAITING; cause++)
		load.saved[cause] = causes->saved[cause] * load.seconds.value;
	if (runs->by_cost) {
		load.saved[CAUSE_PAGE_FAULTS] = causes->fault_cost;
		load.saved[CAUSE_SHARING] = 0;
	}
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		load.bytes[level] = counts->traffic[level].read + counts->traffic[level].written;
	load.bytes[LEVEL_DRAM] = counts->dram_bytes.value;
	return load;
}

static void load_add(struct load *sum, const struct load *load)
{
	sum->seconds.value += load->seconds.value;
	sum->seconds.low += load->seconds.low;
	sum->seconds.high += load->seconds.high;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->saved[cause] += load->saved[cause];
	sum->instructions += load->instructions;
	sum->flops += load->flops;
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		sum->bytes[level] += load->bytes[level];
}

double growth_seconds(const struct growth *growth)
{
	return growth->new.seconds.value - growth->old.seconds.value;
}

static char *lasting_name(const char *name)
{
	char *in_any_build = name_in_any_build(name), *original = name_without_clone_suffix(in_any_build);
	char *lasting = name_without_parameters(original);
	free(original);
	free(in_any_build);
	return lasting;
}

// A baseline leaves minor parts out, so they are left out of a whole result too.
static struct items items_of(const struct compared_runs *runs, const struct result *result,
			     enum part_kind kind)
{
	const struct parts *parts = kind == PART_LINE ? &result->lines : &result->functions;
	double least_seconds = LEAST_KEPT_SHARE * load_of(runs, &result->total).seconds.value;
	struct items items;
	items.begin = items.end = xcalloc(parts->count, sizeof(struct item));
	for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
		struct load load = load_of(runs, &part->point);
		// The limit on their number holds for a file whose parts do not add up to its total.
		if (load.seconds.value > least_seconds && strcmp(part->name, OTHER_FUNCTIONS) != 0 &&
		    (double)(items.end - items.begin) < 1 / LEAST_KEPT_SHARE)
			*items.end++ = (struct item){
				.part = part, .function = lasting_name(part->name), .load = load};
	}
	return items;
}

static void items_release(struct items items)
{
	for (struct item *item = items.begin; item < items.end; item++)
		free(item->function);
	free(items.begin);
}

typedef bool kinship(const struct item *a, const struct item *b);

static bool share_function(const struct item *a, const struct item *b)
{
	return strcmp(a->function, b->function) == 0;
}

// The directory differs between checkouts.
static bool share_file(const struct item *a, const struct item *b)
{
	return a->part->file && b->part->file &&
	       strcmp(basename(a->part->file), basename(b->part->file)) == 0;
}

static bool is_anywhere(const struct item *a, const struct item *b)
{
	(void)a;
	(void)b;
	return true;
}

static bool is_unchanged(const struct load *old, const struct load *new)
{
	return fabs(new->instructions - old->instructions) <= instruction_doubt * old->instructions &&
	       new->seconds.low <= old->seconds.high && old->seconds.low <= new->seconds.high;
}

static void settle_unchanged(struct items old, struct items new, kinship *are_kin)
{
	for (struct item *before = old.begin; before < old.end; before++)
		for (struct item *after = new.begin; after < new.end && !before->is_settled; after++)
			if (!after->is_settled && are_kin(before, after) &&
			    is_unchanged(&before->load, &after->load))
				before->is_settled = after->is_settled = true;
}

// Moves the unsettled kin of `member` into a list, which ends with NULL, and adds up their work.
static struct item **take_kin(struct items items, const struct item *member, kinship *are_kin,
			      struct load *sum)
{
	struct item **kin = xcalloc((size_t)(items.end - items.begin) + 1, sizeof(struct item *)),
		    **next = kin;
	for (struct item *item = items.begin; item < items.end; item++)
		if (!item->is_settled && are_kin(member, item)) {
			item->is_settled = true;
			load_add(sum, &item->load);
			*next++ = item;
		}
	return kin;
}

// A line's cost also moves with what its neighbours leave in the caches, so its instructions count too.
static double distance(const struct item *a, const struct item *b)
{
	return fabs(log(a->load.seconds.value / b->load.seconds.value)) +
	       fabs(log(fmax(a->load.instructions, 1) / fmax(b->load.instructions, 1)));
}

// Pairs the old and the new item that are most alike, and leaves only its growth in the new one's cost.
// Returns false if there are no more pairs.
static bool pair_nearest(struct item **old, struct item **new)
{
	struct item *before = NULL, *after = NULL;
	for (struct item **a = old; *a; a++)
		for (struct item **b = new; *b && !(*a)->is_paired; b++)
			if (!(*b)->is_paired && (!before || distance(*a, *b) < distance(before, after))) {
				before = *a;
				after = *b;
			}
	if (!before)
		return false;
	before->is_paired = after->is_paired = true;
	after->load.seconds.value -= before->load.seconds.value;
	return true;
}

// `member` is one of the new items.
static const struct part *most_grown(struct item **old, struct item **new, const struct item *member)
{
	while (pair_nearest(old, new))
		continue;
	const struct item *most = member;
	for (; *new; new ++)
		if ((*new)->load.seconds.value > most->load.seconds.value)
			most = *new;
	return most->part;
}

static struct growth sum_kin(struct items old, struct items new, const struct item *member, kinship *are_kin)
{
	struct growth growth = {0};
	struct item **before = take_kin(old, member, are_kin, &growth.old),
		    **after = take_kin(new, member, are_kin, &growth.new);
	while (after[growth.others + 1])
		growth.others++;
	growth.part = most_grown(before, after, member);
	free(before);
	free(after);
	return growth;
}

static bool has_unsettled_kin(struct items items, const struct item *member, kinship *are_kin)
{
	for (const struct item *item = items.begin; item < items.end; item++)
		if (!item->is_settled && are_kin(member, item))
			return true;
	return false;
}

// With `needs_old`, only the new items that have kin among the old.
static void add_growths(struct growths *growths, struct items old, struct items new, kinship *are_kin,
			bool needs_old)
{
	for (const struct item *item = new.begin; item < new.end; item++)
		if (!item->is_settled && (!needs_old || has_unsettled_kin(old, item, are_kin)))
			growths->items[growths->count++] = sum_kin(old, new, item, are_kin);
}

// Such a part may be missing from the other run only because it fell just short of being kept.
static void settle_minor(struct items items, double total_seconds)
{
	for (struct item *item = items.begin; item < items.end; item++)
		item->is_settled |= item->load.seconds.value < 2 * LEAST_KEPT_SHARE * total_seconds;
}

static int largest_first(const void *left, const void *right)
{
	double a = growth_seconds(left), b = growth_seconds(right);
	return (a < b) - (a > b);
}

struct growths growths_find(const struct compared_runs *runs, enum part_kind kind)
{
	struct items old = items_of(runs, runs->old, kind), new = items_of(runs, runs->new, kind);
	struct growths growths = {xcalloc((size_t)(new.end - new.begin), sizeof(struct growth)), 0};
	settle_unchanged(old, new, share_function);
	settle_unchanged(old, new, is_anywhere);
	add_growths(&growths, old, new, share_function, true);
	settle_minor(old, fmax(load_of(runs, &runs->old->total).seconds.value,
			       load_of(runs, &runs->new->total).seconds.value));
	add_growths(&growths, old, new, share_file, true);
	add_growths(&growths, old, new, is_anywhere, true);
	add_growths(&growths, old, new, share_function, false);
	qsort(growths.items, growths.count, sizeof(struct growth), largest_first);
	items_release(old);
	items_release(new);
	return growths;
}
