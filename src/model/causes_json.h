// Causes, their evidence and disassemblies in a saved result.
#pragma once

#include "model/causes.h"
#include "model/fields.h"

// The names in files and gates: "partial_lines".
extern const char *const cause_names[CAUSE_COUNT];

// `modelled_seconds` and `causes`, and under `model` what those and sums of points follow from. When reading,
// the counts have no disassembly afterwards.
void causes_fields(struct fields fields, struct counts *counts);

// Writes nothing for NULL.
void disassembly_field(struct fields fields, const struct disassembly **disassembly);
