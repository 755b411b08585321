// The CPU that --isa shows to the program.
#pragma once

#include "model/counts.h"
#include "runtime/shared/cpuid_rules.h"

// `name` is from instrument_find_isa(), or NULL for the real CPU.
void isa_describe(struct cpuid_rules *rules, const char *name, const struct cache_sizes *caches);
