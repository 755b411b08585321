#include "pmu/profile.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "model/parts.h"
#include "model/stacks.h"
#include "records/callers.h"
#include "records/functions.h"
#include "records/pieces.h"
#include "util/util.h"

// Past this many places, a sample at a new one keeps only its function, so that memory stays bounded.
enum { MOST_BUCKETS = 50000 };
// Samples that leave more of a quantity unplaced do not tell how it is shared.
static const double most_unplaced_share = 0.5;
// The report mentions cut stacks from this share of the time.
static const double notable_cut_share = 0.05;

// The samples at one instruction, by one call path.
struct sample_bucket {
	struct row_key key; // with the instruction's address for a loop
	double wall_seconds;
	double weights[MOST_STREAMS], squares[MOST_STREAMS];
};

static int compare_hits(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct row_key));
}

static struct sample_bucket *find_hit(const struct sample_profile *profile, struct row_key key)
{
	struct sample_bucket **found = tfind(&key, &profile->index, compare_hits);
	return found ? *found : NULL;
}

static struct sample_bucket *add_hit(struct sample_profile *profile, struct row_key key)
{
	struct sample_bucket *bucket = xcalloc(1, sizeof(*bucket));
	bucket->key = key;
	xtsearch(bucket, &profile->index, compare_hits);
	profile->buckets = xgrow(profile->buckets, profile->bucket_count, sizeof(struct sample_bucket *));
	return profile->buckets[profile->bucket_count++] = bucket;
}

static struct sample_bucket *add_sample(struct sample_profile *profile, const struct sample *sample)
{
	struct sampled_place place = sample->place;
	struct row_key key = {
		.function = place.leaf.function, .loop = place.leaf.address, .path = place.path};
	if (profile->bucket_count >= MOST_BUCKETS && !find_hit(profile, key)) {
		key = (struct row_key){.function = key.function};
		place.is_cut = true;
	}
	struct sample_bucket *bucket = find_hit(profile, key) ?: add_hit(profile, key);
	bucket->weights[sample->stream] += sample->weight;
	bucket->squares[sample->stream] += sample->weight * sample->weight;
	profile->weights[sample->stream] += sample->weight;
	profile->cut_weights[sample->stream] += place.is_cut ? sample->weight : 0;
	return bucket;
}

void profile_collect(struct sample_profile *profile, const struct step_clock *clock, double now)
{
	size_t count;
	struct sample *samples = sampler_drain(&profile->sampler, &count);
	double thread_seconds = 0, since = profile->collected_until;
	for (size_t i = 0; i < count; i++)
		thread_seconds += samples[i].stream == CLOCK_STREAM ? 1e-9 * samples[i].weight : 0;
	// Threads that work at once share the wall time: with 4 s of samples in 1 s, each counts a quarter. A
	// single thread may have one sample more than fits, since its first began before this interval.
	double wall_seconds = fmax(now - since, 0);
	double wall_share =
		thread_seconds > wall_seconds + 1e-9 * CLOCK_PERIOD_NS ? wall_seconds / thread_seconds : 1;
	for (size_t i = 0; i < count; i++) {
		struct sample_bucket *bucket = add_sample(profile, &samples[i]);
		if (samples[i].stream != CLOCK_STREAM)
			continue;
		double seconds = 1e-9 * samples[i].weight;
		bucket->wall_seconds += wall_share * seconds;
		claims_add(&profile->claims, clock,
			   (struct claim){.time = since,
					  .function = bucket->key.function,
					  .amounts[CLAIMED_THREAD_SECONDS] = seconds});
	}
	profile->collected_until = now;
	free(samples);
}

void profile_keep_counts(struct sample_profile *profile)
{
	for (size_t stream = CLOCK_STREAM + 1; stream < profile->sampler.stream_count; stream++) {
		profile->totals[stream] = (double)profile->sampler.counters[stream]->recent.count;
		profile->counts[stream] = sampler_count(&profile->sampler, stream);
	}
}

// What one unit of a stream's weights stands for.
struct stream_scale {
	enum sampled quantity;
	enum direction direction;
	double factor;
};

// An event's samples share out what its counter counted. `covered` gets how much of that they stand for: some
// are lost, and a thread ends before its last one is due.
static struct stream_scale scale_of_counter(const struct sample_profile *profile, size_t stream,
					    double covered[SAMPLED_COUNT])
{
	const struct counter *counter = profile->sampler.counters[stream];
	enum quantity quantity = counter->event->quantity;
	struct stream_scale scale = {quantity == QUANTITY_FLOPS ? SAMPLED_FLOPS : SAMPLED_DRAM_BYTES,
				     quantity == QUANTITY_DRAM_WRITE ? DIRECTION_WRITTEN : DIRECTION_READ, 0};
	double weight = profile->weights[stream], amount = counter->weight * profile->totals[stream];
	if (weight == 0)
		return scale;
	double count = profile->counts[stream];
	scale.factor = amount / weight;
	covered[scale.quantity] += amount * fmin(weight, count) / fmax(weight, count);
	return scale;
}

static void sum_stream(struct sampled_quantity *sum, const struct sample_profile *profile, size_t stream,
		       double factor)
{
	sum->amount += factor * profile->weights[stream];
	sum->cut_amount += fabs(factor) * profile->cut_weights[stream];
	for (size_t i = 0; i < profile->bucket_count; i++)
		sum->squares += factor * factor * profile->buckets[i]->squares[stream];
}

static struct sampled_run find_scales(const struct sample_profile *profile,
				      const struct measurement *measurement, struct stream_scale scales[])
{
	struct sampled_run run = {.total = &measurement->total};
	double covered[SAMPLED_COUNT] = {[SAMPLED_SECONDS] = 1e-9 * profile->weights[CLOCK_STREAM]};
	const double whole[SAMPLED_COUNT] = {measurement->user_seconds, run.total->flops.value,
					     run.total->dram_bytes.value};
	for (size_t stream = 0; stream < profile->sampler.stream_count; stream++) {
		scales[stream] = stream == CLOCK_STREAM
					 ? (struct stream_scale){.quantity = SAMPLED_SECONDS, .factor = 1e-9}
					 : scale_of_counter(profile, stream, covered);
		sum_stream(&run.of[scales[stream].quantity], profile, stream, scales[stream].factor);
	}
	for (enum sampled quantity = 0; quantity < SAMPLED_COUNT; quantity++) {
		struct sampled_quantity *sum = &run.of[quantity];
		sum->unplaced_share =
			whole[quantity] > 0 ? fmax(1 - covered[quantity] / whole[quantity], 0) : 0;
		if (quantity != SAMPLED_SECONDS &&
		    (sum->unplaced_share > most_unplaced_share || isnan(whole[quantity])))
			*sum = (struct sampled_quantity){0};
	}
	return run;
}

static void add_row(struct recording *recording, const struct sample_bucket *bucket,
		    const struct stream_scale scales[], size_t stream_count)
{
	struct row *row = recording_row(recording, bucket->key);
	row->latch = bucket->key.loop;
	row->native.wall_seconds = bucket->wall_seconds;
	for (size_t stream = 0; stream < stream_count; stream++) {
		struct stream_scale scale = scales[stream];
		double *const sums[SAMPLED_COUNT] = {&row->native.thread_seconds, &row->work.flops[0],
						     &row->lines[LEVEL_DRAM][scale.direction]};
		*sums[scale.quantity] += scale.factor * bucket->weights[stream];
		row->samples.squares[scale.quantity] += scale.factor * scale.factor * bucket->squares[stream];
	}
}

// An ordinary user gets no samples in the kernel.
static void add_unsampled_time(struct recording *recording, const struct counts *total,
			       double sampled_seconds)
{
	double free_wall = total->seconds.value;
	for (size_t i = 0; i < recording->row_count; i++)
		free_wall -= recording->rows[i]->native.wall_seconds;
	double seconds = fmax(total->working_seconds - sampled_seconds, 0);
	struct row *row = recording_row(recording, (struct row_key){.function = NO_FUNCTION});
	row->native.thread_seconds += seconds;
	row->native.wall_seconds += fmin(seconds, fmax(free_wall, 0));
}

// A step that was mostly in the kernel, or in code that no sample placed, gets no name.
static void name_steps(struct sample_profile *profile, const struct step_clock *clock, struct parts *timeline)
{
	struct claim best[MOST_STEPS + 1] = {0};
	double sampled[MOST_STEPS + 1] = {0};
	claims_combine(&profile->claims, clock);
	for (size_t i = 0; i < profile->claims.count; i++) {
		const struct claim *claim = &profile->claims.items[i];
		size_t step = step_at(clock, claim->time);
		sampled[step] += claim->amounts[CLAIMED_THREAD_SECONDS];
		if (claim->amounts[CLAIMED_THREAD_SECONDS] > best[step].amounts[CLAIMED_THREAD_SECONDS])
			best[step] = *claim;
	}
	for (size_t step = 0; step < timeline->count; step++) {
		double unsampled = timeline->items[step].point.counts.working_seconds - sampled[step];
		if (best[step].function != NO_FUNCTION &&
		    best[step].amounts[CLAIMED_THREAD_SECONDS] > unsampled)
			timeline->items[step].name =
				function_name(&profile->sampler.processes.code, best[step].function);
	}
}

static void note_gaps(const struct sample_profile *profile, const struct sampled_run *run,
		      struct measurement *measurement)
{
	struct notes *notes = &measurement->notes;
	if (run->of[SAMPLED_FLOPS].amount == 0 && run->total->flops.high != 0) {
		stacks_scale(&measurement->stacks, WEIGHT_FLOPS, NAN);
		notes_add_code(notes, NOTE_FLOPS_UNSAMPLED);
	}
	if (run->of[SAMPLED_DRAM_BYTES].amount == 0)
		stacks_scale(&measurement->stacks, WEIGHT_DRAM_BYTES, NAN);
	double cut_share = profile->cut_weights[CLOCK_STREAM] / profile->weights[CLOCK_STREAM];
	if (cut_share > notable_cut_share)
		notes_add(notes, (struct note){.code = NOTE_STACKS_CUT, .numbers = {cut_share}});
	if (profile->sampler.lost_records > 0)
		notes_add(notes, (struct note){.code = NOTE_SAMPLES_LOST,
					       .numbers = {profile->sampler.lost_records}});
}

void profile_describe(struct sample_profile *profile, const struct step_clock *clock,
		      const struct pmu_listing *listing, struct measurement *measurement)
{
	if (profile->weights[CLOCK_STREAM] == 0)
		return;
	struct stream_scale scales[MOST_STREAMS];
	struct sampled_run run = find_scales(profile, measurement, scales);
	struct recording recording = {.facts = {.line_bytes[LEVEL_DRAM] = 1, .sampled = &run}};
	for (size_t i = 0; i < profile->bucket_count; i++)
		add_row(&recording, profile->buckets[i], scales, profile->sampler.stream_count);
	add_unsampled_time(&recording, run.total, run.of[SAMPLED_SECONDS].amount);

	struct processes *processes = &profile->sampler.processes;
	functions_describe(measurement, &processes->code, &recording, listing->kept_functions);
	name_steps(profile, clock, &measurement->timeline);
	struct frames frames = {&processes->code, &processes->paths, .own.globs = listing->own_globs};
	callers_describe(measurement, &frames, &recording, listing->kept_functions);
	frames_release(&frames);
	recording_release(&recording);
	note_gaps(profile, &run, measurement);
}

void profile_release(struct sample_profile *profile)
{
	sampler_release(&profile->sampler);
	tdestroy(profile->index, free);
	free(profile->buckets);
	free(profile->claims.items);
}
