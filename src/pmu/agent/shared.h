// The file that rlprof shares with the agents: the agent's code, and then struct agent_shared.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "regions/table.h"

enum { AGENT_CODE_BYTES = 1 << 20, MAX_AGENT_COUNTERS = 1024 };

// The kinds differ in what they cost to read, so each can be read on its own share of a region's calls.
enum counter_kind { KIND_CORE, KIND_UNCORE, KIND_COUNT };

struct kind_usage {
	uint64_t measured_spans;
	interval_sum measured_ns;
};

// A span lasts from when a first thread opens the region until the last has closed it.
struct region_usage {
	uint64_t spans;
	struct kind_usage kinds[KIND_COUNT];
};

struct reading_sums {
	interval_sum count, enabled, running;
};

struct agent_shared {
	struct sockaddr_un address; // where rlprof hands out the counters' descriptors
	socklen_t address_bytes;
	uint32_t kind_starts[KIND_COUNT + 1]; // kind k has the counters from [k] up to [k + 1]
	int32_t first_thread;
	bool has_several_threads;
	uint64_t reading_ns[KIND_COUNT]; // what it has lately taken to read them all
	struct region_usage usage[MAX_REGIONS];
	struct region_table table;
	struct reading_sums sums[MAX_REGIONS][MAX_AGENT_COUNTERS];
};

// Each descriptor comes in a message of its own.
union descriptor_message {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};
