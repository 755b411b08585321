// Which file each sampled process has at which address, as the kernel's records tell it, and from that the
// functions on a sampled stack.
#pragma once

#include "records/call_paths.h"
#include "symbols/unwind.h"

// Starts as all zeros.
struct processes {
	struct code code;
	struct call_paths paths;
	void *by_pid, *files;
};

// For a new thread, `pid` and `parent` are the same.
void processes_fork(struct processes *processes, int pid, int parent);
void processes_exec(struct processes *processes, int pid);
void processes_end_thread(struct processes *processes, int pid, int tid);

struct mapped_range {
	uint64_t start, size, file_offset;
};

void processes_map(struct processes *processes, int pid, struct mapped_range range, const char *path,
		   uint64_t inode);

struct sampled_place {
	struct code_address leaf; // with NO_FUNCTION if it is in no known mapping
	uint32_t path;
	bool is_cut; // the path lacks its outer calls
};

struct sampled_place processes_unwind(struct processes *processes, int pid, struct frame_registers registers,
				      const struct stack_copy *stack);
void processes_release(struct processes *processes);
