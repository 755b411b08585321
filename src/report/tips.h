// The tips that advice chooses from.
#pragma once

#include "report/remedies.h"

// A tip must save this share of the time.
#define LEAST_TIP_SHARE 0.05

struct tip {
	char *text;
	double seconds; // that its cause takes, which gives its rank
	// The largest bottleneck behind the tip. That of a tip on the whole run has no function and no line.
	struct bottleneck bottleneck;
	const char *title; // for the page, if it has no bottleneck to be named after; it may be NULL
};

// All zeros is an empty list.
struct tips {
	struct tip *items;
	size_t count;
};

// Keeps the largest saving first. It takes over the tip's text, and drops it if the saving is too small.
void tips_add(struct tips *tips, const struct result *result, struct tip tip);
void tips_release(struct tips *tips);

// Appends "1.10 s (75%)", or "1.10 s (75% of the function)". The result is from result_focus().
void append_saving(char **text, const struct result *result, double seconds);
// Appends " Four sums would save about 1.10 s (75%)".
void append_remedy(char **text, const struct result *result, const struct remedy *remedy);

// These take a result from result_focus().
// Adds a tip for each cause that was found in the code.
void add_cause_tips(struct tips *tips, const struct result *result);
// For what holds up the run as a whole: imbalance, waiting, and the kernel's time where it has no place.
void add_run_tips(struct tips *tips, const struct result *result);
// For unused cores, and for the imbalance of a mostly serial program.
void add_parallelism_tips(struct tips *tips, const struct result *result);
