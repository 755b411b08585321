#include "instrument/progress.h"

#include <math.h>
#include <stdlib.h>

#include "records/kinds.h"
#include "util/util.h"

// A block has a claim of its own if it did this share of anything in the step, which bounds their number.
static const double least_share = 0.002;

struct block_progress {
	uint32_t block;
	double amounts[COUNTED_CLAIMS];
};

static struct block_progress *entry_for(struct block_progress **list, size_t *count, uint32_t *places,
					uint32_t block)
{
	if (!*list || !places[block]) {
		*list = xgrow(*list, *count, sizeof(**list));
		(*list)[*count] = (struct block_progress){.block = block};
		places[block] = ++*count;
	}
	return &(*list)[places[block] - 1];
}

// `places` gets each block's place in the list, counted from 1.
static struct block_progress *totals_of(const struct snapshot *snapshot, uint32_t *places, size_t *count)
{
	struct block_progress *list = NULL;
	for (uint32_t block = 0; block < snapshot->block_count; block++) {
		double runs = (double)snapshot->runs[block];
		if (runs == 0)
			continue;
		double *amounts = entry_for(&list, count, places, block)->amounts;
		amounts[CLAIMED_INSTRUCTIONS] = runs * snapshot->blocks[block].instructions;
		amounts[CLAIMED_FLOPS] = runs * block_work_flops(&snapshot->blocks[block].work);
	}
	for (size_t i = 0; i < snapshot->miss_record_count; i++) {
		const struct miss_record *record = &snapshot->miss_records[i];
		uint32_t block = record->key.item < snapshot->block_count ? record->key.item : NO_BLOCK;
		double *amounts = entry_for(&list, count, places, block)->amounts;
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			amounts[CLAIMED_LINES_READ + direction] +=
				(double)record->misses.lines[LEVEL_DRAM][direction];
	}
	return list;
}

static void claim_gains(struct claims *claims, const struct block_progress *gains, size_t count,
			const struct step_clock *clock)
{
	double sums[COUNTED_CLAIMS] = {0};
	for (size_t i = 0; i < count; i++)
		for (enum claimed kind = 0; kind < COUNTED_CLAIMS; kind++)
			sums[kind] += fabs(gains[i].amounts[kind]);
	struct claim rest = {.time = clock->starts[clock->open], .function = NO_BLOCK};
	for (const struct block_progress *gain = gains; gain < gains + count; gain++) {
		bool is_large = false;
		for (enum claimed kind = 0; kind < COUNTED_CLAIMS; kind++)
			is_large |= fabs(gain->amounts[kind]) > least_share * sums[kind];
		struct claim own = {.time = rest.time, .function = gain->block};
		for (enum claimed kind = 0; kind < COUNTED_CLAIMS; kind++)
			(is_large ? &own : &rest)->amounts[kind] += gain->amounts[kind];
		if (is_large)
			claims_add(claims, clock, own);
	}
	claims_add(claims, clock, rest);
}

void progress_read(struct progress *progress, const struct snapshot *snapshot, const struct step_clock *clock)
{
	size_t count = 0;
	uint32_t *places = xcalloc(snapshot->block_count, sizeof(*places));
	struct block_progress *totals = totals_of(snapshot, places, &count),
			      *gains = xcalloc(count, sizeof(*gains));
	for (size_t i = 0; i < count; i++)
		gains[i] = totals[i];
	for (size_t i = 0; i < progress->block_count; i++) {
		const struct block_progress *before = &progress->blocks[i];
		uint32_t place = before->block < snapshot->block_count ? places[before->block] : 0;
		for (enum claimed kind = 0; place && kind < COUNTED_CLAIMS; kind++)
			gains[place - 1].amounts[kind] -= before->amounts[kind];
	}
	claim_gains(&progress->claims, gains, count, clock);
	free(gains);
	free(places);
	free(progress->blocks);
	progress->blocks = totals;
	progress->block_count = count;
}

void progress_hand_in(const struct progress *progress, const struct code_place places[], size_t block_count,
		      const struct step_clock *clock, struct claims *claims)
{
	for (size_t i = 0; i < progress->claims.count; i++) {
		struct claim claim = progress->claims.items[i];
		struct code_place place = places[claim.function < block_count ? claim.function : NO_BLOCK];
		claim.function = place.function;
		claim.loop = place.loop;
		claims_add(claims, clock, claim);
	}
}

void progress_release(struct progress *progress)
{
	free(progress->claims.items);
	free(progress->blocks);
	*progress = (struct progress){0};
}
