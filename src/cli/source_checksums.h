// Records which version of the user's source a program ran, so that a page never shows the text of another.
#pragma once

#include <time.h>

#include "model/result.h"

// Gives each hot line the checksum of its file, unless that was changed after the code was built or started.
void source_checksums_record(struct result *result, time_t started);
