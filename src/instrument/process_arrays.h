// Adds one process's arrays to those of the run.
#pragma once

#include "instrument/path_numbers.h"
#include "records/array_sites.h"

// What it takes to tell the array of an address in the process. Starts as all zeros.
struct process_arrays {
	uint32_t *serials; // by the process's numbers
	size_t count;
	struct extent *extents;
	size_t extent_count;
};

// `places` is by block.
struct process_arrays process_arrays_add(struct array_sites *sites, const struct session_file *file,
					 uint32_t slot, const struct mapped_files *files,
					 const struct path_numbers *paths, const struct code_place places[],
					 size_t block_count);

// These return a serial for array_sites_with_serial(), which gives a name once arrays_describe() has run. The
// first is for a number from the runtime's arrays_find(). The second tells what was last at the address,
// which may be a later array than the one that was there at some earlier time.
uint32_t process_arrays_serial(const struct process_arrays *arrays, uint32_t number);
uint32_t process_arrays_serial_at(const struct process_arrays *arrays, uint64_t address);

void process_arrays_release(struct process_arrays *arrays);
