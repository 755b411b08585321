// Which stretch of a run is measured, and who is told of its figures while it lasts.
#pragma once

#include "model/counts.h"

// All zeros is the whole run, with nothing saved on the way.
struct stretch {
	double delay, duration; // in seconds; 0 for none
	// Called every few minutes with the figures so far, in a copy of rlprof that ends afterwards.
	void (*save)(void *context, const struct measurement *so_far);
	void *context;
};

static inline bool stretch_is_whole(const struct stretch *stretch)
{
	return !stretch->delay && !stretch->duration;
}
