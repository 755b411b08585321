// Traced blocks append addresses to their thread's buffer; the runtime runs them through the cache model
// in batches, and credits the traffic to the blocks.
#pragma once

#include "instrument/runtime/cache_model.h"
#include "instrument/runtime/x86/shape.h"

// A range of bytes that a block accessed.
struct entry {
	uint64_t address;
	uint32_t site;    // the block's id, the flags below, and the length less one
	uint32_t repeats; // with SITE_REPEATS
};

enum {
	MAX_ENTRY_BYTES = 256,
	SITE_STORE = 1 << 8,
	SITE_NONTEMPORAL = 1 << 9,
	SITE_REPEATS = 1 << 10,
	SITE_IN_TLS = 1 << 11,
	SITE_BLOCK_SHIFT = 12,
};

static inline uint32_t entry_kind(int access_kinds)
{
	return access_kinds & ACCESS_NONTEMPORAL ? SITE_NONTEMPORAL
	       : access_kinds & ACCESS_STORE     ? SITE_STORE
						 : 0;
}

static inline uint32_t make_site(uint32_t block_id, int bytes, uint32_t flags)
{
	return block_id << SITE_BLOCK_SHIFT | flags | (uint32_t)(bytes - 1);
}

enum {
	BUFFER_ENTRIES = 1024,
	BUFFER_SLACK = 160,   // the most that one block appends
	CURSOR_SIGN_BYTE = 2, // this byte of cpu.cursor is 0 once the buffer is full
	PENDING_BLOCKS = 512,
};

struct address_buffer {
	struct entry entries[BUFFER_ENTRIES + BUFFER_SLACK];
	struct cache_model model;
	uint32_t last_cache; // the one that serves this thread's CPU
	uint32_t batches;    // in this window
	bool is_near;        // this batch goes through L1 and L2 too
	// Traffic is added up per thread before it goes to the statistics that threads share.
	bool has_pending;
	uint32_t pending_ids[PENDING_BLOCKS];
	struct line_counts pending[PENDING_BLOCKS];
};

struct thread;

void address_buffer_reset(struct thread *thread);
// Follows the thread to the last cache of the CPU that it is on now.
void address_buffer_locate(struct thread *thread);
void address_buffer_drain(struct thread *thread);
// Drains the buffer and publishes what is pending.
void address_buffer_finish(struct thread *thread);
