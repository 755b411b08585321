// Replaces an estimate in some counts with a better one, and keeps what depends on it in proportion. Flops
// and core bytes are exact, so nothing here changes them.
#pragma once

#include "model/parts.h"

enum rescaled {
	RESCALE_TIME, // `seconds`, and with it `working_seconds`
	RESCALE_DRAM, // `dram_bytes`, and with it the reads, the writes and the non-temporal bytes
};

// The factor that takes `old` to `new`, or 1 if there is none.
double rescale_factor(double old, double new);
// The part over the whole, but at most 1; or 0 of nothing.
double capped_share(double part, double whole);

struct estimate counts_estimate(const struct counts *counts, enum rescaled what);
void counts_rescale(struct counts *counts, enum rescaled what, struct estimate better);
// The part's loops keep their shares of it.
void part_rescale(struct part *part, enum rescaled what, struct estimate better);

// Corrects the estimate of a `part` when its `whole` turns out to be `better`. Each part takes a share of the
// correction in proportion to the width of its range on that side, so uncertain parts move and well-known
// ones stay. If a whole of 10 (9 to 14) becomes 12, a part of 3 (3 to 6) gets 3/4 of the 2, and becomes 4.5.
// Where the whole has no range on that side, the share is by value. No part falls below zero.
struct estimate estimate_corrected(struct estimate part, struct estimate whole, double better);

// Corrects the parts' times in that way until they add up to `seconds`. A part that has no time gets none.
void parts_fit_time(struct parts *parts, double seconds);
