// The few main phases of a timeline, which differ in their bound or in their function.
#pragma once

#include "model/timeline.h"

enum { MOST_PHASES = 4 };

struct phase {
	double from, to;
	enum bound bound;     // of most of its time
	bool is_idle;         // instead, it mostly waited
	const char *function; // if one led most of its time; it belongs to the timeline
};

struct phases {
	struct phase items[MOST_PHASES];
	size_t count;
};

struct phases phases_of(const struct parts *timeline);
