// The emitter holds a fragment while it is being written. Every instruction is emitted through inserted() or
// programs(), which record emitter.state as the way to recover the program's state at that instruction.
#pragma once

#include "runtime/translation/code_cache.h"
#include "runtime/translation/superblocks.h"
#include "runtime/x86/assembler.h"
#include "runtime/x86/listing.h"

enum { MAX_RECOVERY_POINTS = 4096 };

// These go on from enum exit_reason.
enum { EXIT_TILE_CONFIG = FIRST_ARCH_EXIT, EXIT_CPUID, EXIT_USES_GS };

// Between fragments, cpu.arch.spills holds these too. To store them at each use and load them after it would
// chain every indirect branch to the one before, through memory. A fragment whose blocks do not use %r11
// parks it: the register holds nothing of the program's there, so inserted code need not save or restore it.
enum { KEPT_REGISTERS = REGISTER_BIT(RCX) | REGISTER_BIT(R11) };

struct pending_exit {
	int jump; // the offset of its displacement
	int reason;
	uintptr_t pc;
	struct recovery_point state;
};

struct pending_literal {
	int use; // the offset of the displacement that names it
	uint64_t value;
};

// The blocks and counters that a fragment is made of.
struct fragment_outline {
	enum fragment_kind kind;
	enum version version;
	struct block *const *steps;
	int step_count;
	uint32_t first_counter;
	uint16_t first_trigger;
};

struct emitter {
	struct assembler assembler;
	enum fragment_kind kind;
	enum version version;
	struct block *const *steps;
	int step_count;
	uint32_t first_counter;
	uint16_t first_trigger;
	int entry_offset, reload_bytes;
	int dead_flags_after; // the last step, as far as they are known
	int inserted_count;   // of instructions, on the way from the entry or the loop's start to here
	int way_offset;       // the bytes of that way are assembler.size less this

	// See closed_loop.h.
	bool is_closed_loop;
	int count_register;              // or NO_REGISTER
	const struct loop_plan *streams; // or NULL
	int loop_offset, loop_end;

	// A jrcxz that still needs its trampoline; see sample_triggers.h.
	int short_jump_end; // or 0
	struct recovery_point short_jump_state;

	int excerpt_words; // that have been emitted

	unsigned
		parked; // every recovery point has these as spilled, but `state` only while they are borrowed
	unsigned saved; // the registers of which cpu.arch.spills has the value, here

	struct recovery_point state;
	struct recovery_point points[MAX_RECOVERY_POINTS];
	struct pending_exit exits[5 * MAX_STEPS + 2 * MAX_SUPERBLOCK_ACCESSES + 8];
	struct pending_literal literals[MAX_STEPS];
	int point_count, exit_count, literal_count;
	uint8_t code[MAX_FRAGMENT_BYTES];
};

// Puts the code that exit stubs share at `code`, and returns its end.
uint8_t *emitter_init(uint8_t *code);

// There is one emitter, so hold the lock. The fragment's start will be `misalignment` past a multiple of
// `alignment`.
struct emitter *emitter_begin(const struct fragment_outline *outline, int alignment, int misalignment);
// Makes this the fragment's entry, after the load for those who come with %r11 parked.
void emitter_mark_entry(struct emitter *emitter);
// Adds the exit stubs and literals, and puts the fragment in the cache.
struct fragment *emitter_finish(struct emitter *emitter);

struct assembler *inserted(struct emitter *emitter);
// For an instruction that stands in for one of the program's.
struct assembler *programs(struct emitter *emitter);
// For the program's instruction at state.pc_offset, or a rewritten one of the same length. `bytes` has
// room for the longest instruction.
void emitter_copy(struct emitter *emitter, const uint8_t *bytes, int length);

// Brings the register up to date in cpu.arch.spills, so that spilling it takes no store.
void emitter_save(struct emitter *emitter, int reg);
void emitter_spill(struct emitter *emitter, int reg);
// Spills and returns a register that is neither spilled nor `in_use`, and if possible not `unwelcome`.
int emitter_borrow(struct emitter *emitter, unsigned in_use, unsigned unwelcome);
void emitter_restore(struct emitter *emitter, int reg);
void emitter_restore_all(struct emitter *emitter);
// Brings KEPT_REGISTERS up to date in cpu.arch.spills.
void emitter_save_kept(struct emitter *emitter);
// Call after copying an instruction of the program, which may outdate what is saved.
void emitter_note_copied(struct emitter *emitter, const struct shape *shape);

// Makes the jump at `jump` lead out of the fragment, with the program's state as in `state`.
void emitter_add_exit(struct emitter *emitter, int jump, int reason, uintptr_t pc,
		      struct recovery_point state);
// Emits a jump that can be linked to the fragment for `pc`. Once it is taken, the state is `taken`.
void emitter_jump_to(struct emitter *emitter, int condition, uintptr_t pc, struct recovery_point taken);
// Returns the offset of its displacement. It leaves the flags alone.
int emitter_jump_unless_rcx_zero(struct emitter *emitter);
void emitter_push_address(struct emitter *emitter, uintptr_t address);

struct memory_operand spill_memory(int reg);
struct memory_operand counter_memory(uint32_t counter);
// Follows each change to a counter, for the sake of regions.
void emitter_flag_counter(struct emitter *emitter, uint32_t counter);
// Counts this run of the fragment as having reached the current step.
void emitter_count(struct emitter *emitter, int dead_flags);

// Records what was inserted into a run that is counted at the current step, for the time estimate.
void emitter_record_inserted(const struct emitter *emitter);

static inline struct block *current_block(const struct emitter *emitter)
{
	return emitter->steps[emitter->state.step];
}
