// The layout of the session file: sparse memory that rlprof shares with every translated process, so
// that counts survive _exit, a crash and SIGKILL. The runtime writes it and never waits for rlprof.
//
//   slot 0   struct session | libZydis | last-cache models
//   slot n   struct process_data | the counters of thread 0, 1, ...
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "instrument/cpuid_rules.h"
#include "instrument/region_data.h"
#include "instrument/statistics.h"
#include "model/kinds.h"

#define RUNTIME_VARIABLE "RLPROF_RUNTIME="

#define SLOT_BYTES (1ul << 37)
#define ZYDIS_OFFSET (1ul << 24)
#define LAST_CACHES_OFFSET (1ul << 26)
#define THREADS_OFFSET (1ul << 28)

enum {
	MAX_PROCESSES = 4096, // alive at one time
	MAX_THREADS = 8000,   // alive at one time in a process
	MAX_BLOCKS = 1 << 20,
	MAX_COUNTERS = 1 << 21,
	MAX_STATISTICS = 1 << 18,
	MAX_MAPPINGS = 8192,
	PATHS_BYTES = 1 << 21,
	SAMPLE_RING = 1 << 15,
	MAX_CPUS = 4096,
	MAX_LAST_CACHES = 256,
	MAX_ESCAPES = 16,
	NAME_BYTES = 32,
	LINE_BYTES = 64,
	PROBED_ISSUE_SLOTS = 24000,
	NO_BLOCK = 0,   // the id that takes time which no sample placed
	NO_MAPPING = 0, // that of code which came from no file
};

#define THREAD_COUNTER_BYTES (MAX_COUNTERS * sizeof(int64_t))

enum { FLOP_KINDS = PRECISION_COUNT * WIDTH_COUNT * OPERATION_COUNT, FLOP_TERMS = 6 };

static inline int flop_kind(enum precision precision, enum width width, enum operation operation)
{
	return (precision * WIDTH_COUNT + width) * OPERATION_COUNT + operation;
}

// The work of one run of a block.
struct tally {
	uint16_t loaded, stored, nontemporal; // bytes; `stored` includes `nontemporal`
	uint16_t flops[FLOP_TERMS];
	uint8_t flop_kinds[FLOP_TERMS];
};

// Where control can go after a block, within its function. A call goes on.
enum block_exit {
	BLOCK_COUNTS_UNITS, // not a block of its own: see enum units
	BLOCK_GOES_ON,
	BLOCK_JUMPS,
	BLOCK_BRANCHES,
	BLOCK_SWITCHES,
	BLOCK_RETURNS,
};

struct block_record {
	uint64_t address;
	uint32_t statistics; // index into process_data.statistics; 0 for none yet
	uint16_t instructions;
	uint16_t entries; // what one traced run writes to the address buffer
	struct tally tally;
	uint16_t mapping; // index into process_data.mappings
	uint16_t length : 12, exit : 4;
	int32_t target_distance; // of a jump or branch, from the block's end
};

// A file from which code was mapped.
struct mapping_record {
	uint64_t base; // the address that the file's first byte would have
	uint64_t device, inode, size, modified_ns;
	uint32_t path; // offset into process_data.paths
};

// Goes with a thread's counters. Once a process has had many threads, new ones take over from ended ones.
struct thread_record {
	_Alignas(LINE_BYTES) uint64_t busy_ns;
	int32_t id;
	uint32_t users;
};

struct sample_record {
	uint32_t block, slice;
	uint32_t ns, runnable_ns; // on a CPU; and that or waiting for one
};

// What a counter counts. A path has a counter for each of its blocks and bumps only the one where it
// was left, so such a count also applies to the counter before it.
struct counter_record {
	uint32_t block : 20, version : 1, includes_previous : 1;
	uint32_t inserted : 10; // instructions that the translator added to a run which ends with this count
};
enum { MAX_INSERTED = 1023 };

// Translating stands for all that the runtime does besides simulating.
enum activity {
	ACTIVITY_FAST,
	ACTIVITY_TRACED,
	ACTIVITY_SIMULATING,
	ACTIVITY_TRANSLATING,
	ACTIVITY_SPINNING,
	ACTIVITY_COUNT
};

struct region_share {
	uint32_t open_count; // threads that have it open
	uint64_t cpu_ns[ACTIVITY_COUNT];
};

// Entry 0 of each list is unused.
struct process_regions {
	struct region_share usage[MAX_REGIONS];
	struct region_count counts[MAX_REGION_COUNTS];
	struct region_statistics statistics[MAX_REGION_STATISTICS];
};

struct process_data {
	struct block_record blocks[MAX_BLOCKS];
	struct counter_record counters[MAX_COUNTERS];
	struct block_statistics statistics[MAX_STATISTICS];
	struct process_regions regions;
	struct mapping_record mappings[MAX_MAPPINGS];
	char paths[PATHS_BYTES];
	struct thread_record threads[MAX_THREADS];
	struct sample_record samples[SAMPLE_RING];
};

_Static_assert(sizeof(struct process_data) <= THREADS_OFFSET, "threads follow the process");
_Static_assert(THREADS_OFFSET + MAX_THREADS * THREAD_COUNTER_BYTES <= SLOT_BYTES, "threads fit the slot");

enum slot_state { SLOT_FREE, SLOT_LIVE, SLOT_ENDED };

struct process_record {
	uint32_t state;
	int32_t pid; // 0 while unknown, or in another PID namespace
	uint32_t block_count, counter_count, statistics_count, thread_count;
	uint32_t mapping_count, path_bytes, sample_count;
	uint64_t cpu_ns[ACTIVITY_COUNT];
	uint32_t region_counts_used, region_statistics_used;
	uint64_t regions_active_at; // when it last accounted for time, if it has marked any region
	uint64_t own_bytes;         // memory that the runtime touched
	char name[NAME_BYTES];
};

// Why code ran natively.
enum escape_reason {
	ESCAPE_NONE,
	ESCAPE_FORMAT,
	ESCAPE_PRIVILEGED,
	ESCAPE_UNREACHABLE,
	ESCAPE_INSTRUCTION,
	ESCAPE_SEGMENT,
	ESCAPE_SANDBOX,
	ESCAPE_DEBUGGER,
	ESCAPE_LIMIT,
};

struct escape_record {
	uint32_t reason;
	char name[NAME_BYTES];
};

// What the threads that could run were doing during one slice of wall time.
enum { SLICE_SHIFT = 21, TIMELINE_SLICES = 8192 };

struct slice {
	uint64_t ns[ACTIVITY_COUNT];
};

// All threads trace together, in windows. Times are session nanoseconds.
struct window_state {
	uint64_t phase;         // even while a window is open; half of it is the window's number
	uint64_t settled_phase; // `phase` + 1 once the window has met all that is in steady use
	uint64_t opened, closed;
	uint64_t cost, total_cost; // what tracing added to the last window, and to all
	uint64_t refill_time;      // to replace the last cache, untraced, at the last window's rate of misses
	uint64_t gap_before, untraced_duration; // the latter is how long it would have taken
	uint64_t restless_windows;              // left of those that follow a change in that rate
	bool is_doubtful;
	uint64_t trusted_age; // in windows: lines older than this are probably evicted
};

struct last_cache_state {
	_Alignas(LINE_BYTES) uint64_t window; // the one that the next three count for
	uint64_t touched, missed, doubted;    // distinct lines
	uint64_t recaptured; // hits on lines from before the previous window, over the whole run
};

// A model simulates one line in 2^shift, in a cache that is smaller by the same factor.
struct cache_geometry {
	uint32_t sets, ways, shift;
};

// The fields that threads write have cache lines of their own.
struct session {                         // NOLINT(clang-analyzer-optin.performance.Padding)
	char host_path[NAME_BYTES + 16]; // reopens this file, for exec
	uint64_t device, inode, pid_namespace;
	uint64_t start_cycles, ns_per_cycle_q32;
	uint32_t last_cache_count;
	struct cache_geometry l1, l2, last;
	struct cpuid_rules cpuid;
	bool careful_bytes, trace_everything;
	bool host_gone;

	_Alignas(LINE_BYTES) struct window_state window;

	_Alignas(LINE_BYTES) uint64_t issue_probes; // each times PROBED_ISSUE_SLOTS
	uint64_t issue_cycles;                      // of them all

	_Alignas(LINE_BYTES) uint32_t slots_used;
	uint32_t address_spaces; // ever made
	uint32_t escape_count;
	struct escape_record escapes[MAX_ESCAPES];
	uint32_t window_weights[WINDOW_WEIGHTS];
	uint8_t last_cache_of_cpu[MAX_CPUS];
	struct last_cache_state last_caches[MAX_LAST_CACHES];
	struct process_record processes[MAX_PROCESSES]; // by slot; 0 is unused
	struct region_table regions;
	struct slice timeline[TIMELINE_SLICES]; // a ring, emptied by rlprof
};

static inline uint64_t session_cycles_to_ns(const struct session *session, uint64_t cycles)
{
	return (uint64_t)(((unsigned __int128)cycles * session->ns_per_cycle_q32) >> 32);
}

static inline uint64_t last_cache_lines(const struct session *session)
{
	return (uint64_t)session->last.sets * session->last.ways;
}

// Returns the record to clear should the escape not happen after all, or NULL if all are taken.
static inline struct escape_record *session_note_escape(struct session *session, enum escape_reason reason,
							const char *name)
{
	__atomic_add_fetch(&session->escape_count, 1, __ATOMIC_RELAXED);
	for (struct escape_record *record = session->escapes; record < session->escapes + MAX_ESCAPES;
	     record++) {
		if (!__sync_bool_compare_and_swap(&record->reason, ESCAPE_NONE, reason))
			continue;
		int length = 0;
		for (; length < NAME_BYTES - 1 && name[length]; length++)
			record->name[length] = name[length];
		record->name[length] = '\0';
		return record;
	}
	return 0;
}

static inline void session_withdraw_escape(struct session *session, struct escape_record *record)
{
	__atomic_sub_fetch(&session->escape_count, 1, __ATOMIC_RELAXED);
	if (record)
		record->reason = ESCAPE_NONE;
}
