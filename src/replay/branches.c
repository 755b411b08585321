#include "replay/branches.h"

#include <stdlib.h>
#include <string.h>

#include "replay/address_map.h"
#include "util/util.h"

// Each table knows a branch by its address and by that many of the latest taken branches.
static const int history_lengths[] = {0, 2, 4, 8, 16, 32, 64, 128, 192};

enum { TABLES = ARRAY_LENGTH(history_lengths), ENTRIES = 1 << 13, HISTORY = 256, MOST_CONFIDENCE = 3 };
static const uint64_t hash_factor = 0x2545f4914f6cdd1dul;

struct prediction {
	uint16_t tag, confidence;
	uint32_t target;
};

struct predictor {
	struct prediction tables[TABLES][ENTRIES];
	// Polynomial hashes of all taken branches up to each of the latest. That of the last n is the
	// difference of two.
	uint64_t hashes[HISTORY], powers[TABLES];
	unsigned taken;
};

static void reset(struct predictor *predictor)
{
	memset(predictor, 0, sizeof(*predictor));
	for (int table = 0; table < TABLES; table++) {
		predictor->powers[table] = 1;
		for (int i = 0; i < history_lengths[table]; i++)
			predictor->powers[table] *= hash_factor;
	}
}

static uint32_t name_of(const struct site *site)
{
	return scatter(site->address + ((uint64_t)site->loop->key.function << 32), 1ul << 32);
}

struct lookup {
	struct prediction *entries[TABLES];
	uint16_t tags[TABLES];
	int longest,
		trusted; // the tables of the longest match, and of the longest that has been right; or -1
};

static struct lookup look_up(struct predictor *predictor, uint32_t branch)
{
	struct lookup lookup = {.longest = -1, .trusted = -1};
	uint64_t all = predictor->hashes[predictor->taken % HISTORY];
	for (int table = 0; table < TABLES; table++) {
		uint64_t older = predictor->hashes[(predictor->taken - history_lengths[table]) % HISTORY];
		size_t hash = scatter(all - older * predictor->powers[table] + branch, 1ul << 32);
		lookup.entries[table] = &predictor->tables[table][hash % ENTRIES];
		lookup.tags[table] = hash >> 16 | 1;
		if (lookup.entries[table]->tag != lookup.tags[table])
			continue;
		lookup.longest = table;
		if (table == 0 || lookup.entries[table]->confidence)
			lookup.trusted = table;
	}
	return lookup;
}

static void train(struct prediction *entry, uint32_t target)
{
	if (entry->target == target)
		entry->confidence += entry->confidence < MOST_CONFIDENCE;
	else if (entry->confidence)
		entry->confidence--;
	else
		entry->target = target;
}

// A branch that was never seen is taken to be known from the rest of the run.
static bool predicts(struct predictor *predictor, uint32_t branch, uint32_t target)
{
	struct lookup lookup = look_up(predictor, branch);
	bool is_right = lookup.trusted < 0 || lookup.entries[lookup.trusted]->target == target;
	for (int table = 0; table < TABLES; table++) {
		struct prediction *entry = lookup.entries[table];
		if (entry->tag == lookup.tags[table])
			train(entry, target);
		else if (table == 0 || (!is_right && table > lookup.trusted))
			*entry = (struct prediction){lookup.tags[table], 0, target};
	}
	return is_right;
}

static void follow(struct predictor *predictor, struct excerpt *excerpt)
{
	for (struct step *step = excerpt->steps; step + 1 < excerpt->steps + excerpt->step_count; step++) {
		enum op_flow flow = step->site->op->flow;
		if (flow == GOES_ON)
			continue;
		uint32_t branch = name_of(step->site), target = name_of(step[1].site);
		if (flow != GOES_TO_TARGET)
			step->is_mispredicted = !predicts(predictor, branch, target);
		if (!step->is_taken)
			continue;
		uint64_t all = predictor->hashes[predictor->taken++ % HISTORY];
		predictor->hashes[predictor->taken % HISTORY] =
			all * hash_factor + branch + 2 * (uint64_t)target;
	}
}

// The verdicts of the training are replaced.
void branches_predict(const struct excerpts *excerpts)
{
	struct predictor *predictors = xcalloc(2, sizeof(*predictors));
	for (size_t half = 0; half < 2; half++) {
		reset(&predictors[half]);
		for (size_t i = !half; i < excerpts->count; i += 2)
			follow(&predictors[half], excerpts->items[i]);
	}
	for (size_t i = 0; i < excerpts->count; i++)
		follow(&predictors[i % 2], excerpts->items[i]);
	free(predictors);
}
