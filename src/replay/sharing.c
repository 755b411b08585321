#include "replay/sharing.h"

#include <math.h>
#include <stdlib.h>

#include "replay/address_map.h"
#include "replay/caches.h"
#include "util/util.h"

enum { NEIGHBOURS = 8, FEWEST_NEIGHBOURS = 3 };

struct line_uses {
	double accesses, stores;
	uint64_t accessed_bytes, stored_bytes;
	double debt; // the part of a contended access that is left over
};

static void summarise(const struct excerpt *excerpt, struct address_map *lines)
{
	if (lines->record_bytes)
		return;
	lines->record_bytes = sizeof(struct line_uses);
	for (size_t i = 0; i < excerpt->access_count; i++) {
		const struct data_access *access = &excerpt->accesses[i];
		struct line_uses *uses = address_map_add(lines, access->address / CACHE_LINE);
		uint64_t bytes = bytes_in_line(access->address, access->bytes);
		uses->accesses++;
		uses->accessed_bytes |= bytes;
		uses->stores += access->stores;
		uses->stored_bytes |= access->stores ? bytes : 0;
	}
}

struct neighbours {
	size_t indices[NEIGHBOURS], count;
	bool has_earlier, has_later;
	const struct replayed_loop *loop; // in which they begin, or NULL for any
};

static const struct replayed_loop *first_loop(const struct excerpt *excerpt)
{
	return excerpt->step_count ? excerpt->steps[0].site->loop : NULL;
}

static void consider(struct neighbours *neighbours, const struct excerpts *excerpts, size_t own, size_t other)
{
	if (other >= excerpts->count || neighbours->count == NEIGHBOURS ||
	    excerpts->items[other]->process != excerpts->items[own]->process ||
	    excerpts->items[other]->thread == excerpts->items[own]->thread)
		return;
	if (neighbours->loop && first_loop(excerpts->items[other]) != neighbours->loop)
		return;
	neighbours->indices[neighbours->count++] = other;
	*(other < own ? &neighbours->has_earlier : &neighbours->has_later) = true;
}

static struct neighbours neighbours_of(const struct excerpts *excerpts, size_t own,
				       const struct replayed_loop *loop)
{
	struct neighbours neighbours = {.loop = loop};
	for (size_t distance = 1; distance < excerpts->count && neighbours.count < NEIGHBOURS; distance++) {
		consider(&neighbours, excerpts, own, own - distance);
		consider(&neighbours, excerpts, own, own + distance);
	}
	return neighbours;
}

// What one other thread does to take the line from this access, in the time of an excerpt. A load loses it
// only to stores. Returns them as `accesses`. A line that only some of the neighbours use has changed
// hands between them, and is not fought over.
static struct line_uses rivals_of(const struct data_access *access, const struct neighbours *neighbours,
				  const struct address_map summaries[])
{
	struct line_uses rivals = {0};
	for (size_t i = 0; i < neighbours->count; i++) {
		const struct line_uses *uses =
			address_map_find(&summaries[neighbours->indices[i]], access->address / CACHE_LINE);
		if (!uses || !(access->stores || uses->stores))
			return (struct line_uses){0};
		rivals.accesses +=
			(access->stores ? uses->accesses : uses->stores) / (double)neighbours->count;
		rivals.accessed_bytes |= access->stores ? uses->accessed_bytes : uses->stored_bytes;
	}
	return rivals;
}

// Were the threads' accesses shuffled together, this is how often a rival's would come just before one's own.
static void judge(struct data_access *access, struct site *site, struct line_uses *own,
		  struct line_uses rivals, double rival_threads)
{
	double others = rivals.accesses * rival_threads;
	own->debt += others / (own->accesses + others);
	if (own->debt < 1)
		return;
	own->debt--;
	access->is_contended = true;
	site->contended++;
	site->falsely_contended += !(rivals.accessed_bytes & bytes_in_line(access->address, access->bytes));
}

// Whether threads really run at once depends on the runner, so for gates it is enough that they take turns.
static double rival_threads(const struct excerpts *excerpts, const struct replayed_loop *loop,
			    const struct neighbours *neighbours)
{
	return excerpts->is_steady ? neighbours->has_earlier && neighbours->has_later : loop->threads - 1;
}

static void mark(const struct excerpts *excerpts, size_t index, struct address_map summaries[])
{
	const struct excerpt *excerpt = excerpts->items[index];
	struct neighbours neighbours = neighbours_of(excerpts, index, first_loop(excerpt));
	if (neighbours.count < FEWEST_NEIGHBOURS)
		neighbours = neighbours_of(excerpts, index, NULL);
	if (neighbours.count < FEWEST_NEIGHBOURS)
		return;
	summarise(excerpt, &summaries[index]);
	for (size_t i = 0; i < neighbours.count; i++)
		summarise(excerpts->items[neighbours.indices[i]], &summaries[neighbours.indices[i]]);
	struct data_access *access = excerpt->accesses;
	for (const struct step *step = excerpt->steps; step < excerpt->steps + excerpt->step_count; step++)
		for (int i = 0; i < step->access_count; i++, access++)
			judge(access, step->site,
			      address_map_find(&summaries[index], access->address / CACHE_LINE),
			      rivals_of(access, &neighbours, summaries),
			      rival_threads(excerpts, step->site->loop, &neighbours));
}

void sharing_find(const struct excerpts *excerpts)
{
	struct address_map *summaries = xcalloc(excerpts->count, sizeof(*summaries));
	for (size_t i = 0; i < excerpts->count; i++)
		mark(excerpts, i, summaries);
	for (size_t i = 0; i < excerpts->count; i++)
		address_map_release(&summaries[i]);
	free(summaries);
}
