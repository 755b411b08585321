// A fragment while it is being written. Every instruction is emitted through inserted() or programs(),
// which record draft.state as the way to recover the program's state at that instruction.
#pragma once

#include "runtime/translation/code_cache.h"
#include "runtime/translation/superblocks.h"
#include "runtime/x86/assembler.h"
#include "runtime/x86/listing.h"

enum { MAX_MARKS = 4096 };

// These go on from enum exit_reason.
enum { EXIT_TILE_CONFIG = FIRST_ARCH_EXIT, EXIT_CPUID, EXIT_USES_GS };

// Between fragments, cpu.arch.spills holds these too. To store them at each use and load them after it would
// chain every indirect branch to the one before, through memory.
enum { KEPT_REGISTERS = REGISTER_BIT(RCX) | REGISTER_BIT(R11) };

struct draft_exit {
	int jump; // the offset of its displacement
	int reason;
	uintptr_t pc;
	struct mark state;
};

struct draft_literal {
	int use; // the offset of the displacement that names it
	uint64_t value;
};

// What a fragment is made of.
struct outline {
	enum fragment_kind kind;
	enum version version;
	struct block *const *steps;
	int step_count;
	uint32_t first_counter;
	uint16_t first_meter;
};

struct draft {
	struct assembler assembler;
	enum fragment_kind kind;
	enum version version;
	struct block *const *steps;
	int step_count;
	uint32_t first_counter;
	uint16_t first_meter;
	int entry_offset;
	int inserted_count; // of instructions, on the way from the entry or the loop's start to here

	// See closed_loop.h.
	bool is_closed_loop;
	int count_register;              // or NO_REGISTER
	const struct loop_plan *streams; // or NULL
	int loop_offset, loop_end;

	int excerpt_words; // that have been emitted

	unsigned saved; // the registers of which cpu.arch.spills has the value, here

	struct mark state;
	struct mark marks[MAX_MARKS];
	struct draft_exit exits[5 * MAX_STEPS + 2 * MAX_PATH_ACCESSES + 8];
	struct draft_literal literals[MAX_STEPS];
	int mark_count, exit_count, literal_count;
	uint8_t code[MAX_FRAGMENT_BYTES];
};

// There is one draft, so hold the lock. The fragment's start will be `misalignment` past a multiple of
// `alignment`.
struct draft *draft_begin(const struct outline *outline, int alignment, int misalignment);
// Adds the exit stubs and literals, and puts the fragment in the cache.
struct fragment *draft_finish(struct draft *draft);

struct assembler *inserted(struct draft *draft);
// For an instruction that stands in for one of the program's.
struct assembler *programs(struct draft *draft);
// For the program's instruction at state.pc_offset, or a rewritten one of the same length. `bytes` has
// room for the longest instruction.
void draft_copy(struct draft *draft, const uint8_t *bytes, int length);

// Brings the register up to date in cpu.arch.spills, so that spilling it takes no store.
void draft_save(struct draft *draft, int reg);
void draft_spill(struct draft *draft, int reg);
// Spills and returns a register that is neither spilled nor `in_use`, and if possible not `unwelcome`.
int draft_borrow(struct draft *draft, unsigned in_use, unsigned unwelcome);
void draft_restore(struct draft *draft, int reg);
void draft_restore_all(struct draft *draft);
// Brings KEPT_REGISTERS up to date in cpu.arch.spills.
void draft_save_kept(struct draft *draft);
// Call after copying an instruction of the program, which may outdate what is saved.
void draft_note_copied(struct draft *draft, const struct shape *shape);

// Makes the jump at `jump` lead out of the fragment, with the program's state as in `state`.
void draft_add_exit(struct draft *draft, int jump, int reason, uintptr_t pc, struct mark state);
// Emits a jump that can be linked to the fragment for `pc`. Once it is taken, the state is `taken`.
void draft_jump_to(struct draft *draft, int condition, uintptr_t pc, struct mark taken);
// Returns the offset of its displacement. It leaves the flags alone.
int draft_jump_unless_rcx_zero(struct draft *draft);
void draft_push_address(struct draft *draft, uintptr_t address);

struct memory spill_memory(int reg);
struct memory counter_memory(uint32_t counter);
// Follows each change to a counter, for the sake of regions.
void draft_flag_counter(struct draft *draft, uint32_t counter);
// Counts this run of the fragment as having reached the current step.
void draft_count(struct draft *draft, int dead_flags);

// Records what was inserted into a run that is counted at the current step, for the time estimate.
void draft_record_inserted(const struct draft *draft);

static inline struct block *draft_block(const struct draft *draft)
{
	return draft->steps[draft->state.step];
}
