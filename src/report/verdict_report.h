// The verdicts of gates, for people and for CI systems.
#pragma once

#include <stdio.h>

#include "gate/verdict.h"

void verdicts_text(FILE *out, const struct verdicts *verdicts);
void verdicts_markdown(FILE *out, const struct verdicts *verdicts);
// A test suite named after the program, with a test case for each gate.
void verdicts_junit(FILE *out, const struct verdicts *verdicts, const struct result *result);
void verdicts_csv(FILE *out, const struct verdicts *verdicts);
json_t *verdicts_to_json(const struct verdicts *verdicts);

// A message on stderr for each gate that did not pass.
void verdicts_complain(const struct verdicts *verdicts);
