// Causes, their evidence and disassemblies in a saved result.
#pragma once

#include "model/causes.h"
#include "model/fields.h"

// The names in files and gates: "partial_lines".
extern const char *const cause_names[CAUSE_COUNT];

// Reads or writes `modelled_seconds`, `causes`, the cost, and under `model` the shares that they follow from.
// Reading clears the disassembly, so read that afterwards.
void causes_fields(struct fields fields, struct counts *counts);

// Writes nothing for NULL.
void disassembly_field(struct fields fields, const struct disassembly **disassembly);
