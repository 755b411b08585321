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
#include "runtime/x86/streams.h"
#include "runtime/x86/tracing.h"
#include "runtime/x86/units.h"

enum { PATH_ALIGNMENT = 64, HOT_COUNT = 0xff };

// What is decided about a fragment before any of it is emitted.
struct design {
	struct outline outline;
	int alignment, misalignment;
	// Of a closed loop.
	int count_register, padding;
	struct loop_plan *streams;
	const uint64_t *covered; // by step; see streams.h
};

static struct side_exit side_exits[MAX_STEPS];
static int side_exit_count;

// Leaves for the runtime once the block is hot. jrcxz reaches only 128 bytes, and should not be taken in the
// common case, so the jump that it takes stands before the fragment's entry.
static void emit_hot_check(struct draft *draft)
{
	const struct block *block = draft_block(draft);
	struct memory count = counter_memory(draft->first_counter);
	// In volatile code the flags are dead only once the guard has passed.
	if (block->dead_flags == FLAGS_ALL && !block->is_volatile) {
		asm_compare_byte(inserted(draft), count, HOT_COUNT);
		draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ZERO), EXIT_HOT, block->pc,
			       draft->state);
		return;
	}
	draft->state.spilled = REGISTER_BIT(RCX);
	draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ALWAYS), EXIT_HOT, block->pc, draft->state);
	draft->state.spilled = 0;
	draft->entry_offset = draft->assembler.size;
	draft_spill(draft, RCX);
	asm_load_byte(inserted(draft), RCX, count);
	asm_lea_32(inserted(draft), RCX, at_register(RCX, -HOT_COUNT));
	asm_skip_if_rcx_zero(inserted(draft), -(draft->assembler.size + 2));
	// While %rcx is at hand. A second spill would cost more than the count does.
	if (!block->is_volatile)
		draft_count(draft, 0);
	draft_restore(draft, RCX);
}

// The cheap count needs dead flags. Just before an instruction that sets them, it also leaves a compare
// next to its branch.
static int place_to_count(const struct listing *listing)
{
	for (int i = listing->count - 1; i >= 0; i--)
		if (listing->instructions[i].shape->flags_overwritten & FLAGS_OTHER)
			return i;
	return -1;
}

static void emit_body(struct draft *draft, const struct listing *listing, bool is_final)
{
	int count_at = is_final && !(draft->state.flags & MARK_COUNTED) ? place_to_count(listing) : -1;
	// This too should not come between a compare and its branch.
	int save_at = is_final && !draft->is_closed_loop ? listing->count - 2 : -1;
	for (int i = 0; i < listing->count; i++) {
		const struct instruction *instruction = &listing->instructions[i];
		const struct shape *shape = instruction->shape;
		if (draft->version == VERSION_TRACED)
			tracing_emit(draft, i);
		if (draft->kind == FRAGMENT_EXCERPT)
			excerpt_words_emit_before(draft, instruction);
		if (i == count_at)
			draft_count(draft, FLAGS_OTHER);
		if (i == save_at)
			draft_save_kept(draft);
		if (is_rewritten_branch(shape))
			break;
		if (shape->units)
			units_emit_before(draft, shape);
		relocate_instruction(draft, instruction);
		if (shape->units)
			units_emit_after(draft, shape);
		if (draft->version == VERSION_TRACED && shape_repeats(shape))
			recorder_complete_strings(draft, shape);
		if (draft->kind == FRAGMENT_EXCERPT)
			excerpt_words_emit_after(draft, shape);
	}
}

static void emit_final_step(struct draft *draft, const struct listing *listing)
{
	if (draft->count_register != NO_REGISTER)
		closed_loop_emit_count(draft);
	emit_body(draft, listing, true);
	if (draft->is_closed_loop) {
		closed_loop_emit_end(draft, listing_last(listing));
	} else {
		branch_emit_final(draft, listing_last(listing));
		draft_record_inserted(draft);
	}
}

static bool emit_steps(struct draft *draft, const struct design *design)
{
	side_exit_count = 0;
	tracing_begin_fragment();
	for (int step = 0; step < draft->step_count; step++) {
		const struct listing *listing = block_listing(draft->steps[step]);
		if (!listing)
			return false;
		if (step)
			draft->state = closed_loop_state(draft, step);
		allocator_emit_hook(draft);
		if (draft->version == VERSION_TRACED)
			tracing_begin_block(draft, listing, design->streams ? design->covered[step] : 0);
		if (step == draft->step_count - 1) {
			emit_final_step(draft, listing);
		} else {
			emit_body(draft, listing, false);
			side_exit_count += branch_emit_within(draft, listing_last(listing),
							      &side_exits[side_exit_count]);
		}
	}
	for (int i = 0; i < side_exit_count; i++) {
		branch_emit_side_exit(draft, &side_exits[i]);
		draft_record_inserted(draft);
	}
	tracing_emit_hits(draft);
	return true;
}

// Returns NULL if the code has changed.
static struct draft *emit_fragment(const struct design *design)
{
	struct draft *draft = draft_begin(&design->outline, design->alignment, design->misalignment);
	draft->count_register = design->count_register;
	draft->streams = design->streams;
	draft->is_closed_loop = design->streams || design->count_register != NO_REGISTER;
	if (is_path(draft->kind)) {
		lookup_emit_landing(draft);
		draft->entry_offset = draft->assembler.size;
	} else if (draft->kind == FRAGMENT_COLD) {
		emit_hot_check(draft);
	}
	if (draft->steps[0]->is_volatile && !guard_emit(draft))
		return NULL;
	if (draft->is_closed_loop)
		closed_loop_emit_start(draft, design->padding);
	return emit_steps(draft, design) ? draft : NULL;
}

// Where a closed loop belongs depends on its length, so it is emitted a second time.
static struct draft *emit_in_place(struct design *design)
{
	struct draft *draft = emit_fragment(design);
	if (!draft || !draft->is_closed_loop)
		return draft;
	unsigned start = closed_loop_alignment(draft) - draft->loop_offset;
	design->padding = lookup_landing_padding(start);
	design->misalignment = (int)((start - design->padding) % PATH_ALIGNMENT);
	return emit_fragment(design);
}

static void adopt_path(struct fragment *path)
{
	path->landing = path->start;
	for (int step = 0; step < path->step_count; step++) {
		block_add_dependent(path->steps[step], path);
		path->spins |= path->steps[step]->pauses;
	}
	for (int i = 0; i < side_exit_count; i++)
		if (side_exits[i].assumed)
			block_add_dependent(side_exits[i].assumed, path);
}

static struct fragment *translate(struct design *design)
{
	const struct outline *outline = &design->outline;
	struct block *head = outline->steps[0];
	struct draft *draft = emit_in_place(design);
	if (!draft) {
		blocks_drop_changed(outline->steps, outline->step_count);
		return NULL;
	}
	struct fragment *fragment = draft_finish(draft);
	fragment->spins = head->pauses;
	if (is_path(outline->kind))
		adopt_path(fragment);
	if (head->fragments[outline->version])
		fragment_retire(head->fragments[outline->version]);
	__atomic_store_n(&head->fragments[outline->version], fragment, __ATOMIC_RELEASE);
	return fragment;
}

struct fragment *translate_block(struct block *block, int version)
{
	return translate(&(struct design){
		.outline = {FRAGMENT_COLD, version, &block, 1, block_counter(block, version), NO_METER},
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
	uint32_t counter = blocks_path_counters(&block, 1, version);
	struct draft *draft = emit_fragment(
		&(struct design){.outline = {FRAGMENT_EXCERPT, version, &block, 1, counter, NO_METER},
				 .alignment = 1,
				 .count_register = NO_REGISTER});
	if (!draft)
		return;
	code->fragment = draft_finish(draft);
	process.data->counters[counter].inserted = 0; // an excerpt's time is the runtime's
	__atomic_store_n(&block->excerpt_codes[version], arena_offset(code), __ATOMIC_RELEASE);
}

static void design_loop(struct design *design, bool is_steady, uint64_t covered[MAX_STEPS])
{
	const struct outline *outline = &design->outline;
	design->count_register = closed_loop_count_register(outline);
	if (outline->version == VERSION_TRACED && is_steady &&
	    closed_loop_can_have_streams(outline, design->count_register))
		design->streams = streams_find(outline->steps, outline->step_count, covered);
	if (design->streams)
		design->streams->entry_counter = block_overhead_counter(outline->steps[0]);
	design->covered = covered;
}

struct fragment *translate_path(struct block *const steps[], struct path_choice choice, int version)
{
	struct design design = {
		.outline = {choice.loops ? FRAGMENT_LOOP : FRAGMENT_PATH, version, steps, choice.step_count,
			    blocks_path_counters(steps, choice.step_count, version), NO_METER},
		.alignment = PATH_ALIGNMENT,
		.misalignment = PATH_ALIGNMENT - LANDING_BYTES,
		.count_register = NO_REGISTER};
	uint64_t covered[MAX_STEPS] = {0};
	if (choice.loops)
		design_loop(&design, choice.is_steady, covered);
	design.outline.first_meter = path_samples_add_meters(steps, choice.step_count, design.streams);
	struct fragment *fragment = translate(&design);
	// Otherwise the first round of each stay would run in the code before the loop, and test every
	// access.
	if (fragment && design.streams)
		blocks_end_at_loop(fragment);
	return fragment;
}
