// How much tracing slows a thread, by the rounds of its current loop before a window and in it. Taking the
// simulation's time off does not tell: traced code also overlaps fewer of its cache misses.
#pragma once

#include <stdint.h>

struct fragment;
struct thread;

struct pace {
	const struct fragment *loop;  // the last that a fast tick met
	int64_t fast_rounds;          // its count then
	uint64_t ns_since;            // of running
	uint64_t round_ps;            // what a round takes in the fast version; 0 if unknown
	int64_t first_traced, traced; // its count in the traced version, when the window began and lately
	uint64_t joined, advanced;    // the session times of those two counts
};

// `ns` is the thread's time in the fast version since its last tick.
void pace_fast_tick(struct thread *thread, const struct fragment *fragment, uint64_t ns);
void pace_join_window(struct thread *thread, uint64_t now);
void pace_follow_window(struct thread *thread, uint64_t now);
// How long `duration` of this window would have taken untraced; 0 if unknown.
uint64_t pace_untraced(const struct pace *pace, uint64_t duration);
