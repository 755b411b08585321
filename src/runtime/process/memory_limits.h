// RLIMIT_AS and RLIMIT_DATA, as the program believes them. The kernel's soft limits are higher by what the
// runtime has mapped, so that the program has the room that it would have alone. The kernel's hard limits
// stay as they were inherited, since they could not be raised again.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

enum memory_limit { LIMIT_ADDRESS_SPACE, LIMIT_DATA, MEMORY_LIMIT_COUNT };

struct memory_limits {
	struct rlimit of[MEMORY_LIMIT_COUNT];
};

static inline int memory_limit_resource(enum memory_limit limit)
{
	return limit == LIMIT_DATA ? RLIMIT_DATA : RLIMIT_AS;
}

// For a program that is already running: reads its limits, and notes what it has mapped.
void memory_limits_adopt(struct memory_limits *limits);
// Before and after the runtime sets itself up.
void memory_limits_lift(void);
void memory_limits_init(const struct memory_limits *limits);
// Less than `bytes` where a hard limit leaves little room.
size_t memory_limits_afford(size_t bytes);

// Call before the runtime maps more, and with negative sizes after it has unmapped that. Hold the lock.
void memory_limits_allow(const struct memory_limits *limits, long bytes, long private_bytes);

// Whether the program has set itself a hard limit below the kernel's.
bool memory_limits_are_lowered(const struct memory_limits *limits);
// Gives the kernel the program's own limits before a native exec, or takes that back as far as it can.
void memory_limits_hand_back(const struct memory_limits *limits);
void memory_limits_apply(const struct memory_limits *limits);
// For a process that goes on natively, with the runtime still mapped.
void memory_limits_make_final(const struct memory_limits *limits);

struct thread;
// For getrlimit, setrlimit and prlimit64.
long emulate_rlimit(struct thread *thread, long number, const uint64_t arguments[6]);
