#include "instrument/samples.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/slices.h"
#include "instrument/snapshot.h"
#include "util/util.h"

// Longer than the slowest kernel tick, at which running threads report.
enum { SETTLING_NS = 20000000 };

static double working_threads(const struct session *session, uint32_t slice_number)
{
	const struct slice *slice = &session->slices[slice_number % SLICE_RING];
	double ns = 0;
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		ns += (double)slice->ns[activity];
	return fmax(ns / (1 << SLICE_SHIFT), 1);
}

static struct block_samples *sums_for(struct samples *samples, struct sample_record sample)
{
	struct block_samples wanted = {.block = sample.block, .context = sample.context, .path = sample.path};
	struct block_samples *found = hash_index_find(
		&samples->index, &wanted, offsetof(struct block_samples, path) + sizeof(uint32_t));
	if (found)
		return found;
	struct block_samples *added = xcalloc(1, sizeof(*added));
	*added = wanted;
	hash_index_add(&samples->index, added, offsetof(struct block_samples, path) + sizeof(uint32_t));
	samples->items = xgrow(samples->items, samples->count, sizeof(struct block_samples *));
	return samples->items[samples->count++] = added;
}

static void claim_sample(struct samples *samples, struct sample_record sample, double wall_seconds)
{
	struct claim claim = {.time = slice_middle(sample.slice), .function = sample.block};
	claim.amounts[CLAIMED_THREAD_SECONDS] = 1e-9 * sample.ns;
	claim.amounts[CLAIMED_WALL_SECONDS] = wall_seconds;
	claim.amounts[CLAIMED_KERNEL_SECONDS] = 1e-9 * sample.system_call_ns + 1e-9 * sample.fault_ns;
	claims_add(samples->claims, samples->clock, claim);
}

static void add_sample(struct samples *samples, const struct session *session, struct sample_record sample)
{
	struct block_samples *sums = sums_for(samples, sample);
	struct version_sums *version = &sums->versions[sample.version % VERSION_COUNT];
	version->thread_seconds += 1e-9 * sample.ns;
	// A system call is one sample, however long it takes.
	if (!sample.system_call_ns) {
		samples->weights.seconds += 1e-9 * sample.ns;
		samples->weights.squares += pow(1e-9 * sample.ns, 2);
	}
	double wall_seconds = 1e-9 * sample.runnable_ns / working_threads(session, sample.slice);
	version->wall_seconds += wall_seconds;
	claim_sample(samples, sample, wall_seconds);
	kernel_sums_add(&sums->kernel,
			&(struct kernel_sums){1e-9 * sample.system_call_ns, 1e-9 * sample.fault_ns,
					      sample.system_calls, sample.faults});
	if (sample.pace) {
		double pace = log((double)sample.pace / PACE_ONE);
		pace_sums_add(&sums->paces, &(struct pace_sums){1, pace, pace * pace});
	}
}

void samples_follow(struct samples *samples, const struct session_file *file, uint32_t slot, bool has_ended)
{
	const struct session *session = file->session;
	uint32_t written = session->processes[slot].sample_count;
	uint32_t settled = (session_elapsed_ns(session) - SETTLING_NS) >> SLICE_SHIFT;
	if (written - samples->read > SAMPLE_RING)
		samples->read = written - SAMPLE_RING;
	for (bool is_early = false; !is_early && samples->read != written;) {
		size_t first = samples->read % SAMPLE_RING;
		size_t count = at_most(written - samples->read, SAMPLE_RING - first);
		struct sample_record *records = slot_read(
			file, slot, offsetof(struct process_data, samples) + first * sizeof(*records), count,
			sizeof(*records));
		for (size_t i = 0; i < count; i++, samples->read++) {
			if ((is_early = !has_ended && (int32_t)(records[i].slice - settled) > 0))
				break;
			add_sample(samples, session, records[i]);
		}
		free(records);
	}
}

void samples_release(struct samples *samples)
{
	hash_index_release(&samples->index, free);
	free(samples->items);
	*samples = (struct samples){0};
}
