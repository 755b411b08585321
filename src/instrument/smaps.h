// Reads /proc/PID/smaps: how much of each mapping of a process is resident, and in what pages.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct smaps_entry {
	uint64_t start, end, inode;
	uint64_t resident_bytes, anonymous_bytes, huge_bytes; // the last two are parts of the first
	bool is_executable;
	bool is_scratch; // no swap is reserved for it, and core files leave it out
};

// The caller frees `items`.
struct smaps {
	struct smaps_entry *items;
	size_t count;
};

struct smaps smaps_parse(FILE *file);
// It is empty for a process that has ended.
struct smaps smaps_read(int pid);
