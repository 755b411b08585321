// Decides how each block's figures divide among call paths. A block has a split of its own where its samples
// stand for most of what it did. Otherwise it goes by those of its function, and last by the function's time.
#pragma once

#include "instrument/path_numbers.h"
#include "instrument/samples.h"

// The misses that LEVEL_L2 and the levels below it served have the numbers of those levels.
enum measure { MEASURE_WORK = LEVEL_L1, MEASURE_TIME = LEVEL_COUNT, MEASURE_COUNT };

// What is known of a block or a function, for one path or for all.
struct amounts {
	uint32_t path;
	double of[MEASURE_COUNT];
	double near_work; // the part of the work in which the misses of L1 and L2 were sampled
};

struct pool {
	struct amounts *paths;
	size_t count;
	struct amounts sampled, counted; // in all
	double work_variance;
};

struct splits {
	const struct code_place *places;
	size_t block_count;
	struct pool **pools; // by block, and then by function; NULL without samples
	size_t pool_count;
};

// Stands for a pool and a measure. This one leaves everything with NO_PATH.
enum { NO_SPLIT = 0 };

struct splits splits_find(const struct snapshot *snapshot, const struct code_place places[],
			  const struct samples *samples, const struct path_numbers *numbers);
uint32_t splits_choose(const struct splits *splits, uint32_t block, enum measure measure);
void splits_release(struct splits *splits);

struct path_share {
	uint32_t path;
	double share;
};

// Lists the paths of a split, whose shares add up to 1, for the caller to free. If there are more than
// `most`, it lists a fair sample of them.
size_t split_shares(const struct splits *splits, uint32_t split, size_t most, struct path_share **shares);
// The relative error of its samples of work: one over the root of their number, if they weigh the same.
double split_doubt(const struct splits *splits, uint32_t split);
