// What a table needs where all of its figures are samples of counted totals.
#pragma once

#include "model/counts.h"

enum sampled { SAMPLED_SECONDS, SAMPLED_FLOPS, SAMPLED_DRAM_BYTES, SAMPLED_COUNT };

// Of a row or a group: the sums of the squares of what each sample stands for. The seconds are thread-time.
struct sample_sums {
	double squares[SAMPLED_COUNT];
};

// Of all the samples of one quantity. An `amount` of 0 means that they do not tell how it is shared.
struct sampled_quantity {
	double amount, squares;
	double unplaced_share; // that no sample stands for, and may be anywhere
	double cut_amount;     // of samples whose stacks lack their outer calls
};

struct sampled_run {
	const struct counts *total;
	struct sampled_quantity of[SAMPLED_COUNT];
};
