// A program's hot spots, and how its time divides among their bounds.
#pragma once

#include "model/result.h"

// A function, or a loop that is long enough to be judged apart from it.
struct hot_spot {
	const struct part *function, *loop; // `loop` may be NULL
	const struct point *point;
	double seconds; // of a function, without its loops that are spots of their own
};

// Whether a loop is judged apart from its function. It needs a twentieth of `seconds`.
bool loop_stands_apart(const struct part *function, const struct part *loop, double seconds);

// The spots of these functions, a list that ends with NULL. Returns them longest first, ending with an entry
// of all zeros, for the caller to free.
struct hot_spot *hot_spots_of(const struct part *const functions[], double seconds);

// The first point that passes the test, of the total and then, unless a headline stands in for it, of the
// functions, loops and regions with a twentieth of its time. A region stands in the place of a function.
// `point` is NULL if there is none.
struct hot_spot find_main_spot(const struct result *result, bool (*test)(const struct point *));

struct time_by_bound {
	double share[BOUND_COUNT]; // of the run's time; the rest is idle or could not be judged
	bool differ;               // two bounds have a fair share each, so no one verdict fits
};

struct time_by_bound time_by_bound_of(const struct result *result);
