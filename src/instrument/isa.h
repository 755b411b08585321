// The CPU that --isa shows to the program.
#pragma once

#include "instrument/cpuid_rules.h"
#include "model/counts.h"

// `name` is from instrument_find_isa(), or NULL for the real CPU.
void isa_describe(struct cpuid_rules *rules, const char *name, const struct cache_sizes *caches);
