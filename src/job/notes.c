#include "job/notes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "job/sums.h"
#include "util/util.h"

struct rank_note {
	char *text;    // in the words of `rank`
	int rank;      // the lowest that has it
	int last_rank; // one rank may have several of a kind
	size_t ranks;
};

static char *without_numbers(const char *text)
{
	char *kind = xstrdup(text), *end = kind;
	for (; *text; text++)
		if (!isdigit((unsigned char)*text) && *text != '.')
			*end++ = *text;
	*end = '\0';
	return kind;
}

static void add(struct rank_notes *notes, int rank, const char *text)
{
	char *kind = without_numbers(text);
	size_t place = place_of(&notes->places, kind, notes->count);
	free(kind);
	if (place == notes->count) {
		notes->notes = xreallocarray(notes->notes, ++notes->count, sizeof(*notes->notes));
		notes->notes[place] = (struct rank_note){xstrdup(text), rank, rank, 1};
	}
	struct rank_note *note = &notes->notes[place];
	note->ranks += rank != note->last_rank;
	note->last_rank = rank;
	if (rank < note->rank) {
		free(note->text);
		note->text = xstrdup(text);
		note->rank = rank;
	}
}

static bool begins_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

void rank_notes_add(struct rank_notes *notes, const struct result *rank)
{
	for (char **note = rank->notes; *note; note++)
		if (rank->job.sockets.count <= 0 ||
		    !(begins_with(*note, NOTE_ON_OTHER_WORK) || begins_with(*note, NOTE_ON_OTHER_SOCKETS)))
			add(notes, rank->rank, *note);
	if (rank->exit_status > 0) {
		char *failure = xasprintf("It ended with status %d.", rank->exit_status);
		add(notes, rank->rank, failure);
		free(failure);
	}
}

void rank_notes_copy_to(const struct rank_notes *notes, struct result *job)
{
	enum { MOST_SHOWN = 20 };
	for (size_t i = 0; i < notes->count && i < MOST_SHOWN; i++) {
		const struct rank_note *note = &notes->notes[i];
		if (note->ranks == 1)
			result_add_note(job, "Rank %d: %s", note->rank, note->text);
		else
			result_add_note(job, "Rank %d, and %zu more like it: %s", note->rank, note->ranks - 1,
					note->text);
	}
	if (notes->count > MOST_SHOWN)
		result_add_note(job, "The ranks' own files have %zu more notes.", notes->count - MOST_SHOWN);
}

void rank_notes_release(struct rank_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->notes[i].text);
	free(notes->notes);
	json_decref(notes->places);
}
