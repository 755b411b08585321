// What could make one point faster, and by how much.
#pragma once

#include "model/point.h"

// From this fraction on, a point is at its roof for practical purposes.
#define AT_THE_ROOF 0.7

enum remedy {
	REMEDY_VECTORISE,
	REMEDY_STORE_FILLS,
	REMEDY_FEWER_BYTES,
	REMEDY_FEWER_FLOPS,
	REMEDY_STALLED_MEMORY,
	REMEDY_STALLED_ARITHMETIC,
	REMEDY_LATENCY,
	REMEDY_OTHER_WORK,
	REMEDY_COUNT
};

enum { MOST_WORDINGS = RESOURCE_COUNT };

// The share of the point's time that the remedy could save at most; 0 if it does not apply, or if the point
// is well above its roof, which leaves nothing sound to go by. `outside` is the share that may be the
// kernel's or idle, which is not the code's to win.
double remedy_saving(enum remedy remedy, const struct point *point, const struct roofs *roofs,
		     double outside);
// Points that get the same number, below MOST_WORDINGS, can share one description.
int remedy_wording(enum remedy remedy, const struct point *point);
// Appends a few sentences.
void remedy_describe(char **text, enum remedy remedy, const struct point *point, const struct roofs *roofs,
		     double outside);
