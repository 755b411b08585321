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

struct estimate counts_estimate(const struct counts *counts, enum rescaled what);
void counts_rescale(struct counts *counts, enum rescaled what, struct estimate better);
// The part's loops keep their shares of it.
void part_rescale(struct part *part, enum rescaled what, struct estimate better);

// What `part` of a `whole` becomes when the whole turns out to be `better`. Its share of the correction is
// its share of the whole's range on that side, so the doubtful parts move and the well-known ones stay. Where
// there is no range on that side, it is its share of the value. It stops at zero.
struct estimate estimate_corrected(struct estimate part, struct estimate whole, double better);

// Corrects the parts' times in that way until they add up to `seconds`. A part that has no time gets none.
void parts_fit_time(struct parts *parts, double seconds);
