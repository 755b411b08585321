// The buffer in which the kernel leaves the records of one CPU's events.
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

// A record's size has 16 bits.
enum { MOST_RECORD_BYTES = 1 << 16 };

// All zeros is one that is not mapped.
struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size;
	uint64_t tail;
};

// `size` is a power of two, and at least a page. Returns -1 with errno set.
int ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

// The position after the last whole record. Positions only grow, and the first unread one is `tail`.
uint64_t ring_head(const struct ring *ring);
void ring_copy(const struct ring *ring, uint64_t position, void *to, size_t size);
// Lets the kernel use all that lies before `tail` again.
void ring_give_back(struct ring *ring);
