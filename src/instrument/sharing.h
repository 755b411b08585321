// How much wall time each block's thread-time stands for. A slice of wall time is shared equally among the
// threads that worked in it, so a parallel function gets less of it than a serial one does.
#pragma once

#include "instrument/session.h"

struct time_share {
	double thread_ns, wall_ns;
};

// Of one process. Starts as all zeros.
struct sharing {
	uint32_t samples_read;
	struct time_share *by_block;
	size_t block_count;
};

// Call while the timeline still holds the slices of the new samples. Until the process has ended, the newest
// are left for later, since other threads have yet to add to their slices.
void sharing_follow(struct sharing *sharing, const struct session_file *file, uint32_t slot, bool has_ended);
struct time_share sharing_of_block(const struct sharing *sharing, uint32_t id);
void sharing_release(struct sharing *sharing);
