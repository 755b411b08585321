// What a running process has mapped, from /proc.
#pragma once

#include "instrument/handover/task.h"

struct address_space {
	struct existing_mapping *mappings;
	size_t count;
	char *paths; // each ends with a zero byte
	size_t path_bytes;
};

struct address_space address_space_read(pid_t id);
void address_space_release(struct address_space *space);

// The first mapping whose path starts like this, or NULL.
const struct existing_mapping *address_space_find(const struct address_space *space, const char *prefix);

// Whether the process has been under the translator since its last exec.
bool process_has_runtime(pid_t pid);

// Whether any of its code has restartable sequences, which the kernel could not restart in translated code.
bool address_space_has_restartable_sequences(const struct address_space *space);
// rlprof.h remembers that nobody listened to the first mark of a region. This has it ask again.
void address_space_wake_regions(const struct address_space *space, const struct task *task);
