#include "instrument/sharing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/snapshot.h"
#include "util/util.h"

// Longer than the slowest kernel tick, at which running threads report.
enum { SETTLING_NS = 20000000 };

static double working_threads(const struct session *session, uint32_t slice_number)
{
	const struct slice *slice = &session->timeline[slice_number % TIMELINE_SLICES];
	double ns = 0;
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		ns += (double)slice->ns[activity];
	return fmax(ns / (1 << SLICE_SHIFT), 1);
}

static void add_sample(struct sharing *sharing, const struct session *session, struct sample_record sample)
{
	if (sample.block >= MAX_BLOCKS)
		return;
	if (sample.block >= sharing->block_count) {
		size_t old = sharing->block_count;
		sharing->block_count = 2 * (size_t)sample.block + 1;
		sharing->by_block =
			xreallocarray(sharing->by_block, sharing->block_count, sizeof(struct time_share));
		memset(sharing->by_block + old, 0, (sharing->block_count - old) * sizeof(struct time_share));
	}
	sharing->by_block[sample.block].thread_ns += sample.ns;
	sharing->by_block[sample.block].wall_ns +=
		sample.runnable_ns / working_threads(session, sample.slice);
}

void sharing_follow(struct sharing *sharing, const struct session_file *file, uint32_t slot, bool has_ended)
{
	const struct session *session = file->session;
	uint32_t written = session->processes[slot].sample_count;
	uint32_t settled = (session_elapsed_ns(session) - SETTLING_NS) >> SLICE_SHIFT;
	if (written - sharing->samples_read > SAMPLE_RING)
		sharing->samples_read = written - SAMPLE_RING;
	for (bool is_early = false; !is_early && sharing->samples_read != written;) {
		size_t first = sharing->samples_read % SAMPLE_RING;
		size_t count = at_most(written - sharing->samples_read, SAMPLE_RING - first);
		struct sample_record *samples = slot_read(
			file, slot, offsetof(struct process_data, samples) + first * sizeof(*samples), count,
			sizeof(*samples));
		for (size_t i = 0; i < count; i++, sharing->samples_read++) {
			if ((is_early = !has_ended && (int32_t)(samples[i].slice - settled) > 0))
				break;
			add_sample(sharing, session, samples[i]);
		}
		free(samples);
	}
}

struct time_share sharing_of_block(const struct sharing *sharing, uint32_t id)
{
	return id < sharing->block_count ? sharing->by_block[id] : (struct time_share){0};
}

void sharing_release(struct sharing *sharing)
{
	free(sharing->by_block);
	*sharing = (struct sharing){0};
}
