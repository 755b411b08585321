#include "replay/pages.h"

#include <math.h>

#include "replay/address_map.h"

struct tlb_entry {
	bool is_known;
	uint32_t first_used_at, second_used_at; // by the misses of each level
};

struct sighting {
	uint32_t excerpts;
	const struct replayed_loop *counted_in;
};

struct tlb {
	const struct core *core;
	struct address_map entries;
	uint32_t first_misses, second_misses;
};

static uint64_t page_of(const struct excerpt *excerpt, const struct data_access *access)
{
	uint64_t start = access->address & ~(uint64_t)((access->in_huge_page ? HUGE_PAGE : SMALL_PAGE) - 1);
	return start / SMALL_PAGE + excerpt->process * ((1ul << ADDRESS_BITS) / SMALL_PAGE);
}

static enum page_state translate(struct tlb *tlb, uint64_t page)
{
	struct tlb_entry *entry = address_map_add(&tlb->entries, page);
	enum page_state state = PAGE_IN_FIRST_TLB;
	if (!entry->is_known)
		state = PAGE_NEW;
	else if (tlb->second_misses - entry->second_used_at >= tlb->core->second_tlb_pages)
		state = PAGE_IN_NO_TLB;
	else if (tlb->first_misses - entry->first_used_at >= tlb->core->first_tlb_pages)
		state = PAGE_IN_SECOND_TLB;
	tlb->first_misses += state != PAGE_IN_FIRST_TLB;
	tlb->second_misses += state == PAGE_NEW || state == PAGE_IN_NO_TLB;
	*entry = (struct tlb_entry){true, tlb->first_misses, tlb->second_misses};
	return state;
}

static void note_sighting(struct address_map *sightings, uint64_t page, struct replayed_loop *loop)
{
	struct sighting *sighting = address_map_add(sightings, page);
	sighting->excerpts++;
	loop->pages += sighting->counted_in != loop;
	sighting->counted_in = loop;
}

static void capture(struct excerpt *excerpt, uint32_t number, struct address_map *sightings,
		    const struct core *core)
{
	struct tlb tlb = {.core = core, .entries = {.record_bytes = sizeof(struct tlb_entry)}};
	struct data_access *access = excerpt->accesses;
	for (const struct step *step = excerpt->steps; step < excerpt->steps + excerpt->step_count; step++) {
		struct replayed_loop *loop = step->site->loop;
		loop->excerpt_count += loop->last_excerpt != number;
		loop->last_excerpt = number;
		for (int i = 0; i < step->access_count; i++, access++) {
			access->page_state = translate(&tlb, page_of(excerpt, access));
			if (access->page_state != PAGE_IN_FIRST_TLB) {
				step->site->pages_reused += access->page_state != PAGE_NEW;
				step->site->pages_at_risk +=
					fmax(tlb.second_misses - core->first_tlb_pages, 0);
			}
			if (access->page_state == PAGE_NEW)
				note_sighting(sightings, page_of(excerpt, access), loop);
		}
	}
	address_map_release(&tlb.entries);
}

static void recapture(const struct excerpt *excerpt, const struct address_map *sightings)
{
	const struct data_access *access = excerpt->accesses;
	for (const struct step *step = excerpt->steps; step < excerpt->steps + excerpt->step_count; step++) {
		for (int i = 0; i < step->access_count; i++, access++) {
			if (access->page_state != PAGE_NEW)
				continue;
			const struct sighting *sighting =
				address_map_find(sightings, page_of(excerpt, access));
			step->site->new_pages++;
			step->site->huge_pages += access->in_huge_page;
			step->site->pages_met_again += sighting->excerpts > 1;
		}
	}
}

double pages_of(const struct site *site)
{
	return site->pages_met_again ? site->loop->pages * site->new_pages / site->pages_met_again : NAN;
}

// With one excerpt there is no telling, and a miss must not be guessed.
static double chance_in_tlb(const struct site *site, double entries)
{
	if (site->loop->excerpt_count < 2)
		return 1;
	return site->pages_met_again ? fmin(entries / pages_of(site), 1) : 0;
}

// Pages that are more than the TLB holds are found there now and then if they come at random, but never if
// they come in turn. The two differ in whether an excerpt meets its own pages again: each page that it has
// met is at risk of that at each miss in the first level.
static double chance_in_second_tlb(const struct site *site, double entries)
{
	double chance = chance_in_tlb(site, entries);
	return chance < 1 ? fmin(chance, entries * (site->pages_reused + 1) / site->pages_at_risk) : chance;
}

void pages_follow(const struct excerpts *excerpts, const struct core *core)
{
	struct address_map sightings = {.record_bytes = sizeof(struct sighting)};
	for (size_t i = 0; i < excerpts->count; i++)
		if (excerpts->items[i]->knows_page_sizes)
			capture(excerpts->items[i], i + 1, &sightings, core);
	for (size_t i = 0; i < excerpts->count; i++)
		recapture(excerpts->items[i], &sightings);
	address_map_release(&sightings);
	for (size_t i = 0; i < excerpts->loop_count; i++) {
		for (size_t k = 0; k < excerpts->loops[i]->site_count; k++) {
			struct site *site = excerpts->loops[i]->sites[k];
			site->in_first_tlb = chance_in_tlb(site, core->first_tlb_pages);
			site->in_second_tlb = chance_in_second_tlb(site, core->second_tlb_pages);
		}
	}
}
