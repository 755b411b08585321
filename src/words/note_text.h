// The words of every note.
#pragma once

#include "model/notes.h"

// One or more sentences, for the caller to free. Users' text in them is not escaped.
char *note_text(const struct note *note);
