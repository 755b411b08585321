// The few main phases of a timeline, which differ in their bound or in their function.
#pragma once

#include "model/timeline.h"

enum { MOST_STAGES = 4 };

struct stage {
	double from, to;
	enum bound bound;     // of most of its time
	bool is_idle;         // instead, it mostly waited
	const char *function; // if one led most of its time; it belongs to the timeline
};

struct stages {
	struct stage items[MOST_STAGES];
	size_t count;
};

struct stages stages_of(const struct parts *timeline);
