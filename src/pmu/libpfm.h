// Event codes by their libpfm4 names.
#pragma once

#include "pmu/encode.h"

// Fills in the configs, but not the type. Returns NULL, or why it could not.
const char *libpfm_encode(const char *name, bool uncore, struct encoding *encoding);
