#include "records/native_time.h"

#include <math.h>
#include <stdlib.h>

#include "model/rescale.h"
#include "records/stratum.h"
#include "records/tuning.h"

static size_t rows_of_function(struct row *const rows[], size_t count)
{
	size_t length = 1;
	while (length < count && rows[length]->key.function == rows[0]->key.function)
		length++;
	return length;
}

// A short function has too few samples to say what its own instructions cost, so those are pooled.
static void correct_context(struct row **rows, size_t count, const struct context *context,
			    const struct run_facts *facts)
{
	struct stratum whole = {0}, pool = {.is_pool = true};
	stratum_add(&whole, rows, count);
	double translating_per_block = context->cpu_seconds[ACTIVITY_TRANSLATING] / fmax(whole.blocks, 1);
	size_t pooled = 0; // these are moved to the front
	for (size_t first = 0, length; first < count; first += length) {
		struct stratum own = {0};
		length = rows_of_function(rows + first, count - first);
		stratum_add(&own, rows + first, length);
		if (stratum_seconds(&own) >= tuning.least_own_seconds &&
		    rows[first]->key.function != NO_FUNCTION) {
			stratum_correct(&own, rows + first, length, translating_per_block, facts);
			continue;
		}
		for (size_t i = first; i < first + length; i++, pooled++) {
			struct row *row = rows[i];
			rows[i] = rows[pooled];
			rows[pooled] = row;
		}
	}
	stratum_add(&pool, rows, pooled);
	stratum_correct(&pool, rows, pooled, translating_per_block, facts);
}

// Samples tell how a context's time divides among its code, but its sum is known better from the clock. Where
// none fell, it all goes to the first row, which is NO_FUNCTION's.
static void scale_to_clock(struct row *const rows[], size_t count, const struct context *context)
{
	struct stratum whole = {0};
	stratum_add(&whole, rows, count);
	for (int version = 0; version < VERSION_COUNT; version++) {
		double clocked = context->cpu_seconds[version],
		       sampled = whole.versions[version].thread_seconds;
		for (size_t i = 0; i < count; i++) {
			rows[i]->versions[version].thread_seconds *= rescale_factor(sampled, clocked);
			rows[i]->versions[version].wall_seconds *= rescale_factor(sampled, clocked);
			rows[i]->seldom[version].thread_seconds *= rescale_factor(sampled, clocked);
		}
		if (sampled <= 0)
			rows[0]->versions[version].thread_seconds = rows[0]->versions[version].wall_seconds =
				clocked;
	}
}

static void scale_to_wall(struct recording *recording)
{
	struct stratum whole = {0};
	stratum_add(&whole, recording->rows, recording->row_count);
	for (int version = 0; version < VERSION_COUNT; version++) {
		double factor = rescale_factor(whole.versions[version].wall_seconds,
					       recording->facts.busy_seconds[version]);
		for (size_t i = 0; i < recording->row_count; i++)
			recording->rows[i]->versions[version].wall_seconds *= factor;
	}
}

static int by_context_and_function(const void *left, const void *right)
{
	const struct row_key *a = &(*(struct row *const *)left)->key,
			     *b = &(*(struct row *const *)right)->key;
	if (a->context != b->context)
		return a->context < b->context ? -1 : 1;
	return (a->function > b->function) - (a->function < b->function);
}

static size_t rows_of_context(const struct recording *recording, size_t first)
{
	size_t end = first + 1;
	while (end < recording->row_count &&
	       recording->rows[end]->key.context == recording->rows[first]->key.context)
		end++;
	return end - first;
}

void native_time_estimate(struct recording *recording)
{
	recording_root_context(recording);
	for (uint32_t context = 0; context < recording->context_count; context++)
		recording_row(recording, (struct row_key){.context = context, .function = NO_FUNCTION});
	qsort(recording->rows, recording->row_count, sizeof(struct row *), by_context_and_function);
	for (size_t first = 0, count; first < recording->row_count; first += count) {
		count = rows_of_context(recording, first);
		scale_to_clock(recording->rows + first, count,
			       &recording->contexts[recording->rows[first]->key.context]);
	}
	scale_to_wall(recording);
	for (size_t first = 0, count; first < recording->row_count; first += count) {
		count = rows_of_context(recording, first);
		correct_context(recording->rows + first, count,
				&recording->contexts[recording->rows[first]->key.context], &recording->facts);
	}
}
