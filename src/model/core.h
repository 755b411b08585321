// What the model of the core needs to know of a machine. `rlprof machine` measures all of it, on one thread
// unless a figure says otherwise. NAN means "not measured", as for an instruction that the CPU lacks.
// In a known core, only these can be NAN: instructions beyond SSE2, the ways of caches, the misses of L3
// where there is none, and the figures of two cores.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "model/kinds.h"

// Instructions that take the same time, whatever their registers.
enum op_class {
	// These have only WIDTH_SCALAR.
	OP_INTEGER,       // add, and, compare
	OP_MOVE,          // from one general register to another
	OP_ADDRESS,       // lea with a scaled index
	OP_SHIFT,         // by a constant; it also stands for rotates, conditional moves and bit tests
	OP_MULTIPLY,      // it also stands for bit counts and CRCs
	OP_DIVIDE_SHORT,  // a 64-bit division whose quotient is 1
	OP_DIVIDE_LONG,   // one whose quotient has 56 bits
	OP_BRANCH,        // not taken
	OP_TAKEN_BRANCH,  // the back edge of a loop that does nothing else
	OP_CALL,          // a call and its return
	OP_INDIRECT_JUMP, // that is predicted
	OP_ATOMIC,        // a locked addition to a line in L1, with its load and store
	OP_FENCE,
	OP_STRING, // `rep movsb` of one line
	OP_X87,    // an addition
	OP_X87_DIVIDE,
	OP_TRANSFER, // between a general and a vector register: half of the way there and back
	OP_MASK,     // logic on AVX-512 masks

	// These have each width up to WIDTH_512. At WIDTH_SCALAR, loads and stores use general registers, and
	// the classes after OP_SQRT_64 have no figures.
	OP_LOAD,  // from L1; the latency is from the address to the value
	OP_STORE, // to L1; the latency is that of a store and a load of the same bytes, from value to value
	OP_FP_ADD,
	OP_FP_MULTIPLY,
	OP_FP_FMA,
	OP_FP_MIX, // additions and multiplications by turns, which shows whether they share pipes
	OP_DIVIDE_32,
	OP_DIVIDE_64,
	OP_SQRT_32,
	OP_SQRT_64,
	OP_VECTOR,          // integer additions and logic
	OP_VECTOR_MIX,      // logic, floating-point additions and multiplications by turns
	OP_VECTOR_MULTIPLY, // of integers
	OP_SHUFFLE,         // within 128-bit lanes
	OP_PERMUTE,         // across them
	OP_CONVERT,
	OP_GATHER,  // of 64-bit lanes from L1
	OP_SCATTER, // likewise
	OP_CLASS_COUNT,
	FIRST_CLASS_WITH_WIDTHS = OP_LOAD
};

// In cycles. `gap` is the time for each of many that are independent: the reciprocal of the throughput.
// Branches, calls, fences, strings and scatters yield no value, and their latency is their gap.
struct op_cost {
	double latency, gap;
};

// For accesses to lines in an order that no prefetcher follows, without TLB misses. In cycles.
struct miss_cost {
	double latency;   // of a load whose address comes from the one before
	double load_gap;  // of independent loads, so `latency / load_gap` misses are in flight
	double store_gap; // of stores to a part of the line
};

struct core {
	double ghz;         // NAN or 0 if there are no figures at all
	double issue_width; // instructions a cycle
	double window;      // how many instructions the core holds while the oldest waits
	double store_queue; // likewise, of stores
	double integer_scheduler, vector_scheduler; // how many can wait for their sources or ports
	struct op_cost ops[OP_CLASS_COUNT][WIDTH_TILE];

	// Some cores hand a stored general register straight to a load that always follows the same store, as
	// for a variable on the stack, and OP_STORE shows that. This is its latency where they cannot foresee
	// the store, as in a histogram.
	double computed_forward;

	// Each of these is the cycles that one such event adds, which may be 0.
	double mispredict;                      // where the branch's condition is known at once
	double failed_forward;                  // a load of bytes that two stores have just written
	double split_load_gap, split_store_gap; // an access that crosses a line, to the throughput
	double denormal_add, denormal_multiply; // a subnormal operand

	double l1_bytes, l1_ways, l2_bytes, l2_ways; // as the system reports them
	struct miss_cost misses[LEVEL_COUNT];        // by the level that serves them, from LEVEL_L2 on
	// For a walk down a column whose lines fall into one set of L1, and which L2 holds.
	double conflict_load_gap, conflict_store_gap;

	double stream_gap; // of the lines that a plain loop reads from DRAM in order, on small pages
	// A loop that streams from DRAM takes the longer of its time in the core and in memory, and this
	// share of the shorter.
	double stream_exposure;

	// In small pages. The costs are what a TLB miss adds to a load's latency, and the gap of independent
	// loads that all miss.
	double first_tlb_pages, second_tlb_pages;
	struct op_cost second_tlb; // a miss in the first level that the second serves
	struct op_cost near_walk;  // a miss in both, where the data and the page tables are in cache
	struct op_cost far_walk;   // a miss in both, where the data is in DRAM

	// On two cores.
	double line_move;        // from a store on one until the other has loaded the new value
	double contended_atomic; // the gap of OP_ATOMIC on each, where both use one line
	double contended_store;  // likewise for plain increments of separate words of one line

	// The kernel's, with no work of note: a first store to a small page, and getppid().
	double page_fault, system_call;
};

static inline bool core_is_known(const struct core *core)
{
	return core->ghz > 0;
}

// One number of a `struct core`. Its key in files is `name`, in the object `group` if it has one.
struct core_figure {
	const char *group;
	char name[32];
	size_t offset;
	double least, most;
	bool required;
};

enum { MOST_CORE_FIGURES = sizeof(struct core) / sizeof(double) };

// Lists every figure that a core can have, and returns how many there are.
size_t core_list_figures(struct core_figure figures[MOST_CORE_FIGURES]);
double core_get(const struct core *core, const struct core_figure *figure);
void core_set(struct core *core, const struct core_figure *figure, double value);

// A core in which every number is NAN.
struct core core_unknown(void);

// NULL for an unknown core. The caller owns the reference.
json_t *core_to_json(const struct core *core);
// Fills in `core` and returns NULL, or leaves it unknown and returns what is wrong, for the caller to free.
// NULL and null stand for an unknown core.
char *core_from_json(const json_t *json, struct core *core);
