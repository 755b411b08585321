// What the fuzzers share. They run from the project's root.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "gate/baseline.h"

// libFuzzer's interface.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_size);

// Saves the input as the only file of a directory, and returns its path.
const char *input_file(const uint8_t *data, size_t size);
const char *input_directory(void);

FILE *discarded_output(void);

// A result with functions and regions, read as a baseline.
const struct baseline *sample_run(void);

// Applies the gates, and writes their verdicts in every format.
void apply_gates(const struct gates *gates, const struct result *result, const struct baseline *baseline);
