// Why a point takes its time, and what it would save without each cause. src/replay works that out.
//
// Evidence and disassemblies are shared among points and never change, so counts can be copied as they are.
// They last as long as the process: see util/permanent.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/kinds.h"

// Each comment says what the saving supposes.
enum cause {
	CAUSE_BANDWIDTH,     // L2, L3 and DRAM deliver at any rate
	CAUSE_PARTIAL_LINES, // only the bytes that are used move
	CAUSE_LATENCY,       // a miss answers as fast as a hit
	CAUSE_TLB,           // addresses translate at no cost
	CAUSE_CONFLICTS,     // caches are fully associative
	CAUSE_SHARING,       // no line moves between cores

	CAUSE_ARITHMETIC,   // floating-point pipes are unlimited
	CAUSE_INSTRUCTIONS, // issue width and all other ports are unlimited
	CAUSE_DEPENDENCY,   // results are ready at once
	CAUSE_DIVIDER,      // divides and roots cost as multiplies
	CAUSE_BRANCHES,     // all are predicted
	CAUSE_DENORMALS,    // they cost nothing

	// These are measured, not modelled: that time is gone.
	CAUSE_PAGE_FAULTS,
	CAUSE_SYSTEM_CALLS,
	CAUSE_WAITING,
	CAUSE_COUNT,

	FIRST_CORE_CAUSE = CAUSE_ARITHMETIC,
	FIRST_MEASURED_CAUSE = CAUSE_PAGE_FAULTS
};

// Each comment names the causes that have it.
enum fact {
	FACT_GB_PER_S,         // bandwidth: what the level delivers to this mix of reads and writes
	FACT_STORE_FILL_SHARE, // bandwidth: of its bytes, lines that were fetched only to be overwritten
	FACT_USED_BYTES,       // partial_lines: of each line
	FACT_STRIDE,           // partial_lines, conflicts, tlb: in bytes, if it is constant; never negative
	FACT_MISS_RATE,        // latency, branches: of the runs of the instruction
	FACT_MISSES_IN_FLIGHT, // latency
	FACT_PAGES,            // tlb: that the loop touches
	FACT_PAGE_BYTES,       // tlb
	FACT_THREADS,          // sharing
	FACT_WIDTH_BITS,       // arithmetic, instructions, dependency: of most flops; 0 for scalar
	FACT_FMA_SHARE,        // arithmetic: of the flops
	FACT_PER_FLOP,         // instructions: how many there are for each flop, if there are flops of note
	FACT_PER_ITERATION,    // instructions: how many there are in an iteration, in a loop
	FACT_CYCLES, // dependency, divider: that the chain or the divisions take an iteration, in a loop
	FACT_CHAIN_LENGTH,   // dependency: its instructions
	FACT_SUBNORMAL_RATE, // denormals: of the instruction's results
	FACT_COUNT,          // page_faults, system_calls
	FACT_KIND_COUNT
};

// What kind of thing an instruction does, as far as advice cares.
enum work_kind {
	WORK_UNKNOWN = -1,
	WORK_INTEGER,
	WORK_INTEGER_MULTIPLY,
	WORK_INTEGER_DIVIDE,
	WORK_FP_ADD,
	WORK_FP_MULTIPLY,
	WORK_FP_FMA,
	WORK_FP_DIVIDE,
	WORK_FP_ROOT,
	WORK_VECTOR_INTEGER,
	WORK_SHUFFLE, // and conversions, and moves to and from vector registers
	WORK_LOAD,
	WORK_STORE,
	WORK_GATHER, // or scatter
	WORK_STACK,  // a load or store of a stack slot
	WORK_BRANCH,
	WORK_CALL, // or return
	WORK_ATOMIC,
	WORK_KIND_COUNT
};

enum { COMMONEST_KINDS = 3 };

// Unknown is NULL, -1 or NAN. The texts may hold any bytes.
struct evidence {
	// The instruction that is most to blame, or else the loop or function.
	const char *function, *file;
	int line;
	const char *instruction;
	enum work_kind kind;  // of the instruction; for a dependency, of most of its chain's time
	const char *producer; // DW_AT_producer of its code
	const char *array;    // that it accesses

	int level;             // bandwidth, partial_lines, latency: the one that serves; conflicts: the cache
	bool is_false_sharing; // the threads use different bytes of the line
	bool is_recurrence;    // dependency, latency: the instruction waits for its own earlier result
	double facts[FACT_KIND_COUNT];
	struct {
		enum work_kind kind;
		double share;
	} commonest[COMMONEST_KINDS]; // instructions: the largest share first
};

struct disassembled {
	double address; // as the linker gave it
	const char *text, *file;
	int line;
	double runs;                // for each iteration
	double critical_cycles;     // that it adds to the critical path in an iteration; 0 if it is not on it
	double stride;              // of its access in bytes, or NAN if it has none or no constant one
	double levels[LEVEL_COUNT]; // the shares of its accesses that each serves; all 0 if it has none
	double miss_rate;           // of a branch, or NAN
};

// The instructions that excerpts saw of one loop, or of a function outside its loops, in order of address.
// For the latter, an iteration is a run of its commonest instruction.
struct disassembly {
	double trip_count;     // iterations for each time that the loop is entered; NAN outside loops
	double cycles;         // of an iteration, in the model
	size_t count, omitted; // the rarest are left out of a long one
	const struct disassembled *instructions;
};

// Savings are shares of the time, so they stay valid when a time is replaced by a better one. They overlap,
// and need not add up to 1. All zeros means that nothing was modelled, and also starts a sum.
struct causes {
	// The thread-time that the model gives, with the measured time in the kernel. It is never fitted.
	double modelled_work;
	double replayed_work; // the part of that which rests on excerpts or is measured; the rest is a rough
			      // guess

	// Each is a share of the working time, except that CAUSE_WAITING is a share of the wall time.
	double saved[CAUSE_COUNT];
	double perfect_memory; // were every access an L1 hit
	double perfect_core;   // were there no limits but memory's and the size of the window

	// For each cause, this describes the loop that has the most of the saving. Any may be NULL.
	const struct evidence *evidence[CAUSE_COUNT];
	const struct disassembly *disassembly; // of the loop with the most modelled time

	// A sum has the evidence and the disassembly of only one place. causes_add() tracks the rest: the
	// share of each saving that is at other places, and the modelled work outside the disassembled loop.
	double share_elsewhere[CAUSE_COUNT];
	double work_elsewhere;

	// What gates compare: the thread-time on the result's `cost_machine`, by the model. It is 0 unless
	// the run was gated on it.
	double cost, cost_low, cost_high;
	double fault_cost; // the part of it that is page faults
};

struct counts;

// Merges the causes of `addend` into `sum`, weighted by their times. Call it before those times are added.
void causes_add(struct counts *sum, const struct counts *addend);

// NAN where the model has not seen most of the work.
double causes_modelled_seconds(const struct counts *counts);
double causes_seconds_saved(const struct counts *counts, enum cause cause);

// The share of the wall time that the cause's saving is.
double causes_share_saved(const struct counts *counts, enum cause cause);
// The share of the wall time that page faults, system calls and waiting take.
double causes_measured_share(const struct counts *counts);
// Whether there is a modelled time, and it is near enough to the measured one to say what bounds the point.
bool causes_explain_time(const struct counts *counts);

// The largest saving comes first.
struct cause_list {
	int count;
	enum cause items[CAUSE_COUNT];
};

// The causes that would save at least 1% of the time, without the wide ones that a narrow cause covers.
struct cause_list causes_listed(const struct counts *counts);
// The wide causes that causes_listed() leaves out for that reason.
struct cause_list causes_covered(const struct counts *counts);

// Either may be NULL.
bool evidence_is_of_same_place(const struct evidence *a, const struct evidence *b);
struct evidence evidence_unknown(void);
// Allocates evidence in which everything is unknown, for the caller to fill in. It is never freed.
struct evidence *evidence_new(void);
