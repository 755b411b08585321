// This address space, and its slot in the session file.
#pragma once

#include <linux/limits.h>

#include "runtime/shared/session_file.h"

struct process {
	struct session *session;
	uint64_t *last_caches;
	int slot; // 0 if none was free: the counts then go to private memory, and are lost
	struct process_record *record;
	struct process_data *data;
	bool has_foreign_pids; // in a PID namespace of its own, a pid means nothing to rlprof
	bool was_taken_over;   // it started natively, so /proc/self/exe is the program
	bool has_rseq;         // its C library may have registered threads for restartable sequences
	char executable[PATH_MAX];
};

extern struct process process;

bool process_attach(int session_fd, int replaced_slot, const char *name);
// Maps whole pages of the session file, or returns NULL.
void *process_map_session(uint64_t offset, size_t bytes);
void process_unmap_slot(void);
bool process_map_counters(void *address, uint32_t thread_index);

// The parent prepares the child's slot: it may be gone before the child could copy from it.
struct fork_slot {
	int slot;
	struct process_record *record;
	struct process_data *data;
};
bool process_prepare_fork(struct fork_slot *child);
void process_forked_parent(const struct fork_slot *child, long pid);
void process_forked_child(const struct fork_slot *child);

uint64_t session_now(void);
