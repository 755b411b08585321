#include "records/stratum.h"

#include <math.h>

#include "model/rescale.h"
#include "records/tuning.h"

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

double stratum_seconds(const struct stratum *stratum)
{
	return thread_seconds(stratum->versions);
}

// How much of a row's time in this version is of this kind.
static double fraction_of_kind(const struct row *row, enum version version, enum time_kind kind)
{
	double in_calls = capped_share(row->kernel.call_seconds, thread_seconds(row->versions));
	double seldom =
		capped_share(row->seldom[version].thread_seconds, row->versions[version].thread_seconds);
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

void stratum_add(struct stratum *stratum, struct row *const rows[], size_t count)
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
	double factor = capped_share(seconds, seconds + tuning.new_code_cost * translating_seconds);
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

void stratum_correct(const struct stratum *stratum, struct row *const rows[], size_t count,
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
