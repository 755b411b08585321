#include "records/native_time.h"

#include <math.h>
#include <stdlib.h>

#include "model/rescale.h"
#include "records/tuning.h"

// Rows that are corrected alike: a function within a context, or all of a context's short functions.
struct stratum {
	struct version_sums versions[VERSION_COUNT];
	struct pace_sums paces;
	double blocks;
};

// The share of some time that is the program's own, and how far off that may be.
struct share {
	double value, doubt;
};

static void stratum_add(struct stratum *stratum, struct row *const rows[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (int version = 0; version < VERSION_COUNT; version++)
			version_sums_add(&stratum->versions[version], &rows[i]->versions[version]);
		pace_sums_add(&stratum->paces, &rows[i]->paces);
		stratum->blocks += rows[i]->blocks;
	}
}

static double thread_seconds(const struct stratum *stratum)
{
	return stratum->versions[VERSION_FAST].thread_seconds +
	       stratum->versions[VERSION_TRACED].thread_seconds;
}

// Inserted instructions take issue slots, and so cost a fixed time each; but never more than their share of
// all instructions. Timer samples cannot tell: they pile up after mispredicted branches and cache misses.
static struct share modelled_share(const struct version_sums *sums, const struct run_facts *facts)
{
	if (sums->thread_seconds <= 0 || sums->inserted <= 0)
		return (struct share){1, 0};
	double slots = tuning.inserted_slots * (sums->inserted - sums->seldom_inserted) +
		       tuning.seldom_inserted_slots * sums->seldom_inserted;
	double instructions = fmax(sums->instructions, 0);
	double value = fmax(1 - slots * facts->issue_slot_seconds / sums->thread_seconds,
			    instructions / (instructions + sums->inserted));
	return (struct share){value, tuning.inserted_doubt * (1 - value) * value};
}

// A core overlaps the cache misses of as many instructions as it can hold, so inserted ones may crowd some
// out, and cost far more than their slots. Tracing shows by how much: a chain of dependent misses, for one,
// loses nothing. Returns the share of the fast version's time that its own inserted instructions lose so.
static double crowded_share(const struct version_sums *traced, const struct version_sums *fast, double pace,
			    const struct run_facts *facts)
{
	if (traced->instructions <= 0 || fast->instructions <= 0 || traced->thread_seconds <= 0)
		return 0;
	// All of these are for each instruction of the program's.
	double in_fast = (fast->inserted + fast->tight_iterations) / fast->instructions;
	double in_traced = (traced->inserted + traced->tight_iterations) / traced->instructions;
	double seconds = traced->thread_seconds / traced->instructions;
	double slot_seconds = (in_traced - in_fast) * tuning.inserted_slots * facts->issue_slot_seconds;
	double slowdown = (seconds - slot_seconds) / (seconds * pace);
	if (in_traced <= 2 * in_fast || slowdown <= 1) // too little to extrapolate from
		return 0;
	// The time is taken to grow as (1 + inserted)^power. The power is 1 where all waiting is for misses
	// that overlap, and 0 where inserted instructions cost nothing.
	double power = fmin(log(slowdown) / log((1 + in_traced) / (1 + in_fast)), 1);
	return 1 - pow(1 + in_fast, -power);
}

static void use_paces(struct share shares[VERSION_COUNT], const struct stratum *stratum,
		      const struct run_facts *facts)
{
	const struct pace_sums *paces = &stratum->paces;
	double mean = paces->sum / paces->count, pace = exp(mean);
	double variance = fmax(paces->squares / paces->count - mean * mean, 0) / (paces->count - 1);
	struct share *fast = &shares[VERSION_FAST];
	double crowded = crowded_share(&stratum->versions[VERSION_TRACED], &stratum->versions[VERSION_FAST],
				       pace, facts);
	*fast = (struct share){fast->value * (1 - crowded), hypot(fast->doubt, fast->value * crowded)};
	shares[VERSION_TRACED] =
		(struct share){pace * fast->value,
			       pace * hypot(fast->doubt, STANDARD_ERRORS * sqrt(variance) * fast->value)};
}

// Takes off the cost of running new code for the first time. The share becomes share^2 / (share + cost). For
// a small cost that is nearly share - cost, but it can never go below 0.
static struct share without_first_runs(struct share share, double translating_share)
{
	double factor = share.value / (share.value + tuning.new_code_cost * translating_share);
	return (struct share){factor * share.value, hypot(factor * share.doubt, (1 - factor) * share.value)};
}

static void find_shares(struct share shares[VERSION_COUNT], const struct stratum *stratum,
			double translating_per_block, const struct run_facts *facts)
{
	for (int version = 0; version < VERSION_COUNT; version++)
		shares[version] = modelled_share(&stratum->versions[version], facts);
	if (stratum->paces.count > 1) // one alone has no error
		use_paces(shares, stratum, facts);
	for (int version = 0; version < VERSION_COUNT && thread_seconds(stratum) > 0; version++)
		if (shares[version].value > 0)
			shares[version] =
				without_first_runs(shares[version], translating_per_block * stratum->blocks /
									    thread_seconds(stratum));
}

static void apply_shares(struct row *const rows[], size_t count, const struct share shares[VERSION_COUNT])
{
	for (size_t i = 0; i < count; i++) {
		struct native_time *native = &rows[i]->native;
		*native = (struct native_time){0};
		for (int version = 0; version < VERSION_COUNT; version++) {
			const struct version_sums *sums = &rows[i]->versions[version];
			native->thread_seconds += sums->thread_seconds * shares[version].value;
			native->wall_seconds += sums->wall_seconds * shares[version].value;
			native->doubt += sums->wall_seconds * shares[version].doubt;
		}
	}
}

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
	struct stratum whole = {0}, pool = {0};
	struct share shares[VERSION_COUNT];
	stratum_add(&whole, rows, count);
	double translating_per_block = context->cpu_seconds[ACTIVITY_TRANSLATING] / fmax(whole.blocks, 1);
	size_t pooled = 0; // these are moved to the front
	for (size_t first = 0, length; first < count; first += length) {
		struct stratum own = {0};
		length = rows_of_function(rows + first, count - first);
		stratum_add(&own, rows + first, length);
		if (thread_seconds(&own) >= tuning.least_own_seconds &&
		    rows[first]->key.function != NO_FUNCTION) {
			find_shares(shares, &own, translating_per_block, facts);
			apply_shares(rows + first, length, shares);
			continue;
		}
		for (size_t i = first; i < first + length; i++, pooled++) {
			struct row *row = rows[i];
			rows[i] = rows[pooled];
			rows[pooled] = row;
		}
	}
	stratum_add(&pool, rows, pooled);
	find_shares(shares, &pool, translating_per_block, facts);
	apply_shares(rows, pooled, shares);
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
