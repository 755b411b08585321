// Turns blocks into fragments, with the help of the other files here.
#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/translation/superblocks.h"
#include "runtime/x86/allocator_hooks.h"
#include "runtime/x86/branches.h"
#include "runtime/x86/closed_loop.h"
#include "runtime/x86/excerpt_words.h"
#include "runtime/x86/guard.h"
#include "runtime/x86/lookup.h"
#include "runtime/x86/recorder.h"
#include "runtime/x86/relocate.h"
#include "runtime/x86/sample_triggers.h"
#include "runtime/x86/streams.h"
#include "runtime/x86/tracing.h"
#include "runtime/x86/units.h"

enum { SUPERBLOCK_ALIGNMENT = 64, HOT_COUNT = 0xff };

// What is decided about a fragment before any of it is emitted.
struct fragment_design {
	struct fragment_outline outline;
	int alignment, misalignment;
	struct block *successor; // if a superblock relies on its dead flags
	// Of a closed loop.
	int count_register, padding;
	struct loop_plan *streams;
	const uint64_t *covered; // by step; see streams.h
};

static struct side_exit side_exits[MAX_STEPS];
static int side_exit_count;

// Leaves for the runtime once the block is hot. jrcxz reaches only 128 bytes, and should not be taken in the
// common case, so the jump that it takes stands before the fragment's entry.
static void emit_hot_check(struct emitter *emitter)
{
	const struct block *block = current_block(emitter);
	struct memory_operand count = counter_memory(emitter->first_counter);
	// In volatile code the flags are dead only once the guard has passed.
	if (block->dead_flags == FLAGS_ALL && !block->is_volatile) {
		emitter_mark_entry(emitter);
		asm_compare_byte(inserted(emitter), count, HOT_COUNT);
		emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_ZERO), EXIT_HOT, block->pc,
				 emitter->state);
		return;
	}
	emitter->state.spilled = REGISTER_BIT(RCX);
	emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_ALWAYS), EXIT_HOT, block->pc,
			 emitter->state);
	emitter_mark_entry(emitter);
	emitter_spill(emitter, RCX);
	asm_load_byte(inserted(emitter), RCX, count);
	asm_lea_32(inserted(emitter), RCX, at_register(RCX, -HOT_COUNT));
	asm_skip_if_rcx_zero(inserted(emitter), -(emitter->assembler.size + 2));
	// The block is counted here, while %rcx is spilled. A second spill would cost more than the count
	// does.
	if (!block->is_volatile)
		emitter_count(emitter, 0);
	emitter_restore(emitter, RCX);
}

// Counting with `inc` needs dead flags, so it goes just before the last instruction that sets them. That also
// keeps a compare next to its branch, so that the CPU can fuse the two.
static int place_to_count(const struct listing *listing)
{
	for (int i = listing->count - 1; i >= 0; i--)
		if (listing->instructions[i].shape->flags_overwritten & FLAGS_OTHER)
			return i;
	return -1;
}

static void emit_body(struct emitter *emitter, const struct listing *listing, bool is_final)
{
	int count_at = is_final && !(emitter->state.flags & STATE_COUNTED) ? place_to_count(listing) : -1;
	// This too should not come between a compare and its branch.
	int save_at = is_final && !emitter->is_closed_loop ? listing->count - 2 : -1;
	for (int i = 0; i < listing->count; i++) {
		const struct instruction *instruction = &listing->instructions[i];
		const struct shape *shape = instruction->shape;
		if (emitter->version == VERSION_TRACED)
			tracing_emit(emitter, i);
		if (emitter->kind == FRAGMENT_EXCERPT)
			excerpt_words_emit_before(emitter, instruction);
		if (i == count_at)
			emitter_count(emitter, FLAGS_OTHER);
		if (i == save_at)
			emitter_save_kept(emitter);
		if (is_rewritten_branch(shape))
			break;
		if (shape->units)
			units_emit_before(emitter, shape);
		relocate_instruction(emitter, instruction);
		if (shape->units)
			units_emit_after(emitter, shape);
		if (emitter->version == VERSION_TRACED && shape_repeats(shape))
			recorder_complete_strings(emitter, shape);
		if (emitter->kind == FRAGMENT_EXCERPT)
			excerpt_words_emit_after(emitter, shape);
	}
}

static void emit_final_step(struct emitter *emitter, const struct listing *listing)
{
	if (emitter->count_register != NO_REGISTER)
		closed_loop_emit_count(emitter);
	emit_body(emitter, listing, true);
	if (emitter->is_closed_loop) {
		closed_loop_emit_end(emitter, listing_last(listing));
	} else {
		branch_emit_final(emitter, listing_last(listing));
		emitter_record_inserted(emitter);
		trigger_emit_trampoline(emitter, false);
	}
}

static bool emit_steps(struct emitter *emitter, const struct fragment_design *design)
{
	side_exit_count = 0;
	tracing_begin_fragment();
	for (int step = 0; step < emitter->step_count; step++) {
		const struct listing *listing = block_listing(emitter->steps[step]);
		if (!listing)
			return false;
		if (step)
			emitter->state = closed_loop_state(emitter, step);
		allocator_emit_hook(emitter);
		if (emitter->version == VERSION_TRACED)
			tracing_begin_block(emitter, listing, design->streams ? design->covered[step] : 0);
		if (step == emitter->step_count - 1) {
			emit_final_step(emitter, listing);
		} else {
			emit_body(emitter, listing, false);
			side_exit_count += branch_emit_within(emitter, listing_last(listing),
							      &side_exits[side_exit_count]);
		}
	}
	for (int i = 0; i < side_exit_count; i++) {
		branch_emit_side_exit(emitter, &side_exits[i]);
		emitter_record_inserted(emitter);
		trigger_emit_trampoline(emitter, false);
	}
	tracing_emit_hits(emitter);
	return true;
}

// Returns NULL if the code has changed.
static struct emitter *emit_fragment(const struct fragment_design *design)
{
	struct emitter *emitter = emitter_begin(&design->outline, design->alignment, design->misalignment);
	emitter->count_register = design->count_register;
	emitter->streams = design->streams;
	emitter->dead_flags_after = design->successor ? design->successor->dead_flags : 0;
	emitter->is_closed_loop = design->streams || design->count_register != NO_REGISTER;
	if (is_superblock(emitter->kind)) {
		lookup_emit_landing(emitter);
		emitter_mark_entry(emitter);
	} else if (emitter->kind == FRAGMENT_COLD) {
		emit_hot_check(emitter);
	}
	if (emitter->steps[0]->is_volatile && !guard_emit(emitter))
		return NULL;
	if (emitter->is_closed_loop)
		closed_loop_emit_start(emitter, design->padding);
	return emit_steps(emitter, design) ? emitter : NULL;
}

// Where a closed loop belongs depends on its length, so it is emitted a second time.
static struct emitter *emit_in_place(struct fragment_design *design)
{
	struct emitter *emitter = emit_fragment(design);
	if (!emitter || !emitter->is_closed_loop)
		return emitter;
	unsigned start = closed_loop_alignment(emitter) - emitter->loop_offset;
	design->padding = lookup_landing_padding(start);
	design->misalignment = (int)((start - design->padding) % SUPERBLOCK_ALIGNMENT);
	return emit_fragment(design);
}

static void adopt_superblock(struct fragment *superblock, struct block *successor)
{
	if (successor)
		block_add_dependent(successor, superblock);
	superblock->landing = superblock->start;
	for (int step = 0; step < superblock->step_count; step++) {
		block_add_dependent(superblock->steps[step], superblock);
		superblock->spins |= superblock->steps[step]->pauses;
	}
	for (int i = 0; i < side_exit_count; i++)
		if (side_exits[i].assumed)
			block_add_dependent(side_exits[i].assumed, superblock);
}

static struct fragment *translate(struct fragment_design *design)
{
	const struct fragment_outline *outline = &design->outline;
	struct block *head = outline->steps[0];
	struct emitter *emitter = emit_in_place(design);
	if (!emitter) {
		blocks_drop_changed(outline->steps, outline->step_count);
		return NULL;
	}
	struct fragment *fragment = emitter_finish(emitter);
	fragment->spins = head->pauses;
	if (is_superblock(outline->kind))
		adopt_superblock(fragment, design->successor);
	fragment_install(fragment);
	return fragment;
}

struct fragment *translate_block(struct block *block, int version)
{
	return translate(&(struct fragment_design){
		.outline = {FRAGMENT_COLD, version, &block, 1, block_counter(block, version), NO_TRIGGER},
		.alignment = 1,
		.count_register = NO_REGISTER});
}

void translate_for_excerpts(struct block *block, int version)
{
	const struct listing *listing = block_listing(block);
	if (!listing)
		return;
	struct excerpt_code *code = arena_allocate(sizeof(*code));
	code->description = excerpt_words_describe(block, listing);
	uint32_t counter = blocks_add_counters(&block, 1, version);
	struct emitter *emitter = emit_fragment(&(struct fragment_design){
		.outline = {FRAGMENT_EXCERPT, version, &block, 1, counter, NO_TRIGGER},
		.alignment = 1,
		.count_register = NO_REGISTER});
	if (!emitter)
		return;
	code->fragment = emitter_finish(emitter);
	// An excerpt's time is the runtime's.
	process.data->counters[counter].inserted = 0;
	process.data->counters[counter].code_bytes = block->length;
	__atomic_store_n(&block->excerpt_codes[version], arena_offset(code), __ATOMIC_RELEASE);
}

static void design_loop(struct fragment_design *design, bool is_steady, uint64_t covered[MAX_STEPS])
{
	const struct fragment_outline *outline = &design->outline;
	design->count_register = closed_loop_count_register(outline);
	if (outline->version == VERSION_TRACED && is_steady &&
	    closed_loop_can_have_streams(outline, design->count_register))
		design->streams = streams_find(outline->steps, outline->step_count, covered);
	if (design->streams)
		design->streams->entry_counter = block_overhead_counter(outline->steps[0]);
	design->covered = covered;
}

// Addresses are tested, and runs counted, far more cheaply where the flags are dead.
static struct block *successor_with_dead_flags(const struct block *last)
{
	struct block *successor = block_find(block_only_successor(last));
	return successor && !successor->is_volatile && successor->dead_flags ? successor : NULL;
}

struct fragment *translate_superblock(struct block *const steps[], struct superblock_choice choice,
				      int version)
{
	struct fragment_design design = {
		.outline = {choice.loops ? FRAGMENT_LOOP : FRAGMENT_SUPERBLOCK, version, steps,
			    choice.step_count, blocks_add_counters(steps, choice.step_count, version),
			    NO_TRIGGER},
		.alignment = SUPERBLOCK_ALIGNMENT,
		.misalignment = SUPERBLOCK_ALIGNMENT - lookup_landing_bytes(steps, choice.step_count),
		.count_register = NO_REGISTER};
	design.successor = successor_with_dead_flags(steps[choice.step_count - 1]);
	uint64_t covered[MAX_STEPS] = {0};
	if (choice.loops)
		design_loop(&design, choice.is_steady, covered);
	design.outline.first_trigger = path_sampler_add_triggers(steps, choice.step_count, design.streams);
	struct fragment *fragment = translate(&design);
	// Otherwise the first iteration of each visit would run in the code before the loop, and test every
	// access.
	if (fragment && design.streams)
		blocks_end_at_loop(fragment);
	return fragment;
}
