#include "pmu/plan.h"

#include <limits.h>

#include "util/util.h"

enum plan_slot {
	SLOT_FLOPS,
	SLOT_FP32,
	SLOT_DRAM,
	SLOT_L2_READ,
	SLOT_L3_READ,
	SLOT_L3_WRITE,
	SLOT_L2_WRITE,
	SLOT_COUNT
};

enum { DOES_NOT_FIT = INT_MAX };

struct choice {
	const struct counters *sets[SLOT_COUNT];
	int counters, most_groups;
};

// Returns the number of groups, and appends them to `packed` unless that is NULL.
static int pack(const struct choice *choice, struct counters *packed)
{
	int groups = 0, room = 0;
	for (enum plan_slot slot = 0; slot < SLOT_COUNT; slot++) {
		for (size_t i = 0; choice->sets[slot] && i < choice->sets[slot]->count; i++) {
			struct counter counter = choice->sets[slot]->items[i];
			if (counter.event->counters > choice->counters)
				return DOES_NOT_FIT;
			counter.joins_group = counter.event->counters <= room;
			if (!counter.joins_group) {
				groups++;
				room = choice->counters;
			}
			room -= counter.event->counters;
			if (packed)
				counters_append(packed, &counter);
		}
	}
	return groups;
}

static void take_if_it_fits(struct choice *choice, enum plan_slot slot, const struct counters *set)
{
	struct choice richer = *choice;
	richer.sets[slot] = set;
	if (set && pack(&richer, NULL) <= choice->most_groups)
		*choice = richer;
}

static void take_extras(struct choice *choice, const struct plan_request *request)
{
	take_if_it_fits(choice, SLOT_L2_READ, request->caches[QUANTITY_L2_READ]);
	take_if_it_fits(choice, SLOT_L3_READ, request->caches[QUANTITY_L3_READ]);
	take_if_it_fits(choice, SLOT_FLOPS, request->flops_by_precision);
	if (choice->sets[SLOT_L3_READ])
		take_if_it_fits(choice, SLOT_L3_WRITE, request->caches[QUANTITY_L3_WRITE]);
	if (choice->sets[SLOT_L2_READ])
		take_if_it_fits(choice, SLOT_L2_WRITE, request->caches[QUANTITY_L2_WRITE]);
}

bool plan_make(const struct plan_request *request, struct counter_plan *plan)
{
	struct choice choice = {.counters = request->counters,
				.most_groups = request->can_multiplex ? DOES_NOT_FIT - 1 : 1};
	take_if_it_fits(&choice, SLOT_FLOPS, request->flops);
	if (request->prefer_precision || !choice.sets[SLOT_FLOPS])
		take_if_it_fits(&choice, SLOT_FLOPS, request->flops_by_precision);
	if (!choice.sets[SLOT_FLOPS])
		return false;
	take_if_it_fits(&choice, SLOT_DRAM, request->dram);

	choice.most_groups = pack(&choice, NULL);
	struct choice essentials = choice;
	take_extras(&choice, request);
	// It is compared with the flop counts, so it must not take turns with them.
	if (choice.sets[SLOT_FLOPS] != request->flops_by_precision && choice.most_groups == 1) {
		choice = essentials;
		take_if_it_fits(&choice, SLOT_FP32, request->fp32_instructions);
		take_extras(&choice, request);
	}

	*plan = (struct counter_plan){.available = request->counters,
				      .has_dram = choice.sets[SLOT_DRAM],
				      .has_precision =
					      choice.sets[SLOT_FLOPS] == request->flops_by_precision};
	plan->group_count = pack(&choice, &plan->counters);
	return true;
}

struct sampling_room plan_room_for_samples(const struct counter_plan *plan)
{
	const struct counter *items = plan->counters.items;
	size_t size = plan->counters.count;
	int room = plan->available, widest = 1;
	for (size_t i = 0; i < size; i++) {
		room -= items[i].event->counters;
		if (items[i].event->counters > widest)
			widest = items[i].event->counters;
	}
	while (room < widest && size > 0 && items[size - 1].set->role == ROLE_CACHE)
		for (const struct event_set *set = items[size - 1].set;
		     size > 0 && items[size - 1].set == set;)
			room += items[--size].event->counters;
	return (struct sampling_room){size, room > 0 ? room / widest : 0};
}
