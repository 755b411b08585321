// Translated code, in fragments. Code is never freed, so a thread that is inside a fragment when it is
// retired runs on to its next exit. Hold the lock, except for fragment_at() and code_cache_holds().
#pragma once

#include "runtime/translation/blocks.h"

// Each version has fragments of every kind. A fragment's blocks are its *steps*.
enum fragment_kind {
	FRAGMENT_COLD,       // one block, until it turns out to be hot
	FRAGMENT_SUPERBLOCK, // a hot block and its likely successors, counted once for the whole
	FRAGMENT_LOOP,       // a superblock whose last block leads back to its first
	FRAGMENT_LANDING,    // checks an indirect branch's target, and goes on to a cold fragment
	FRAGMENT_EXCERPT,    // one block, which only the runtime enters: see excerpts.h
};

enum recovery_flags {
	STATE_COPIED = 1 << 0,            // code and program addresses advance together from here
	STATE_INSERTED = 1 << 1,          // time spent here is not the program's
	STATE_COUNTED = 1 << 2,           // this run of the fragment has been counted
	STATE_UNITS_COUNTED = 1 << 3,     // so have the units of an instruction that has not finished
	STATE_AT_TARGET = 1 << 4,         // the block's direct branch has been taken
	STATE_PC_IN_REGISTER = 1 << 5,    // its indirect branch has been taken
	STATE_COUNT_IN_REGISTER = 1 << 6, // the last step's counter is in the fragment's count_register
	STATE_ENTRY_OPEN =
		1 << 7, // the entry of a loop or a string in the address buffer lacks its last count
};

// How to recover the program's state from any instruction between here and the next recovery point.
struct recovery_point {
	uint16_t code_offset;
	uint16_t pc_offset;   // from the start of the block
	register_set spilled; // the registers that translated code has borrowed
	uint8_t step;         // which block of the fragment
	uint8_t flags;
};

// The blocks that have begun to run in an iteration of a loop that has not been counted yet.
static inline int unfinished_steps(const struct recovery_point *point)
{
	return point->flags & STATE_COUNTED ? 0 : point->step + 1;
}

enum exit_reason {
	EXIT_LINK,
	EXIT_SYSCALL,
	EXIT_HOT,
	EXIT_BUFFER_FULL,
	EXIT_TRIGGER,
	EXIT_HIT,
	EXIT_ALLOCATOR,
	EXIT_CODE_CHANGED,
	EXIT_REGION_MARK,
	EXIT_UNSUPPORTED,
	FIRST_ARCH_EXIT, // the architecture numbers any others from here
};

// These are taken from anywhere in a block, and the state is recovered as for a signal.
static inline bool exit_needs_recovery(enum exit_reason reason)
{
	return reason == EXIT_BUFFER_FULL || reason == EXIT_TRIGGER || reason == EXIT_HIT ||
	       reason == EXIT_ALLOCATOR;
}

// A way out of a fragment. It jumps to a stub that enters the runtime, until it is linked to the fragment of
// its target.
struct exit {
	uintptr_t pc;
	uint32_t jump; // the offset in the cache that patch_jump() takes
	uint32_t stub;
	uint32_t next_incoming; // arena offset
	uint8_t reason, version;
	bool is_linked : 1;
	bool is_cold : 1;    // as its fragment is
	bool has_parked : 1; // see fragment.reload_bytes
};

struct fragment {
	uint8_t *start;
	uint8_t *landing;       // NULL until there is one
	uint32_t incoming;      // arena offset of the first exit that is linked here
	uint32_t first_counter; // step n has first_counter + n
	uint16_t first_trigger; // step n has first_trigger + n, unless this is NO_TRIGGER
	uint16_t entry_offset, size, point_count;
	uint8_t step_count, kind, version;
	bool is_retired : 1, is_in_lookup : 1, spins : 1, has_streams : 1;
	bool is_closed_loop : 1; // it jumps back within itself, and not through an exit
	bool is_tight : 1;       // it is a closed loop that keeps its count in a register
	uint8_t count_register;  // see STATE_COUNT_IN_REGISTER
	// A fragment may *park* a register that it does not use: it leaves the program's value in memory, and
	// has the register for itself. One that does use it has this much code before its entry, to load it.
	uint8_t reload_bytes;
	struct block *steps[]; // then the points
};

static inline uint8_t *fragment_entry(const struct fragment *fragment)
{
	return fragment->start + fragment->entry_offset;
}

static inline struct recovery_point *fragment_points(const struct fragment *fragment)
{
	return (struct recovery_point *)(fragment->steps + fragment->step_count);
}

static inline bool is_superblock(enum fragment_kind kind)
{
	return kind == FRAGMENT_SUPERBLOCK || kind == FRAGMENT_LOOP;
}

enum { MAX_FRAGMENT_BYTES = 60000 };

bool code_cache_init(void);
bool code_cache_nearly_full(void);
size_t code_cache_used(void);
size_t code_cache_superblock_bytes(enum version version);
bool code_cache_holds(uintptr_t address);
// Whether this place in the cache is among the superblocks.
bool code_cache_is_hot(const uint8_t *code);
uint32_t code_cache_offset(const uint8_t *code);
uint8_t *code_cache_address(uint32_t offset);
// Where the next fragment may start.
uint8_t *code_cache_end(enum fragment_kind kind);
void code_cache_add(struct fragment *fragment, const uint8_t *code);

struct fragment *fragment_at(uintptr_t address);
const struct recovery_point *fragment_point_at(const struct fragment *fragment, uintptr_t address);

void fragment_link(struct exit *exit, struct fragment *target);
// Unlinks the fragment, so that no thread enters it again.
void fragment_retire(struct fragment *fragment);
// Makes it the fragment that starts at its first block. It takes over the links of the one that it replaces.
void fragment_install(struct fragment *fragment);
