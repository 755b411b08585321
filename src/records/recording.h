// All that was recorded of a run, as one table. The total, functions, loops and regions are groups of its
// rows. Every recorded figure in a row is a plain sum. estimate.h works out the rest, from the table alone.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/counts.h"
#include "records/costs.h"
#include "records/kinds.h"
#include "records/sample_sums.h"
#include "util/hash_index.h"

enum { NO_FUNCTION = 0, OUTSIDE_LOOPS = 0 };

struct row_key {
	uint32_t context;
	uint32_t function; // see code.h; NO_FUNCTION takes time that no sample placed
	uint64_t loop;     // the address of the innermost loop's head, as the linker gave it
	uint64_t path;     // see call_paths.h
};

// These are exact.
struct work {
	double flops[FLOP_KINDS];
	double int_ops[INTEGER_KINDS];
	double loaded, stored, nontemporal; // bytes; `stored` includes `nontemporal`
};

struct version_sums {
	double instructions, inserted; // the program's, and the translator's
	double tight_iterations;       // of loops that count in a register, whose one instruction is not in
				       // `inserted`
	double thread_seconds, wall_seconds; // sampled; threads that work at once share the wall time
};

// The part of a version's sums that comes from *seldom* code: blocks that have left the instruction cache and
// the branch predictor by the time that they run again.
struct seldom_sums {
	double instructions, inserted;
	double code_bytes, translated_bytes; // that were fetched, natively and here
	double thread_seconds;
};

// Of the logarithms of measured paces: the time of the fast version over that of the traced one.
struct pace_sums {
	double count, sum, squares;
};

// What a row's code would take without rlprof, and how far off that may be.
struct native_time {
	double thread_seconds, wall_seconds;
	double doubt; // of the wall time
};

struct row {
	struct row_key key;
	uint64_t latch; // the last byte of the loop's busiest backward branch
	struct work work;
	struct version_sums versions[VERSION_COUNT];
	struct seldom_sums seldom[VERSION_COUNT];
	struct pace_sums paces;
	struct kernel_sums kernel;
	double spinning_instructions;    // of the program's, those of loops that wait for another thread
	double blocks;                   // that ran, and so were translated
	double exposure[COVERAGE_COUNT]; // instructions + bytes, by which models saw them
	// In sampled lines, by the level that served them.
	double lines[LEVEL_COUNT][DIRECTION_COUNT], unwritten_lines;
	double marginal_lines[DIRECTION_COUNT]; // that a last cache with one way less would have missed
						// besides

	double flop_doubt; // of the split among call paths: the flops over the root of the count of samples

	struct sample_sums samples; // where hardware counters are the only source

	struct native_time native;        // estimated
	const struct loop_cost *cost;     // modelled; NULL without figures for the core
	struct steady_cost steady;        // likewise; all zeros unless gates need it
	double polling_instructions;      // modelled: those of spin loops that have no `pause`
	const struct main_arrays *arrays; // of its loop, whatever the path and context; may be NULL
	// The row with this key but NO_PATH, or NULL for that one. It holds the exposure of all paths, whose
	// samples do not tell what each model saw.
	struct row *of_all_paths;
};

// A set of open regions: those of `parent`, and one more. Its time is clocked, not sampled.
struct context {
	uint32_t parent, region;
	double cpu_seconds[ACTIVITY_COUNT];
};

// What holds for the run as a whole.
struct run_facts {
	double wall_seconds;
	double busy_seconds[ACTIVITY_COUNT]; // the wall time, shared out among what threads did in it
	double issue_slot_seconds; // what one instruction takes when the core issues all that it can
	double sample_seconds;     // that one timer sample stands for: sum(seconds^2) / sum(seconds)
	// The bytes that one sampled line stands for, by the level that served it; 0 for a missing level.
	double line_bytes[LEVEL_COUNT];
	double last_cache_lines, last_cache_ways; // in its model
	double trial_misses,
		trial_reuses;  // how many misses at random moments were of lines that were used again
	double untraced_bytes; // of memory that was first touched while no model looked
	// NULL unless the table holds only samples. A row's loop is then the instruction that was sampled.
	const struct sampled_run *sampled;
};

// Starts as all zeros.
struct recording {
	struct row **rows;
	size_t row_count;
	struct context *contexts; // each after its parent
	size_t context_count;
	struct run_facts facts;
	struct hash_index row_index, context_index;
};

// These find or add. A row stays where it is.
struct row *recording_row(struct recording *recording, struct row_key key);
// The row with the context, function and loop of `like`, which may be another table's.
struct row *recording_row_for_path(struct recording *recording, const struct row *like, uint32_t path);
uint32_t recording_context(struct recording *recording, uint32_t parent, uint32_t region);
struct context *recording_root_context(struct recording *recording);

bool recording_context_has_region(const struct recording *recording, uint32_t context, uint32_t region);
void recording_release(struct recording *recording);

// Adds a share of each recorded figure.
void row_add_share(struct row *sum, const struct row *row, double share);
double work_flops(const struct work *work);
void version_sums_add(struct version_sums *sum, const struct version_sums *addend);
void seldom_sums_add(struct seldom_sums *sum, const struct seldom_sums *addend);
void pace_sums_add(struct pace_sums *sum, const struct pace_sums *addend);

// The sum of every activity but spinning.
double working_time(const double seconds[ACTIVITY_COUNT]);
