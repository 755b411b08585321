#include "job/notes.h"

#include <stdlib.h>

#include "util/key_index.h"
#include "util/util.h"

struct rank_note {
	struct note note;
	int last_rank; // one rank may have several of a kind
};

static void add(struct rank_notes *notes, int rank, const struct note *note)
{
	char *kind = note_kind(note);
	size_t place = key_index(&notes->places, kind, notes->count);
	free(kind);
	if (place == notes->count) {
		notes->notes = xreallocarray(notes->notes, ++notes->count, sizeof(*notes->notes));
		notes->notes[place] = (struct rank_note){.last_rank = -1};
	}
	struct rank_note *kept = &notes->notes[place];
	int ranks = kept->note.ranks + (rank != kept->last_rank);
	if (kept->note.ranks == 0 || rank < kept->note.rank) {
		note_release(&kept->note);
		kept->note = note_copy(note);
		kept->note.rank = rank;
	}
	kept->note.ranks = ranks;
	kept->last_rank = rank;
}

// What one rank took for other work may be the other ranks', so the merge judges that for the whole job.
static bool is_judged_anew(const struct note *note, const struct result *rank)
{
	return rank->job.sockets.count > 0 &&
	       (note->code == NOTE_OTHER_WORK || note->code == NOTE_OTHER_SOCKETS);
}

static bool is_settled_by_merging(const struct note *note)
{
	return note->code == NOTE_FILE_FOR_EACH_RANK || note->code == NOTE_DRAM_IN_OTHER_RANK;
}

void rank_notes_add(struct rank_notes *notes, const struct result *rank)
{
	for (size_t i = 0; i < rank->notes.count; i++)
		if (!is_judged_anew(&rank->notes.items[i], rank) &&
		    !is_settled_by_merging(&rank->notes.items[i]))
			add(notes, rank->rank, &rank->notes.items[i]);
	if (rank->exit_status > 0)
		add(notes, rank->rank,
		    &(struct note){.code = NOTE_RANK_FAILED, .numbers = {rank->exit_status}});
}

void rank_notes_copy_to(const struct rank_notes *notes, struct result *job)
{
	enum { MOST_SHOWN = 20 };
	for (size_t i = 0; i < notes->count && i < MOST_SHOWN; i++)
		notes_add(&job->notes, notes->notes[i].note);
	if (notes->count > MOST_SHOWN)
		notes_add(&job->notes, (struct note){.code = NOTE_MORE_IN_RANKS,
						     .numbers = {(double)(notes->count - MOST_SHOWN)}});
}

void rank_notes_release(struct rank_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		note_release(&notes->notes[i].note);
	free(notes->notes);
	json_decref(notes->places);
}
