#include "samples.h"

#include "job/notes.h"
#include "words/note_text.h"

static struct notes read_notes(const char *text)
{
	struct notes notes = {0};
	json_t *json = json_loads(text, 0, NULL);
	assert_non_null(json);
	assert_null(notes_from_json(json, &notes));
	json_decref(json);
	return notes;
}

static void assert_worded(const struct note *note, const char *expected)
{
	char *text = note_text(note);
	assert_string_equal(text, expected);
	free(text);
}

static struct notes one_of_each_code(void)
{
	struct notes notes = {0};
	for (enum note_code code = 0; code < NOTE_CODE_COUNT; code++) {
		struct note note = {.code = code, .numbers = {2, 3, 5000}, .ranks = (int)code % 3, .rank = 7};
		note_add_text(notes_add(&notes, note), "name");
	}
	return notes;
}

static void every_code_has_words_of_its_own(void **state)
{
	(void)state;
	char *texts[NOTE_CODE_COUNT];
	for (enum note_code code = 0; code < NOTE_CODE_COUNT; code++) {
		texts[code] = note_text(&(struct note){.code = code});
		bool brings_its_words = code == NOTE_SENTENCE || code == NOTE_CPU_CAVEAT;
		assert_int_equal(texts[code][0] == '\0', brings_its_words);
		for (enum note_code earlier = 0; earlier < code && !brings_its_words; earlier++)
			assert_string_not_equal(texts[code], texts[earlier]);
	}
	for (enum note_code code = 0; code < NOTE_CODE_COUNT; code++)
		free(texts[code]);
}

static void every_code_reads_back_with_its_arguments(void **state)
{
	(void)state;
	struct notes live = one_of_each_code(), saved = {0};
	json_t *json = json_object();
	notes_to_json(&live, note_text, json);
	assert_null(notes_from_json(json, &saved));
	assert_int_equal(saved.count, NOTE_CODE_COUNT);
	for (size_t i = 0; i < saved.count; i++) {
		assert_int_equal(saved.items[i].code, i);
		assert_worded(&saved.items[i],
			      json_string_value(json_array_get(json_object_get(json, "notes"), i)));
	}
	json_decref(json);
	notes_release(&live);
	notes_release(&saved);
}

// As release 0.1.0 wrote them.
#define OLD_OTHER_WORK                                                                                       \
	"DRAM bytes are doubtful: the counters see whole sockets, where other work took 4.9 CPU seconds to " \
	"the program's 0.1."
#define OLD_OTHER_SOCKETS                                                                               \
	"Other sockets were busy, so their DRAM traffic is left out, with any that the program caused " \
	"there."
#define OLD_UNTRACED                                                                                        \
	"Region 'a': mostly missed by the cache simulation, so the bytes are a guess from the rest of the " \
	"run. Use --exact."
static const char old_notes[] =
	"{\"notes\": [\"" OLD_OTHER_WORK "\", \"" OLD_OTHER_SOCKETS "\", \"" OLD_UNTRACED "\"]}";

static void sentences_without_codes_keep_their_words(void **state)
{
	(void)state;
	struct notes notes = read_notes(old_notes);
	assert_int_equal(notes.count, 3);
	assert_worded(&notes.items[0], OLD_OTHER_WORK);
	assert_worded(&notes.items[1], OLD_OTHER_SOCKETS);
	assert_worded(&notes.items[2], OLD_UNTRACED);
	notes_release(&notes);
}

static void a_merge_drops_old_sentences_on_other_work(void **state)
{
	(void)state;
	struct result rank = {.notes = read_notes(old_notes), .job.sockets.count = 2}, job = {0};
	struct rank_notes merged = {0};
	for (rank.rank = 2; rank.rank >= 0; rank.rank--)
		rank_notes_add(&merged, &rank);
	rank_notes_copy_to(&merged, &job);
	assert_int_equal(job.notes.count, 1);
	assert_worded(&job.notes.items[0], "Rank 0, and 2 more like it: " OLD_UNTRACED);
	rank_notes_release(&merged);
	notes_release(&rank.notes);
	notes_release(&job.notes);
}

static void the_sentence_stands_in_for_a_code_that_cannot_be_used(void **state)
{
	(void)state;
	static const char *const unusable[] = {"[{\"code\": \"of-a-later-release\"}]",
					       "[{\"code\": \"multiplexed\"}]",
					       "[{\"code\": \"multiplexed\", \"share\": -1}]",
					       "[{\"code\": \"no-width\"}, {\"code\": \"no-width\"}]",
					       "[7]",
					       "7"};
	for (size_t i = 0; i < ARRAY_LENGTH(unusable); i++) {
		char *file = xasprintf("{\"notes\": [\"As saved.\"], \"note_codes\": %s}", unusable[i]);
		struct notes notes = read_notes(file);
		assert_int_equal(notes.count, 1);
		assert_worded(&notes.items[0], "As saved.");
		notes_release(&notes);
		free(file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_code_has_words_of_its_own),
		cmocka_unit_test(every_code_reads_back_with_its_arguments),
		cmocka_unit_test(sentences_without_codes_keep_their_words),
		cmocka_unit_test(a_merge_drops_old_sentences_on_other_work),
		cmocka_unit_test(the_sentence_stands_in_for_a_code_that_cannot_be_used),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
