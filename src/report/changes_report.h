// What changed between two runs, for people and for programs. Text and Markdown show the notable parts, and
// CSV and JSON all.
#pragma once

#include <stdio.h>

#include "gate/changes.h"

// The names say which two runs these are. Markdown leaves the slowdowns to the caller, to go above all else.
void changes_text(FILE *out, const struct changes *changes, const char *old_name, const char *new_name);
void changes_markdown(FILE *out, const struct changes *changes, const char *old_name, const char *new_name);
void changes_csv(FILE *out, const struct changes *changes);
json_t *changes_to_json(const struct changes *changes);

// It writes nothing if there are none.
void slowdowns_markdown(FILE *out, const struct slowdowns *slowdowns);
