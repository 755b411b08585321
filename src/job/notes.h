// The ranks' notes, each kind once.
#pragma once

#include "model/result.h"

// Starts as all zeros.
struct rank_notes {
	struct rank_note *notes;
	size_t count;
	json_t *places;
};

// Notes that differ only in their numbers are of one kind. A rank that failed gets one too.
void rank_notes_add(struct rank_notes *notes, const struct result *rank);
void rank_notes_copy_to(const struct rank_notes *notes, struct result *job);
void rank_notes_release(struct rank_notes *notes);
