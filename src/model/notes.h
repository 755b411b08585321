// What the user should know about the quality of a run's numbers. A note is a code with arguments, and
// words/note_text.c has its words.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

// Each comment lists a code's numbers in order, and then its texts. notes_json.c has their names in files.
enum note_code {
	NOTE_SENTENCE, // text: a saved note for which this release has no code

	// The translator. Each reason for running uncounted has the program's name as its text.
	NOTE_UNCOUNTED_FORMAT,
	NOTE_UNCOUNTED_PRIVILEGED,
	NOTE_UNCOUNTED_UNREACHABLE,
	NOTE_UNCOUNTED_INSTRUCTION,
	NOTE_UNCOUNTED_SEGMENT,
	NOTE_UNCOUNTED_SANDBOX,
	NOTE_UNCOUNTED_DEBUGGER,
	NOTE_UNCOUNTED_LIMIT,
	NOTE_UNCOUNTED_UNTRACEABLE,
	NOTE_UNCOUNTED_RESTARTABLE,
	NOTE_UNCOUNTED_SHADOW_STACK,
	NOTE_UNCOUNTED_PROCESSES, // processes
	NOTE_STILL_RUNNING,       // processes; texts: the names of the first few
	NOTE_STAYS_TRANSLATED,
	NOTE_UNWRITTEN_MEMORY, // bytes
	NOTE_UNKNOWN_PYTHON,
	NOTE_NO_OWN_LINES,

	// Hardware counters.
	NOTE_CPU_CAVEAT,      // text: the `note` of the CPU's file in events/
	NOTE_COUNTERS_LOST,   // seconds followed, CPU seconds
	NOTE_UNCOUNTED_CORES, // share of the time
	NOTE_MULTIPLEXED,     // share of the time that was counted
	NOTE_FLOPS_UNKNOWN,
	NOTE_FLOPS_UPPER_BOUND,
	NOTE_NO_PRECISION,
	NOTE_NO_WIDTH,
	NOTE_NO_PRECISION_OR_WIDTH,
	NOTE_NO_DRAM_COUNTER,
	NOTE_DRAM_UNKNOWN,
	NOTE_DRAM_READS_ONLY,
	NOTE_DRAM_WRITES_ESTIMATED,
	NOTE_IDLE_TRAFFIC, // share of all traffic, GB/s
	NOTE_OTHER_WORK,   // its CPU seconds, the program's
	NOTE_OTHER_SOCKETS,
	NOTE_NO_SAMPLES, // text: the reason
	NOTE_FLOPS_UNSAMPLED,
	NOTE_STACKS_CUT,   // share of the time
	NOTE_SAMPLES_LOST, // records

	// Regions. The first six have the number of regions, and the names of the first few as texts.
	NOTE_REGION_UNENDED,
	NOTE_REGION_UNBEGUN,
	NOTE_REGION_NAME_CUT, // and the most bytes
	NOTE_REGION_TOO_DEEP, // and the greatest depth
	NOTE_REGION_OUT_OF_ROOM,
	NOTE_REGION_NO_COUNTERS,
	NOTE_TOO_MANY_REGIONS,    // the limit
	NOTE_REGIONS_UNREACHABLE, // rlprof's process ID
	NOTE_REGIONS_IN_THREADS,

	// Runs, --repeat and --exact.
	NOTE_CPU_QUOTA, // CPUs, the share of the time for which it throttled
	NOTE_STRETCH,   // its start and end, in seconds of wall time from the program's start
	NOTE_SPAN,      // of a saved run: its start and end, on the axis of the timeline
	NOTE_UNFINISHED,
	NOTE_RUNS_DIFFER,     // runs
	NOTE_RUN_FAILED,      // which run, runs planned, runs used
	NOTE_RUN_INTERRUPTED, // the same
	NOTE_EXACT_WORK_DIFFERS,
	NOTE_EXACT_TIME_DIFFERS, // the untouched runs' seconds

	// Jobs.
	NOTE_REMOTE_RANKS,
	NOTE_FILE_FOR_EACH_RANK, // outputs; texts: their patterns on the ranks after the first
	NOTE_DRAM_IN_OTHER_RANK,
	NOTE_RANK_FAILED,              // exit status
	NOTE_RANKS_MISSING,            // gaps, ranks found, the job's size; texts: the first gaps, as "3-5"
	NOTE_RANKS_MISSING_OF_UNKNOWN, // the same, with the least size that the job can have
	NOTE_MIXED_SOURCES,
	NOTE_MORE_IN_RANKS, // notes
	NOTE_JOB_OTHER_WORK,
	NOTE_JOB_OTHER_SOCKETS,
	NOTE_JOB_DRAM_CUT_SHORT,
	NOTE_JOB_DRAM_MISSING,
	NOTE_JOB_ROOFS_SCALED,
	NOTE_JOB_ABOVE_DRAM_ROOF, // the bytes of the machine's L1, L2 and L3

	NOTE_CODE_COUNT
};

enum { NOTE_NUMBERS = 3 };

struct note {
	enum note_code code;
	double numbers[NOTE_NUMBERS];
	char **texts; // which may hold any bytes
	size_t text_count;
	// In a merged job: how many ranks had a note of this kind, and the lowest, whose arguments these are.
	int ranks, rank;
};

// All zeros is an empty list.
struct notes {
	struct note *items;
	size_t count;
};

// Appends a copy. The pointer holds until the next addition.
//     notes_add(notes, (struct note){.code = NOTE_UNWRITTEN_MEMORY, .numbers = {bytes}});
struct note *notes_add(struct notes *notes, struct note note);
// Appends a note that has no numbers.
struct note *notes_add_code(struct notes *notes, enum note_code code);
// Appends a text to a note that is in a list.
void note_add_text(struct note *note, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The first note with the code, or NULL.
const struct note *notes_find(const struct notes *notes, enum note_code code);

// Whether it holds only where the DRAM bytes are those of hardware counters.
bool note_is_about_measured_dram(const struct note *note);

// A key that is equal for notes that differ only in numbers, those within texts too, as in "worker12". The
// caller frees it.
char *note_kind(const struct note *note);

struct note note_copy(const struct note *note);
void note_release(struct note *note);
struct notes notes_copy(const struct notes *notes);
void notes_release(struct notes *notes);

// Returns the sentences of a note, for the caller to free.
typedef char *note_wording(const struct note *note);

// Sets a result's "notes" and "note_codes".
void notes_to_json(const struct notes *notes, note_wording *wording, json_t *result);
// Returns NULL, or the key whose value is wrong. The caller releases `notes` either way.
const char *notes_from_json(const json_t *result, struct notes *notes);
