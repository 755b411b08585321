#include "instrument/excerpt_choice.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

// A shorter excerpt does not fill the window.
enum { LEAST_STEPS = 64 };
// A replay takes about a millisecond. A loop that takes all of a run of up to a second gets FOR_ONE_LOOP of
// them, and all loops together get FOR_ALL_LOOPS. Both grow with the root of the time.
enum { FOR_ONE_LOOP = 14, FOR_ALL_LOOPS = 48 };

struct excerpt_choice excerpts_choose_all(const struct excerpt_store *store)
{
	struct excerpt_choice choice = {.items = xcalloc(store->count, sizeof(*choice.items))};
	for (const struct stored_excerpt *stored = store->items; stored < store->items + store->count;
	     stored++)
		if (stored->place_count && stored->header.instructions >= LEAST_STEPS)
			choice.items[choice.count++] =
				(struct chosen_excerpt){stored, 1e-9 * (double)stored->header.weight_ns};
	return choice;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

// By the loops in which they begin.
static int compare_loops(const struct chosen_excerpt *left, const struct chosen_excerpt *right)
{
	const struct code_place *a = &left->stored->places[0].place, *b = &right->stored->places[0].place;
	return compare_numbers(a->function, b->function) ?: compare_numbers(a->loop, b->loop);
}

static int by_loop_and_time(const void *left, const void *right)
{
	const struct chosen_excerpt *a = left, *b = right;
	return compare_loops(a, b)
		       ?: compare_numbers(a->stored->header.started_ns, b->stored->header.started_ns);
}

static double weight_of(const struct chosen_excerpt items[], size_t count)
{
	double weight = 0;
	for (size_t i = 0; i < count; i++)
		weight += items[i].weight;
	return weight;
}

// Cuts the excerpts into `parts` of equal weight, and keeps the one in the middle of each, with that weight.
// One that is in the middle of several gets all of theirs. Returns how many it has put at `kept`, which may
// be at or before `items`.
static size_t thin_out(struct chosen_excerpt kept[], const struct chosen_excerpt items[], size_t count,
		       double parts)
{
	double part = weight_of(items, count) / parts, passed = 0;
	size_t kept_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct chosen_excerpt item = items[i];
		double middles = round((passed + item.weight) / part) - round(passed / part);
		passed += item.weight;
		if (parts >= (double)count)
			kept[kept_count++] = item;
		else if (middles > 0)
			kept[kept_count++] = (struct chosen_excerpt){item.stored, middles * part};
	}
	return kept_count;
}

static void thin_out_loops(struct excerpt_choice *choice, double effort)
{
	double all = weight_of(choice->items, choice->count);
	size_t kept = 0;
	for (size_t first = 0, end; first < choice->count; first = end) {
		const struct chosen_excerpt *items = choice->items + first;
		for (end = first + 1; end < choice->count && compare_loops(items, &choice->items[end]) == 0;)
			end++;
		double share = weight_of(items, end - first) / all;
		kept += thin_out(choice->items + kept, items, end - first,
				 ceil(FOR_ONE_LOOP * effort * sqrt(share)));
	}
	choice->count = kept;
}

struct excerpt_choice excerpts_choose_for_causes(const struct excerpt_store *store, double run_seconds)
{
	struct excerpt_choice choice = excerpts_choose_all(store);
	double effort = sqrt(fmax(run_seconds, 1));
	qsort(choice.items, choice.count, sizeof(*choice.items), by_loop_and_time);
	thin_out_loops(&choice, effort);
	choice.count = thin_out(choice.items, choice.items, choice.count, ceil(FOR_ALL_LOOPS * effort));
	return choice;
}
