// Traced code appends entries (entries.h) to its thread's buffer. The runtime drains that now and then: it
// finds the sampled lines in each entry and runs them through the cache models.
#pragma once

#include "runtime/recording/cache_model.h"

struct address_buffer {
	uint32_t start;       // where the entries start; the buffer is always full at BUFFER_BYTES
	uint32_t turns_alone; // the drains in a row between which no other thread has drained
	struct cache_model model;
	_Alignas(LINE_BYTES) uint8_t bytes[BUFFER_LIMIT + 2 * BLOCK_ENTRY_BYTES];
};

struct thread;

void address_buffer_init(struct thread *thread);
// No entry may be half written.
void address_buffer_drain(struct thread *thread);
// Drains likewise, and also credits the misses of the entries from offset `from` on to the sample's call
// path.
void address_buffer_drain_sample(struct thread *thread, uint32_t from, struct miss_sample sample);
