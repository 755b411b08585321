#include "records/native_time.h"

#include <math.h>
#include <stdlib.h>

#include "model/rescale.h"
#include "records/tuning.h"

// Translation slows each kind of time in its own way, and system calls not at all. Page faults go with their
// code, since in new code some are the runtime's.
enum time_kind { TIME_HOT, TIME_SELDOM, TIME_IN_CALLS, TIME_KIND_COUNT };

// Rows that are corrected alike: a function within a context, or all of a context's short functions.
struct stratum {
	struct version_sums versions[VERSION_COUNT];
	struct seldom_sums seldom[VERSION_COUNT];
	double seconds[VERSION_COUNT][TIME_KIND_COUNT];
	struct pace_sums paces;
	double blocks;
	bool is_pool;
};

// The share of some time that is the program's own, and how far off that may be.
struct share {
	double value, doubt;
};

struct shares {
	struct share of[TIME_KIND_COUNT][VERSION_COUNT];
};

static double thread_seconds(const struct version_sums versions[VERSION_COUNT])
{
	return versions[VERSION_FAST].thread_seconds + versions[VERSION_TRACED].thread_seconds;
}

static double fraction(double part, double whole)
{
	return whole > 0 ? fmin(part / whole, 1) : 0;
}

// How much of a row's time in this version is of this kind.
static double fraction_of_kind(const struct row *row, enum version version, enum time_kind kind)
{
	double in_calls = fraction(row->kernel.call_seconds, thread_seconds(row->versions));
	double seldom = fraction(row->seldom[version].thread_seconds, row->versions[version].thread_seconds);
	if (kind == TIME_IN_CALLS)
		return in_calls;
	return (1 - in_calls) * (kind == TIME_SELDOM ? seldom : 1 - seldom);
}

static void stratum_add_version(struct stratum *stratum, const struct row *row, enum version version)
{
	version_sums_add(&stratum->versions[version], &row->versions[version]);
	seldom_sums_add(&stratum->seldom[version], &row->seldom[version]);
	for (enum time_kind kind = 0; kind < TIME_KIND_COUNT && row->versions[version].thread_seconds > 0;
	     kind++)
		stratum->seconds[version][kind] +=
			row->versions[version].thread_seconds * fraction_of_kind(row, version, kind);
}

static void stratum_add(struct stratum *stratum, struct row *const rows[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (enum version version = 0; version < VERSION_COUNT; version++)
			stratum_add_version(stratum, rows[i], version);
		pace_sums_add(&stratum->paces, &rows[i]->paces);
		stratum->blocks += rows[i]->blocks;
	}
}

static struct version_sums hot_sums(const struct stratum *stratum, enum version version)
{
	struct version_sums hot = stratum->versions[version];
	hot.instructions -= stratum->seldom[version].instructions;
	hot.inserted -= stratum->seldom[version].inserted;
	hot.thread_seconds = stratum->seconds[version][TIME_HOT];
	return hot;
}

// Inserted instructions take issue slots, and so cost a fixed time each; but never more than their share of
// all instructions. Timer samples cannot tell: they pile up after mispredicted branches and cache misses.
static struct share hot_share(struct version_sums hot, const struct run_facts *facts)
{
	if (hot.thread_seconds <= 0 || hot.inserted <= 0)
		return (struct share){1, 0};
	double seconds = tuning.inserted_slots * hot.inserted * facts->issue_slot_seconds;
	double instructions = fmax(hot.instructions, 0);
	double value = fmax(1 - seconds / hot.thread_seconds, instructions / (instructions + hot.inserted));
	return (struct share){value, tuning.inserted_doubt * (1 - value) * value};
}

// Seldom code waits to be fetched, so its time goes by its bytes. Code that takes longer than any fetch would
// is waiting for something else.
static struct share seldom_share(const struct seldom_sums *sums, double seconds,
				 const struct run_facts *facts)
{
	if (sums->code_bytes <= 0 || sums->translated_bytes <= sums->code_bytes)
		return (struct share){1, 0};
	double most_seconds = tuning.most_byte_slots * (sums->translated_bytes - sums->code_bytes) *
			      facts->issue_slot_seconds;
	double value =
		fmax(seconds > 0 ? 1 - most_seconds / seconds : 0, sums->code_bytes / sums->translated_bytes);
	return (struct share){value, tuning.seldom_doubt * fmin(value, 1 - value)};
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

// The traced version's share, from the fast one's.
static struct share paced_share(struct share fast, const struct pace_sums *paces)
{
	double mean = paces->sum / paces->count, pace = exp(mean);
	double variance = fmax(paces->squares / paces->count - mean * mean, 0) / (paces->count - 1);
	return (struct share){pace * fast.value,
			      pace * hypot(fast.doubt, STANDARD_ERRORS * sqrt(variance) * fast.value)};
}

static void use_paces(struct shares *shares, const struct stratum *stratum, const struct run_facts *facts)
{
	const struct pace_sums *paces = &stratum->paces;
	struct share *hot = shares->of[TIME_HOT], *seldom = shares->of[TIME_SELDOM], fast = hot[VERSION_FAST];
	struct version_sums hot_traced = hot_sums(stratum, VERSION_TRACED),
			    hot_fast = hot_sums(stratum, VERSION_FAST);
	double crowded = crowded_share(&hot_traced, &hot_fast, exp(paces->sum / paces->count), facts);
	hot[VERSION_FAST] =
		(struct share){fast.value * (1 - crowded), hypot(fast.doubt, fast.value * crowded)};
	hot[VERSION_TRACED] = paced_share(hot[VERSION_FAST], paces);
	// A pace is taken only where no code is new, which says little about the seldom code of a whole pool.
	if (!stratum->is_pool)
		seldom[VERSION_TRACED] = paced_share(seldom[VERSION_FAST], paces);
}

// Takes off the cost of running new code for the first time. The rows' time becomes time^2 / (time + cost).
// For a small cost that is nearly time - cost, but it can never go below 0.
static void take_off_first_runs(struct row *const rows[], size_t count, double seconds,
				double translating_seconds)
{
	double factor = fraction(seconds, seconds + tuning.new_code_cost * translating_seconds);
	for (size_t i = 0; i < count; i++) {
		struct native_time *time = &rows[i]->native;
		*time = (struct native_time){factor * time->thread_seconds, factor * time->wall_seconds,
					     hypot(factor * time->doubt, (1 - factor) * time->wall_seconds)};
	}
}

static struct shares find_shares(const struct stratum *stratum, const struct run_facts *facts)
{
	struct shares shares;
	for (enum version version = 0; version < VERSION_COUNT; version++) {
		shares.of[TIME_HOT][version] = hot_share(hot_sums(stratum, version), facts);
		shares.of[TIME_SELDOM][version] = seldom_share(&stratum->seldom[version],
							       stratum->seconds[version][TIME_SELDOM], facts);
		shares.of[TIME_IN_CALLS][version] = (struct share){1, 0};
	}
	if (stratum->paces.count > 1) // one alone has no error
		use_paces(&shares, stratum, facts);
	return shares;
}

static void add_native_time(struct native_time *native, const struct version_sums *sums, double fraction,
			    struct share share)
{
	native->thread_seconds += fraction * sums->thread_seconds * share.value;
	native->wall_seconds += fraction * sums->wall_seconds * share.value;
	native->doubt += fraction * sums->wall_seconds * share.doubt;
}

static struct native_time native_time_of(const struct row *row, const struct shares *shares)
{
	struct native_time native = {0};
	for (enum version version = 0; version < VERSION_COUNT; version++)
		for (enum time_kind kind = 0; kind < TIME_KIND_COUNT; kind++)
			add_native_time(&native, &row->versions[version],
					fraction_of_kind(row, version, kind), shares->of[kind][version]);
	return native;
}

static void correct_stratum(struct row *const rows[], size_t count, const struct stratum *stratum,
			    double translating_per_block, const struct run_facts *facts)
{
	struct shares shares = find_shares(stratum, facts);
	double seconds = 0;
	for (size_t i = 0; i < count; i++) {
		rows[i]->native = native_time_of(rows[i], &shares);
		seconds += rows[i]->native.thread_seconds;
	}
	take_off_first_runs(rows, count, seconds, translating_per_block * stratum->blocks);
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
	struct stratum whole = {0}, pool = {.is_pool = true};
	stratum_add(&whole, rows, count);
	double translating_per_block = context->cpu_seconds[ACTIVITY_TRANSLATING] / fmax(whole.blocks, 1);
	size_t pooled = 0; // these are moved to the front
	for (size_t first = 0, length; first < count; first += length) {
		struct stratum own = {0};
		length = rows_of_function(rows + first, count - first);
		stratum_add(&own, rows + first, length);
		if (thread_seconds(own.versions) >= tuning.least_own_seconds &&
		    rows[first]->key.function != NO_FUNCTION) {
			correct_stratum(rows + first, length, &own, translating_per_block, facts);
			continue;
		}
		for (size_t i = first; i < first + length; i++, pooled++) {
			struct row *row = rows[i];
			rows[i] = rows[pooled];
			rows[pooled] = row;
		}
	}
	stratum_add(&pool, rows, pooled);
	correct_stratum(rows, pooled, &pool, translating_per_block, facts);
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
