// What the user can do about one bottleneck.
#pragma once

#include "model/bottlenecks.h"

// `action` is the subject of "would save": "Four sums", "Padding each row by a cache line".
struct remedy {
	char action[160]; // empty if there is none
	double seconds;
	bool is_ceiling; // a real change may get only part of the saving
};

// The first is the most specific. A second, if there is one, could save more.
struct remedies {
	struct remedy first, second;
};

struct remedies remedies_for(const struct bottleneck *bottleneck, const struct roofs *roofs);
