// A result has each note twice: as a sentence in "notes", and at the same index of "note_codes".
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/fields.h"
#include "model/notes.h"
#include "util/jsonio.h"
#include "util/util.h"

// These names are part of the format, and docs/formats.md lists them.
static const struct {
	const char *code, *numbers[NOTE_NUMBERS];
} names[NOTE_CODE_COUNT] = {
	[NOTE_SENTENCE] = {"sentence", {NULL}},
	[NOTE_UNCOUNTED_FORMAT] = {"uncounted-format", {NULL}},
	[NOTE_UNCOUNTED_PRIVILEGED] = {"uncounted-privileged", {NULL}},
	[NOTE_UNCOUNTED_UNREACHABLE] = {"uncounted-unreachable", {NULL}},
	[NOTE_UNCOUNTED_INSTRUCTION] = {"uncounted-instruction", {NULL}},
	[NOTE_UNCOUNTED_SEGMENT] = {"uncounted-segment", {NULL}},
	[NOTE_UNCOUNTED_SANDBOX] = {"uncounted-sandbox", {NULL}},
	[NOTE_UNCOUNTED_DEBUGGER] = {"uncounted-debugger", {NULL}},
	[NOTE_UNCOUNTED_LIMIT] = {"uncounted-limit", {NULL}},
	[NOTE_UNCOUNTED_UNTRACEABLE] = {"uncounted-untraceable", {NULL}},
	[NOTE_UNCOUNTED_RESTARTABLE] = {"uncounted-restartable", {NULL}},
	[NOTE_UNCOUNTED_SHADOW_STACK] = {"uncounted-shadow-stack", {NULL}},
	[NOTE_UNCOUNTED_PROCESSES] = {"uncounted-processes", {"processes"}},
	[NOTE_STILL_RUNNING] = {"still-running", {"processes"}},
	[NOTE_STAYS_TRANSLATED] = {"stays-translated", {NULL}},
	[NOTE_UNWRITTEN_MEMORY] = {"unwritten-memory", {"bytes"}},
	[NOTE_UNKNOWN_PYTHON] = {"unknown-python", {NULL}},
	[NOTE_NO_OWN_LINES] = {"no-own-lines", {NULL}},
	[NOTE_CPU_CAVEAT] = {"cpu-caveat", {NULL}},
	[NOTE_COUNTERS_LOST] = {"counters-lost", {"followed_seconds", "cpu_seconds"}},
	[NOTE_UNCOUNTED_CORES] = {"uncounted-cores", {"share"}},
	[NOTE_MULTIPLEXED] = {"multiplexed", {"share"}},
	[NOTE_FLOPS_UNKNOWN] = {"flops-unknown", {NULL}},
	[NOTE_FLOPS_UPPER_BOUND] = {"flops-upper-bound", {NULL}},
	[NOTE_NO_PRECISION] = {"no-precision", {NULL}},
	[NOTE_NO_WIDTH] = {"no-width", {NULL}},
	[NOTE_NO_PRECISION_OR_WIDTH] = {"no-precision-or-width", {NULL}},
	[NOTE_NO_DRAM_COUNTER] = {"no-dram-counter", {NULL}},
	[NOTE_DRAM_UNKNOWN] = {"dram-unknown", {NULL}},
	[NOTE_DRAM_READS_ONLY] = {"dram-reads-only", {NULL}},
	[NOTE_DRAM_WRITES_ESTIMATED] = {"dram-writes-estimated", {NULL}},
	[NOTE_IDLE_TRAFFIC] = {"idle-traffic", {"share", "gb_per_s"}},
	[NOTE_OTHER_WORK] = {"other-work", {"other_seconds", "cpu_seconds"}},
	[NOTE_OTHER_SOCKETS] = {"other-sockets", {NULL}},
	[NOTE_NO_SAMPLES] = {"no-samples", {NULL}},
	[NOTE_FLOPS_UNSAMPLED] = {"flops-unsampled", {NULL}},
	[NOTE_STACKS_CUT] = {"stacks-cut", {"share"}},
	[NOTE_SAMPLES_LOST] = {"samples-lost", {"records"}},
	[NOTE_REGION_UNENDED] = {"region-unended", {"regions"}},
	[NOTE_REGION_UNBEGUN] = {"region-unbegun", {"regions"}},
	[NOTE_REGION_NAME_CUT] = {"region-name-cut", {"regions", "limit"}},
	[NOTE_REGION_TOO_DEEP] = {"region-too-deep", {"regions", "limit"}},
	[NOTE_REGION_OUT_OF_ROOM] = {"region-out-of-room", {"regions"}},
	[NOTE_REGION_NO_COUNTERS] = {"region-no-counters", {"regions"}},
	[NOTE_TOO_MANY_REGIONS] = {"too-many-regions", {"limit"}},
	[NOTE_REGIONS_UNREACHABLE] = {"regions-unreachable", {"process"}},
	[NOTE_REGIONS_IN_THREADS] = {"regions-in-threads", {NULL}},
	[NOTE_CPU_QUOTA] = {"cpu-quota", {"cpus", "share"}},
	[NOTE_STRETCH] = {"stretch", {"from", "to"}},
	[NOTE_SPAN] = {"span", {"from", "to"}},
	[NOTE_UNFINISHED] = {"unfinished", {NULL}},
	[NOTE_RUNS_DIFFER] = {"runs-differ", {"runs"}},
	[NOTE_RUN_FAILED] = {"run-failed", {"run", "planned", "used"}},
	[NOTE_RUN_INTERRUPTED] = {"run-interrupted", {"run", "planned", "used"}},
	[NOTE_EXACT_WORK_DIFFERS] = {"exact-work-differs", {NULL}},
	[NOTE_EXACT_TIME_DIFFERS] = {"exact-time-differs", {"seconds"}},
	[NOTE_REMOTE_RANKS] = {"remote-ranks", {NULL}},
	[NOTE_FILE_FOR_EACH_RANK] = {"file-for-each-rank", {"outputs"}},
	[NOTE_DRAM_IN_OTHER_RANK] = {"dram-in-other-rank", {NULL}},
	[NOTE_RANK_FAILED] = {"rank-failed", {"exit_status"}},
	[NOTE_RANKS_MISSING] = {"ranks-missing", {"gaps", "found", "size"}},
	[NOTE_RANKS_MISSING_OF_UNKNOWN] = {"ranks-missing-of-unknown", {"gaps", "found", "least_size"}},
	[NOTE_MIXED_SOURCES] = {"mixed-sources", {NULL}},
	[NOTE_MORE_IN_RANKS] = {"more-in-ranks", {"notes"}},
	[NOTE_JOB_OTHER_WORK] = {"job-other-work", {NULL}},
	[NOTE_JOB_OTHER_SOCKETS] = {"job-other-sockets", {NULL}},
	[NOTE_JOB_DRAM_CUT_SHORT] = {"job-dram-cut-short", {NULL}},
	[NOTE_JOB_DRAM_MISSING] = {"job-dram-missing", {NULL}},
	[NOTE_JOB_ROOFS_SCALED] = {"job-roofs-scaled", {NULL}},
	[NOTE_JOB_ABOVE_DRAM_ROOF] = {"job-above-dram-roof", {"l1", "l2", "l3"}},
};

// Returns whether all of the code's numbers are known.
static bool number_fields(struct fields fields, struct note *note)
{
	bool known = true;
	for (size_t i = 0; i < NOTE_NUMBERS && names[note->code].numbers[i]; i++) {
		field_number(fields, names[note->code].numbers[i], &note->numbers[i]);
		known &= !isnan(note->numbers[i]);
	}
	if (!fields.writing || note->ranks > 0) {
		field_integer(fields, "rank", &note->rank);
		field_integer(fields, "ranks", &note->ranks);
	}
	return known;
}

static json_t *note_to_json(struct note note)
{
	json_t *json = json_pack("{ss}", "code", names[note.code].code);
	number_fields((struct fields){.object = json, .writing = true}, &note);
	if (note.text_count > 0)
		json_object_set_new(json, "texts", json_array());
	for (size_t i = 0; i < note.text_count; i++)
		json_array_append_new(json_object_get(json, "texts"), jsonio_string(note.texts[i]));
	return json;
}

void notes_to_json(const struct notes *notes, note_wording *wording, json_t *result)
{
	json_t *sentences = json_array(), *codes = json_array();
	for (size_t i = 0; i < notes->count; i++) {
		char *sentence = wording(&notes->items[i]);
		json_array_append_new(sentences, jsonio_string(sentence));
		json_array_append_new(codes, note_to_json(notes->items[i]));
		free(sentence);
	}
	json_object_set_new(result, "notes", sentences);
	json_object_set_new(result, "note_codes", codes);
}

static bool find_code(const char *name, enum note_code *code)
{
	for (*code = 0; name && *code < NOTE_CODE_COUNT; ++*code)
		if (strcmp(name, names[*code].code) == 0)
			return true;
	return false;
}

// Returns false if there is no code that this release can use, as in the file of an earlier or a later one.
static bool add_from_code(struct notes *notes, json_t *json)
{
	struct note read = {0};
	const char *bad_key = NULL;
	if (!find_code(json_string_value(json_object_get(json, "code")), &read.code) ||
	    !number_fields((struct fields){.object = json, .bad_key = &bad_key}, &read) || bad_key)
		return false;
	struct note *note = notes_add(notes, read);
	const json_t *texts = json_object_get(json, "texts");
	for (size_t i = 0; i < json_array_size(texts); i++)
		note_add_text(note, "%s", json_string_value(json_array_get(texts, i)) ?: "");
	return true;
}

// Release 0.1.0 saved sentences alone. Merging a job acts on two of them, so those two get their codes back.
// The words are that release's, and must stay when the report's change.
static void add_from_sentence(struct notes *notes, const char *sentence)
{
	struct note other_work = {.code = NOTE_OTHER_WORK};
	// NOLINTNEXTLINE(cert-err34-c): a sentence that does not convert is kept as it is
	if (sscanf(sentence,
		   "DRAM bytes are doubtful: the counters see whole sockets, where other work took %lf CPU "
		   "seconds to the program's %lf",
		   &other_work.numbers[0], &other_work.numbers[1]) == 2)
		notes_add(notes, other_work);
	else if (strcmp(sentence, "Other sockets were busy, so their DRAM traffic is left out, with any that "
				  "the program caused there.") == 0)
		notes_add_code(notes, NOTE_OTHER_SOCKETS);
	else
		note_add_text(notes_add_code(notes, NOTE_SENTENCE), "%s", sentence);
}

const char *notes_from_json(const json_t *result, struct notes *notes)
{
	const json_t *sentences = json_object_get(result, "notes");
	const json_t *codes = json_object_get(result, "note_codes");
	if (sentences && !json_is_null(sentences) && !json_is_array(sentences))
		return "notes";
	// A script that knows only "notes" may have added or removed some.
	if (json_array_size(codes) != json_array_size(sentences))
		codes = NULL;
	for (size_t i = 0; i < json_array_size(sentences); i++) {
		const char *sentence = json_string_value(json_array_get(sentences, i));
		if (!sentence)
			return "notes";
		if (!add_from_code(notes, json_array_get(codes, i)))
			add_from_sentence(notes, sentence);
	}
	return NULL;
}
