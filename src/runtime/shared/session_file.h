// The layout of the session file: sparse memory that rlprof shares with every translated process, so
// that counts survive _exit, a crash and SIGKILL. The runtime writes it and never waits for rlprof.
//
//   slot 0   struct session | the decoder's library | last-cache models | copies of files that have no name
//   slot n   struct process_data | the counters of thread 0, 1, ...
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "records/kinds.h"
#include "regions/table.h"
#include "runtime/arch.h"
#include "runtime/shared/excerpt_slot.h"
#include "runtime/shared/extents.h"
#include "runtime/shared/line_sample.h"

#define RUNTIME_VARIABLE "RLPROF_RUNTIME="

#define SLOT_BYTES (1ul << 37)
#define DECODER_OFFSET (1ul << 24)
#define LAST_CACHES_OFFSET (1ul << 26)
#define IMAGES_OFFSET (1ul << 36)
#define THREADS_OFFSET (1ul << 28)

enum {
	MAX_PROCESSES = 4096, // alive at one time
	MAX_THREADS = 8000,   // alive at one time in a process
	MAX_BLOCKS = 1 << 20,
	MAX_COUNTERS = 1 << 21,
	MAX_CONTEXTS = 1 << 16,
	MAX_COUNT_RECORDS = 1 << 21,
	MAX_MISS_RECORDS = 1 << 19,
	MAX_CALLS = 1 << 17,
	MAX_SCRIPT_LINES = 1 << 15,
	SCRIPT_TEXT_BYTES = 1 << 21,
	MAX_PATHS = 1 << 18,
	MAX_WEIGHT_RECORDS = 1 << 18,
	MAX_ARRAYS = 1 << 15,
	MAX_ARRAY_MISS_RECORDS = 1 << 18,
	ARRAY_FILES_BYTES = 1 << 18,
	RECORD_BUCKETS = 1 << 17,
	MAX_MAPPINGS = 8192,
	PATHS_BYTES = 1 << 21,
	SAMPLE_RING = 1 << 15,
	MAX_CPUS = 4096,
	MAX_LAST_CACHES = 256,
	MAX_ESCAPES = 16,
	MAX_EXEC_REQUESTS = 256,
	NAME_BYTES = 32,
	PROBE_BYTES = 64,
	LARGEST_IMAGE_BYTES = 1 << 30,
	PROBED_ISSUE_SLOTS = 24000,
	NO_BLOCK = 0, // the id that takes time which no sample placed
	NO_CALL = 0,
	NO_MAPPING = 0,      // that of code which came from no file
	PROGRAM_MAPPING = 1, // the runtime maps the program itself before anything else
};

#define THREAD_COUNTER_BYTES (MAX_COUNTERS * sizeof(int64_t))

enum { FLOP_TERMS = 6 };

// The work of one run of a block. Integer operations share the terms with flops, which keeps blocks small:
// their kind is FLOP_KINDS + integer_kind().
struct block_work {
	uint16_t loaded, stored, nontemporal; // bytes; `stored` includes `nontemporal`
	uint16_t flops[FLOP_TERMS];
	uint8_t flop_kinds[FLOP_TERMS];
};

struct block_record {
	uint64_t address;
	uint16_t instructions : 15, pauses : 1;
	struct block_work work;
	uint16_t mapping; // index into process_data.mappings
	uint16_t length : 12, exit : 4;
	int32_t target_distance; // of a jump or branch, from the block's end
};

// A file from which code was mapped.
struct mapping_record {
	uint64_t base; // the address that the file's first byte would have
	uint64_t device, inode, size, modified_ns;
	// If the file's code was replaced at its address, this says by what: the same code is taken to be
	// there if the bytes at `probe_address` are the file's. Otherwise that address is 0.
	uint64_t probe_address;
	uint8_t probe[PROBE_BYTES];
	uint32_t replacement; // a mapping
	uint32_t path;        // offset into process_data.paths
	uint64_t image;       // where the session file has a copy of a file that had no name, or 0
};

// There is one for each set of counters. Once a process has had many threads, new ones reuse the sets of
// those that have ended.
struct thread_record {
	_Alignas(LINE_BYTES) uint64_t busy_ns;
	int32_t id;
	uint32_t users;
};

enum { PACE_ONE = 1 << 16 };

// The time since a thread's previous sample, and where the thread was at this one.
struct sample_record {
	uint32_t block;
	uint16_t context, version;
	uint32_t slice;
	uint32_t ns, runnable_ns; // on a CPU; and on a CPU or waiting for one
	// The time that an instruction took just then in the fast version over that in the traced one, in
	// units of 1 / PACE_ONE; 0 if it was not measured.
	uint32_t pace;
	// Of `ns`, what the kernel spent on the thread's behalf.
	uint32_t system_call_ns, fault_ns;
	uint32_t system_calls, faults;
	uint32_t path; // NO_PATH if it was not found
};

// Says which block a counter belongs to. A superblock has a counter for each of its blocks, and bumps only
// the one where it was left. So with counts of 1, 2 and 7, its blocks ran 10, 9 and 7 times.
struct counter_record {
	uint32_t block : 20, version : 1, includes_previous : 1;
	uint32_t is_overhead : 1;   // it counts inserted instructions, and no runs of its block
	uint32_t is_tight : 1;      // it counts the iterations of a tight loop
	uint32_t repeats : 1;       // it counts the iterations of any loop that is one fragment
	uint16_t inserted, retired; // the translator's and the program's instructions in one count
	uint16_t code_bytes;        // of them both, as translated
};

// Each keyed record starts with this. The runtime finds records through `next`.
struct record_key {
	uint32_t item;
	union {
		struct {
			uint16_t context, coverage;
		};
		uint32_t path;
	};
	uint32_t next;
};

// The item is a region, which this context adds to the one in its key.
struct context_record {
	struct record_key key;
	uint64_t cpu_ns[ACTIVITY_COUNT];
};

// The item is a counter. The part of its count that is in no such record belongs to ROOT_CONTEXT and
// COVERAGE_LAST.
struct count_record {
	struct record_key key;
	int64_t count;
};

// In sampled lines, by the level that served them.
struct misses {
	uint64_t lines[LEVEL_COUNT][DIRECTION_COUNT];
	uint64_t marginal[DIRECTION_COUNT]; // what a last cache with one way less would have missed besides
	uint64_t unwritten;                 // loads of memory that was never written
};

// The item is a block.
struct miss_record {
	struct record_key key;
	struct misses misses;
};

// A call instruction that was on a stack.
struct call_record {
	uint64_t address; // of its last byte
	uint64_t callee;  // past any stub; 0 if the instruction does not name it
	uint16_t mapping, callee_mapping;
};

// A line of a Python script. The names are offsets into process_data.script_text.
struct script_line_record {
	uint32_t file, function;
	int32_t line, function_line;
};

// The item is the step's value, times PATH_STEP_COUNT, plus its kind.
struct path_record {
	struct record_key key;
	uint32_t frame_bytes; // from its last return address to the next one that was found below it
};

enum { WEIGHT_ONE = 1 << 8 };

// The item is a block. These are estimates, from samples, of what it did for the path in its key.
struct weight_record {
	struct record_key key;
	uint64_t runs;
	uint64_t near_runs; // those of `runs` whose sample also saw the misses of L1 and L2
	uint64_t squares;   // sum(interval^2) / WEIGHT_ONE over the samples, for the variance of `runs`
	uint64_t lines[LEVEL_COUNT]; // that missed, in units of 1 / WEIGHT_ONE
};

// The memory of one origin. The item is its kind, plus ORIGIN_COUNT times the mapping of a file that has
// static data. The path is the call path that allocated it, or tells variables or mapped files apart.
struct array_record {
	struct record_key key;
	uint32_t serial;    // is the same in the processes that inherit it, and unique in the session
	uint32_t file_name; // of a mapped file: an offset into process_data.array_files
	bool is_inherited;  // so its path is of another process
	uint64_t address;   // of a variable, as the linker gave it
	uint64_t held_bytes, peak_bytes;
	uint64_t peak_from, peak_until; // in cycles; the latter is 0 while the peak lasts
};

// The item is a block, and the path is an array's index. It counts sampled lines, to or from DRAM.
struct array_miss_record {
	struct record_key key;
	uint64_t lines[DIRECTION_COUNT];
};

// Record 0 of each list has the key of all zeros, and is in no bucket.
struct record_index {
	uint32_t last_used;
	uint32_t buckets[RECORD_BUCKETS];
};

struct process_data {
	struct block_record blocks[MAX_BLOCKS];
	struct counter_record counters[MAX_COUNTERS];
	struct context_record contexts[MAX_CONTEXTS];
	struct count_record counts[MAX_COUNT_RECORDS];
	struct miss_record misses[MAX_MISS_RECORDS];
	struct call_record calls[MAX_CALLS];
	struct script_line_record script_lines[MAX_SCRIPT_LINES];
	char script_text[SCRIPT_TEXT_BYTES];
	struct path_record call_paths[MAX_PATHS];
	struct weight_record weights[MAX_WEIGHT_RECORDS];
	struct record_index context_index, count_index, miss_index, path_index, weight_index;
	struct array_record arrays[MAX_ARRAYS];
	struct array_miss_record array_misses[MAX_ARRAY_MISS_RECORDS];
	struct record_index array_index, array_miss_index;
	struct extents extents;
	char array_files[ARRAY_FILES_BYTES];
	uint32_t open_counts[MAX_REGIONS]; // how many threads have each region open
	struct mapping_record mappings[MAX_MAPPINGS];
	char paths[PATHS_BYTES];
	struct thread_record threads[MAX_THREADS];
	struct sample_record samples[SAMPLE_RING];
};

_Static_assert(offsetof(struct process_data, blocks) == 0, "inherited blocks are whole pages");
_Static_assert(sizeof(struct process_data) <= THREADS_OFFSET, "threads follow the process");
_Static_assert(THREADS_OFFSET + MAX_THREADS * THREAD_COUNTER_BYTES <= SLOT_BYTES, "threads fit the slot");

// A slot is kept after its process has been harvested, for as long as others inherit blocks from it.
enum slot_state { SLOT_FREE, SLOT_LIVE, SLOT_ENDED, SLOT_KEPT };

struct process_record {
	uint32_t state;
	int32_t pid; // 0 while unknown, or in another PID namespace
	uint32_t block_count, counter_count, thread_count;
	uint32_t mapping_count, path_bytes, sample_count;
	uint32_t call_count, script_line_count, script_text_bytes; // the first of each list is unused
	uint32_t python_mapping;                                   // that of its interpreter, or NO_MAPPING
	uint64_t regions_active_at; // when it last accounted for time, if it has marked any region
	uint64_t own_bytes;         // memory that the runtime touched
	uint64_t resident_bytes;    // of the program's data, at their peak
	uint64_t code_bytes; // resident, of its libraries and the runtime; see instrument/resident_code.h
	// A fork child's first block records are not copied. This many bytes of them are in an ancestor's
	// slot.
	uint32_t inherited_bytes, ancestor_slot;
	bool has_generated_code;
	// See handover/hand_back.c.
	bool was_taken_over, is_native, is_leaving;
	uint32_t transfers;    // that threads are finishing; see partial_io.h
	uintptr_t syscall_end; // the address after the instruction that makes the program's calls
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
	// These keep a running process from being taken over.
	ESCAPE_UNTRACEABLE,
	ESCAPE_RESTARTABLE,
	ESCAPE_SHADOW_STACK,
};

struct escape_record {
	uint32_t reason;
	char name[NAME_BYTES];
};

// What the threads that could run were doing during one slice of wall time.
enum { SLICE_SHIFT = 21, SLICE_RING = 8192 };
// Threads add to the slices this long after the fact at most, and rlprof waits a little longer.
enum { SLICE_OPEN_NS = 900000000, SLICE_LAG_NS = 1000000000 };

struct slice {
	uint64_t ns[ACTIVITY_COUNT];
};

// A model simulates the sampled lines, in a cache that is smaller than the real one by the same factor.
struct cache_geometry {
	uint32_t sets, ways;
};

// The fields that threads write have cache lines of their own.
struct session {                         // NOLINT(clang-analyzer-optin.performance.Padding)
	char host_path[NAME_BYTES + 16]; // reopens this file, for exec
	char runtime_path[NAME_BYTES + 16];
	uint64_t device, inode, pid_namespace;
	uint64_t start_cycles, ns_per_cycle_q32;
	uint32_t last_cache_count;
	struct cache_geometry l1, l2, last;
	struct line_sample near_sample, last_sample; // the former is for L1 and L2
	struct isa_rules isa_rules;
	struct excerpt_effort excerpt_effort;
	uint32_t near_effort;       // how many times as often as usual the models of L1 and L2 run
	uint32_t timer_resumptions; // for each tick; see time_sampler.h
	uint32_t most_thinning;     // likewise
	bool trace_everything;
	bool is_over; // the duration is, so new programs run natively
	bool has_unknown_python;
	bool host_gone;
	uint32_t holds; // goes up before rlprof lets go of threads that it has stopped

	// See residency.h.
	_Alignas(LINE_BYTES) uint64_t resident_bytes; // of all busy processes
	uint64_t unsettled_slice;                     // the latest with a miss or a new mapping
	uint64_t untraced_bytes;                      // became resident while no model looked
	bool has_evicted;

	// See struct cache_model.
	_Alignas(LINE_BYTES) uint64_t trial_misses;
	uint64_t trial_reuses;
	uint64_t latest_turn; // the thread that drained its address buffer last

	_Alignas(LINE_BYTES) uint64_t issue_probes; // each times PROBED_ISSUE_SLOTS
	uint64_t issue_cycles;                      // of them all

	_Alignas(LINE_BYTES) uint32_t slots_used;
	uint32_t line_owners,
		fork_children; // see line_tags.c; the latter have not ended or replaced their memory
	uint32_t array_serials;
	uint64_t image_bytes; // in use, from IMAGES_OFFSET
	// See exec_request.h.
	bool takes_over_execs;
	int32_t host_pid, exec_requests[MAX_EXEC_REQUESTS];
	uint32_t escape_count;
	struct escape_record escapes[MAX_ESCAPES];
	uint8_t last_cache_of_cpu[MAX_CPUS];
	struct process_record processes[MAX_PROCESSES]; // by slot; 0 is unused
	struct region_table regions;
	struct slice slices[SLICE_RING]; // a ring, emptied by rlprof
	struct slice late;               // the time of long system calls, whose slices had closed
	struct excerpt_header excerpt_headers[EXCERPT_SLOTS];
	struct excerpt_slot excerpt_slots[EXCERPT_SLOTS];
};

_Static_assert(sizeof(struct session) <= DECODER_OFFSET, "the decoder follows the session");

static inline uint64_t session_cycles_to_ns(const struct session *session, uint64_t cycles)
{
	return (uint64_t)(((unsigned __int128)cycles * session->ns_per_cycle_q32) >> 32);
}

static inline uint64_t last_cache_lines(const struct session *session)
{
	return (uint64_t)session->last.sets * session->last.ways;
}

static inline uint64_t last_cache_bytes(const struct session *session)
{
	return last_cache_lines(session) * group_bytes(&session->last_sample);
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
