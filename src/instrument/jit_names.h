// Collects the names of one process's generated code, from outside it.
#pragma once

#include <jansson.h>

#include "symbols/module.h"

// Starts as all zeros.
struct jit_names {
	struct generated_names names;
	uint64_t
		*descriptors; // the addresses of GDB's __jit_debug_descriptor, of which each LLVM has its own
	size_t descriptor_count;
	json_t *seen; // the entries of their lists that have been read
};

// Looks for a descriptor in a file that the process has mapped, with its code's first byte at `base`.
void jit_names_search(struct jit_names *jit, struct module *module, uint64_t base);
// Reads what was registered through GDB's interface since the last call. The process runs on meanwhile.
void jit_names_follow(struct jit_names *jit, int pid);
// Reads /tmp/perf-PID.map, unless it is older than `most_seconds`, and so from an earlier process.
void jit_names_read_perf_map(struct generated_names *names, int pid, double most_seconds);
void jit_names_release(struct jit_names *jit);
