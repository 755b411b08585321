// Adds one process's call paths to those of the run.
#pragma once

#include "instrument/mapped_files.h"
#include "records/call_paths.h"

// The run's numbers, by the process's. The caller frees `items`.
struct path_numbers {
	uint32_t *items;
	size_t count;
};

struct path_numbers path_numbers_add_process(struct call_paths *paths, struct code *code,
					     const struct mapped_files *files,
					     const struct snapshot *snapshot);

static inline uint32_t path_number(const struct path_numbers *numbers, uint32_t own_number)
{
	return own_number < numbers->count ? numbers->items[own_number] : NO_PATH;
}
