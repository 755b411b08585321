// The hot loops of one function, instruction by instruction, as the model saw them.
#pragma once

#include <stdio.h>

#include "model/result.h"

// Whether the model has anything to say of the function.
bool can_explain(const struct part *function);
void report_explanation(FILE *out, const struct result *result, const struct part *function);
