// Excerpts as the model sees them, with the instructions and loops that they ran in. The passes of a replay
// fill in more and more of these, in the order of the comments below.
#pragma once

#include "records/recording.h"
#include "replay/op.h"
#include "util/hash_index.h"

enum { CACHE_LINE = 64, SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20, ADDRESS_BITS = 56 };

// The model runs once for each scenario. Those before these lift one cause each.
enum scenario { AS_IT_IS = FIRST_MEASURED_CAUSE, PERFECT_MEMORY, PERFECT_CORE, SCENARIO_COUNT };

// The cycles that lines take at their levels' bandwidths, and those that their used bytes would.
struct transfers {
	struct transfer {
		double cycles, used_cycles;
	} all, from_dram;    // the latter are of streams
	double at_bandwidth; // `all`, were no line slower for lying far from the one before
};

struct timed_work {
	double cycles[SCENARIO_COUNT]; // in the pipeline
	double instructions, bytes;
	double spinning_cycles, spinning_instructions; // of those above
	struct transfers transfers;
};

// Sums over a loop's excerpts, of their weighted cycles and work.
struct scatter {
	double cycles_squared, products, work_squared;
};

// A loop, or the code of a function outside its loops.
struct replayed_loop {
	struct row_key key;
	size_t number; // in the list
	uint64_t latch;
	double trip_count;
	struct site **sites;
	size_t site_count;

	// The sums of its rows, from passes.c.
	struct counts counts;
	double user_seconds, share_of_time, nontemporal_bytes;
	double threads;      // that were in it at once, on average
	bool spins_for_free; // as it does in the cost that gates compare
	// What a line costs in cycles when a level serves it as part of a stream, and a non-temporal byte.
	double line_cycles[LEVEL_COUNT], nontemporal_cycles;
	double dram_share_alone; // of that cost, what is left when no other thread shares DRAM

	// From caches.c and pages.c.
	double instructions, accessed_bytes, string_bytes; // in all excerpts
	double pages;                                      // that they touch
	uint32_t excerpt_count, last_excerpt;

	// From pipeline.c. In the sum, each excerpt counts by the work that it stands for.
	struct timed_work latest, weighted;
	struct scatter scatter;
	bool is_seen_enough;
	double mispredicted_entries;
	const struct site *entering_branch; // of another loop, with the most of them
	const struct excerpt *last_timed;
	struct replayed_loop *next_visited; // in that one
};

// One instruction of a loop.
struct site {
	const struct op *op;
	struct replayed_loop *loop;
	uint64_t address; // as the linker gave it

	// From caches.c. A *new line* is one that the excerpt has not touched while L1 would have kept it.
	double runs, accesses, new_lines, used_bytes;
	double stride_lead; // the accesses that moved by `stride`, less those that did not
	int64_t stride;
	uint64_t last_address, lowest_address, highest_address, span;
	int64_t last_stride;
	uint32_t last_process;
	double scattered_lines, lines_only_stored;

	// From pages.c. A *new page* is likewise one that the excerpt has not touched before.
	double new_pages, pages_met_again; // the latter are those that another excerpt touched too
	double huge_pages;
	double pages_reused, pages_at_risk; // see pages.c

	// From levels.c: the chance that a new line comes from this level or a farther one, and that a new
	// page is in each level of the TLB.
	double reaches[LEVEL_COUNT];
	double in_first_tlb, in_second_tlb;
	double draw; // in [0, 1); it picks the next line's level
	unsigned strided_lines;

	// From whoever read the excerpts: the array that the site accesses in all of them, or NULL.
	const char *array;
	const struct excerpt *named_in;

	// From spinning.c.
	const struct excerpt *last_run_in;
	size_t last_step;

	// From sharing.c.
	double contended, falsely_contended;
	uint64_t contended_address;

	// From pipeline.c.
	double timed_runs, critical_runs, critical_cycles, critical_miss_cycles;
	double recurrent_runs; // on the critical path, that led to a later run of the same instruction
	const struct step *last_chain;
	double served[LEVEL_COUNT]; // accesses
	double mispredictions, subnormals, l2_conflict_cycles;
	double blame[FIRST_MEASURED_CAUSE]; // roughly, its cycles for each cause
};

// How the prefetchers see an access to a new line.
enum pattern { PATTERN_SEQUENTIAL, PATTERN_STRIDED, PATTERN_SCATTERED };

enum page_state { PAGE_IN_FIRST_TLB, PAGE_IN_SECOND_TLB, PAGE_IN_NO_TLB, PAGE_NEW };

struct data_access {
	uint64_t address;
	uint32_t bytes;
	bool loads : 1, stores : 1, is_nontemporal : 1, is_prefetch : 1, in_huge_page : 1;

	bool conflicts_in_l1 : 1, conflicts_in_l2 : 1; // its set has dropped the line, if the cache had it
	bool is_regular : 1;                           // it is on the stack, or moved as the one before did
	bool is_dirtied : 1;                           // the line that it fetches is stored to
	bool fails_to_forward : 1, is_contended : 1;
	uint8_t pattern, page_state;
	uint32_t new_lines;
	// How many accesses ago the line was fetched, and the bytes were stored; 0 if not lately.
	uint16_t since_fetch, since_store;
};

// One run of an instruction.
struct step {
	struct site *site;
	uint8_t access_count;
	uint8_t quotient_bits;
	bool is_subnormal, is_taken;
	bool is_mispredicted; // from branches.c
	bool spins;           // from spinning.c
};

struct excerpt {
	uint32_t process, thread; // numbers that no other has
	double started, weight;   // in seconds; the latter is the program's time that it stands for
	bool knows_page_sizes;
	struct step *steps;
	struct data_access *accesses; // in the order of their steps
	size_t step_count, access_count;
};

// Starts as all zeros.
struct excerpts {
	struct excerpt **items;
	size_t count;
	struct replayed_loop **loops;
	size_t loop_count;
	bool is_steady; // they are for the cost that gates compare
	struct hash_index op_index, loop_index, site_index;
};

// These find or add. `op` needs only its bytes and its flops.
const struct op *excerpts_op(struct excerpts *excerpts, const struct op *op, int flop_kind);
struct replayed_loop *excerpts_loop(struct excerpts *excerpts, struct row_key key);
struct site *excerpts_site(struct excerpts *excerpts, struct replayed_loop *loop, uint64_t address,
			   const struct op *op);

// Or NULL.
struct replayed_loop *excerpts_find_loop(const struct excerpts *excerpts, struct row_key key);
// Adds an empty one with this much room.
struct excerpt *excerpts_add(struct excerpts *excerpts, size_t steps, size_t accesses);
void excerpts_release(struct excerpts *excerpts);
