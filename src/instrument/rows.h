// Adds one process's records to the table.
#pragma once

#include "instrument/path_numbers.h"
#include "instrument/samples.h"
#include "instrument/snapshot.h"
#include "records/code.h"

// `places` is by block.
void rows_add_process(struct recording *recording, const struct snapshot *snapshot,
		      const struct code_place places[], const struct samples *samples,
		      const struct path_numbers *paths);
