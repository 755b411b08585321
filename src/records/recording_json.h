// A table as a file, so that a run can be estimated again without running it. Only tests and maintainers use
// these recordings, and their form may change at any time.
#pragma once

#include <jansson.h>

#include "records/recording.h"

json_t *recording_to_json(const struct recording *recording);
// Adds to an empty table. What is missing is 0.
void recording_from_json(struct recording *recording, const json_t *json);
