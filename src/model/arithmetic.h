// Which kind of arithmetic a piece of work mainly does, and so which roofline it belongs on.
#pragma once

#include "model/counts.h"

// Work whose instructions and integer operations were not counted is ARITHMETIC_FP.
enum arithmetic_kind { ARITHMETIC_FP, ARITHMETIC_INT, ARITHMETIC_NONE, ARITHMETIC_KIND_COUNT };

// The names in files: "fp", "int", "none".
extern const char *const arithmetic_names[ARITHMETIC_KIND_COUNT];

enum arithmetic_kind arithmetic_of(const struct counts *counts);

// The flops, the integer operations, or for ARITHMETIC_NONE the instructions.
struct estimate arithmetic_amount(const struct counts *counts, enum arithmetic_kind kind);
