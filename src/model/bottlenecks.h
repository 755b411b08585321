// A bottleneck is one cause at one place in the code. The report chooses its advice from these.
#pragma once

#include "model/authorship.h"
#include "model/result.h"

struct bottleneck {
	const struct part *function; // NULL for a line, and where only the whole is known
	const struct part *loop;     // NULL for a function's code outside its listed loops
	const struct part *line;     // the user's, where it stands for the libraries beneath it
	const struct point *point;   // of the loop, the function, the line or the whole
	double code_seconds;         // the time that this code takes

	enum authorship authorship;
	enum cause cause;
	const struct evidence *evidence; // may be NULL
	double seconds_saved;
	bool is_from_roofs; // there is no model of this code, and its counts alone show the cause
};

struct bottlenecks {
	struct bottleneck *items;
	size_t count;
};

// Whether the model gives the point so much more time than it took that no saving there can be believed.
bool model_overshoots(const struct point *point);

// Takes a result from result_focus(), and lists what holds its headline back, the largest saving first.
// Waiting is left out, since it has no place in the code. The caller frees `items`.
struct bottlenecks bottlenecks_of(const struct result *result);
