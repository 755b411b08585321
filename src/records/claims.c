#include "records/claims.h"

#include <stdlib.h>

#include "util/util.h"

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	if (a->function != b->function)
		return a->function < b->function ? -1 : 1;
	if (a->loop != b->loop)
		return a->loop < b->loop ? -1 : 1;
	return (a->time > b->time) - (a->time < b->time);
}

void claims_combine(struct claims *claims, const struct step_clock *clock)
{
	if (claims->count == 0)
		return;
	for (size_t i = 0; i < claims->count; i++)
		claims->items[i].time = clock->starts[step_at(clock, claims->items[i].time)];
	qsort(claims->items, claims->count, sizeof(*claims->items), compare_claims);
	struct claim *last = claims->items;
	for (const struct claim *claim = last + 1; claim < claims->items + claims->count; claim++) {
		if (compare_claims(last, claim) != 0) {
			*++last = *claim;
			continue;
		}
		for (enum claimed kind = 0; kind < CLAIMED_COUNT; kind++)
			last->amounts[kind] += claim->amounts[kind];
	}
	claims->count = last + 1 - claims->items;
}

void claims_add(struct claims *claims, const struct step_clock *clock, struct claim claim)
{
	enum { LEAST_ROOM = 64 };
	if (claims->count == claims->capacity) {
		claims_combine(claims, clock);
		claims->capacity = 2 * claims->count + LEAST_ROOM;
		claims->items = xreallocarray(claims->items, claims->capacity, sizeof(claim));
	}
	claims->items[claims->count++] = claim;
}
