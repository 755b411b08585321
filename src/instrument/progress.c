#include "instrument/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "records/kinds.h"
#include "util/util.h"

// A block has a claim of its own if it did this share of anything in the step, which bounds their number.
static const double least_share = 0.002;

struct read_count {
	uint32_t counter;
	int64_t count;
};

struct read_lines {
	uint64_t lines[DIRECTION_COUNT];
};

// What a block has done since the last reading, by one of its counters or miss records.
struct gain {
	uint32_t block;
	double amounts[COUNTED_CLAIMS];
};

struct gains {
	struct gain *items;
	size_t count;
};

static double *add_gain(struct gains *gains, uint32_t block)
{
	gains->items = xgrow(gains->items, gains->count, sizeof(*gains->items));
	gains->items[gains->count] = (struct gain){.block = block};
	return gains->items[gains->count++].amounts;
}

static void add_runs(struct gains *gains, const struct snapshot *snapshot, uint32_t id, int64_t runs)
{
	const struct block_record *block = &snapshot->blocks[id];
	double *amounts = add_gain(gains, id);
	amounts[CLAIMED_INSTRUCTIONS] = (double)runs * block->instructions;
	amounts[CLAIMED_FLOPS] = (double)runs * block_work_flops(&block->work);
}

// Most of a large program's code does not run in any one step, so only the blocks that did are looked at.
static void find_new_runs(struct gains *gains, struct progress *progress, const struct snapshot *snapshot)
{
	struct read_count *now = NULL;
	size_t now_count = 0, next = 0;
	int64_t from_later = 0;
	for (uint32_t i = snapshot->counter_count; i-- > 0;) {
		struct counter_record counter = snapshot->counters[i];
		int64_t runs = snapshot->counts[i] + from_later;
		if (next < progress->count_count && progress->counts[next].counter == i)
			runs -= progress->counts[next++].count;
		from_later = counter.includes_previous ? runs : 0;
		if (runs && counter.block < snapshot->block_count && !counter.is_overhead)
			add_runs(gains, snapshot, counter.block, runs);
		if (!snapshot->counts[i])
			continue;
		now = xgrow(now, now_count, sizeof(*now));
		now[now_count++] = (struct read_count){i, snapshot->counts[i]};
	}
	free(progress->counts);
	progress->counts = now;
	progress->count_count = now_count;
}

static void find_new_misses(struct gains *gains, struct progress *progress, const struct snapshot *snapshot)
{
	struct read_lines *now = xcalloc(snapshot->miss_record_count, sizeof(*now));
	for (size_t i = 0; i < snapshot->miss_record_count; i++) {
		const struct miss_record *record = &snapshot->miss_records[i];
		struct read_lines before =
			i < progress->lines_count ? progress->lines[i] : (struct read_lines){0};
		memcpy(now[i].lines, record->misses.lines[LEVEL_DRAM], sizeof(now[i].lines));
		if (memcmp(&now[i], &before, sizeof(before)) == 0)
			continue;
		double *amounts = add_gain(gains, record->key.item < snapshot->block_count ? record->key.item
											   : NO_BLOCK);
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			amounts[CLAIMED_LINES_READ + direction] =
				(double)(now[i].lines[direction] - before.lines[direction]);
	}
	free(progress->lines);
	progress->lines = now;
	progress->lines_count = snapshot->miss_record_count;
}

static void claim_gains(struct claims *claims, const struct gain *gains, size_t count,
			const struct step_clock *clock)
{
	double sums[COUNTED_CLAIMS] = {0};
	for (size_t i = 0; i < count; i++)
		for (enum claimed kind = 0; kind < COUNTED_CLAIMS; kind++)
			sums[kind] += fabs(gains[i].amounts[kind]);
	struct claim rest = {.time = clock->starts[clock->open], .function = NO_BLOCK};
	for (const struct gain *gain = gains; gain < gains + count; gain++) {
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
	struct gains gains = {0};
	find_new_runs(&gains, progress, snapshot);
	find_new_misses(&gains, progress, snapshot);
	claim_gains(&progress->claims, gains.items, gains.count, clock);
	free(gains.items);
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
	free(progress->counts);
	free(progress->lines);
	*progress = (struct progress){0};
}
