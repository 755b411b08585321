// What a backend measured in one run. Every number is a double, and NAN means "not counted".
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/arrays.h"
#include "model/causes.h"
#include "model/kinds.h"
#include "model/notes.h"

// The range holds the true value at least nine times in ten. An exact value has low == high.
struct estimate {
	double value, low, high;
};

// Bytes that one level serves. For LEVEL_L1 these are the core's loads and stores; for the others, the
// lines that the level above fetches (read) and writes back (written).
struct traffic {
	double read, written;
};

// The work of a program, or of a part of it.
struct counts {
	struct estimate seconds; // wall time without rlprof
	double working_seconds;  // thread-time without rlprof; sleeping and spinning are not work

	struct estimate flops;
	double flops_by_precision[PRECISION_COUNT];
	double flops_by_width[PRECISION_COUNT][WIDTH_COUNT];
	double flops_by_operation[PRECISION_COUNT][WIDTH_COUNT][OPERATION_COUNT];

	double instructions; // the program's own, outside the kernel
	double int_ops;      // the lanes of vector integer arithmetic
	double int_ops_by_width[ELEMENT_COUNT][WIDTH_COUNT];

	struct estimate dram_bytes; // `high` is never 0
	struct traffic traffic[LEVEL_COUNT];
	double nontemporal_bytes; // the part of DRAM writes that fetched no line first

	struct causes causes;
	struct main_arrays arrays; // of a function or a loop
};

enum flop_source { FLOPS_FROM_PMU, FLOPS_FROM_INSTRUMENT };
enum dram_source {
	DRAM_FROM_NOWHERE,
	DRAM_FROM_UNCORE,
	DRAM_FROM_CORE_EVENTS,
	DRAM_FROM_SIMULATION,
	DRAM_FROM_CORE_EVENTS_AND_SIMULATION, // the reads from the first, and the writes from the second
};

// The two totals of a run that was both translated and counted; see joint.h. All zeros for any other run.
struct joint {
	int dram_source; // of the counters
	// If the counters saw only reads, the DRAM bytes and range of `measured` are those of the reads.
	struct counts measured, simulated;
	// The CPU time of the work that the counters saw beside the program's: the translator's, and with the
	// memory controllers that of other processes.
	double translator_seconds, others_seconds;
};

// The size in bytes of one instance of each cache; 0 where the level does not exist.
struct cache_sizes {
	size_t l1, l2, l3;
};

// A list of functions, loops or regions; see parts.h. All zeros is an empty list.
struct parts {
	struct part *items;
	size_t count, capacity;
};

// A tree of calls; see stacks.h. All zeros is an empty one.
struct stacks {
	struct stack_node *items;
	size_t count;
	void *index;
};

// See array_list.h. All zeros is an empty list.
struct array_list {
	struct array *items;
	size_t count;
	void *index;
};

struct thread_work {
	int process, id; // as the kernel numbers them
	double flops, busy_seconds;
};

// What a process saw of whole sockets. It lets the ranks of a job count each socket's DRAM traffic once.
struct socket_view {
	int count;           // the machine's sockets; not above 0 if none was watched
	int mask;            // a bit for each socket whose traffic is in `bytes`
	double busy_seconds; // the CPU time of all programs on those sockets
	struct estimate bytes;
};

struct measurement {
	struct counts total;
	struct parts functions, regions; // the functions add up to the total, less its idle time
	struct parts timeline;           // see timeline.h
	struct parts callers, lines;
	struct stacks stacks;
	struct array_list arrays;
	struct thread_work *threads;
	size_t thread_count;
	enum flop_source flop_source;
	enum dram_source dram_source;
	struct joint joint;
	struct socket_view sockets;          // with DRAM_FROM_UNCORE
	struct cache_sizes simulated_caches; // with DRAM_FROM_SIMULATION
	double user_seconds, system_seconds; // CPU time without rlprof
	double idle_seconds;                 // wall time in which no thread ran
	double page_faults;
	bool incomplete; // some of the program's code ran uncounted; a note says which
	struct notes notes;
};

static inline struct estimate exactly(double value)
{
	return (struct estimate){value, value, value};
}

static inline void estimate_accumulate(struct estimate *sum, struct estimate addend)
{
	*sum = (struct estimate){sum->value + addend.value, sum->low + addend.low, sum->high + addend.high};
}

static inline struct estimate estimate_scaled(struct estimate estimate, double factor)
{
	return (struct estimate){estimate.value * factor, estimate.low * factor, estimate.high * factor};
}

// Makes every number "not counted".
void counts_init(struct counts *counts);
// Makes every number 0, to start a sum.
void counts_zero(struct counts *counts);
// Adds every number, seconds and the ends of ranges too. A sum with "not counted" is not counted.
void counts_add(struct counts *sum, const struct counts *counts);
// The counts of a share of the time, supposing that the work is spread evenly over it.
struct counts counts_share(const struct counts *counts, double share);
// Rounds all bytes. Scaling up samples leaves fractions, whose sums would change when saved to 15 digits.
struct counts counts_in_whole_bytes(struct counts counts);
// Makes the DRAM traffic "not counted".
void counts_forget_dram(struct counts *counts);

// Scales the flops, the integer work, the instructions and the bytes of the caches.
void counts_scale_work(struct counts *counts, double factor);

// The bytes that the level served, in both directions.
double counts_bytes(const struct counts *counts, enum level level);
double counts_int_ops_of_element(const struct counts *counts, enum element element);

void measurement_init(struct measurement *measurement);
void measurement_release(struct measurement *measurement);
