#include "runtime/x86/tracing.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/recorder.h"
#include "runtime/x86/sample_triggers.h"

enum { MAX_TESTS = 16 }; // of one access: a gather's lanes

struct tested_access {
	struct traced_access access; // moved to where it is tested
	const struct shape *shape;
	int jumps[MAX_TESTS], jump_count;
	// As they are where the tests are.
	int scratch, back;
	unsigned saved;
	struct recovery_point state;
};

static struct tested_access tested[MAX_SUPERBLOCK_ACCESSES];
static int tested_count;

// The block that is being emitted.
static struct {
	const struct listing *listing;
	int first_tested;
	struct traced_accesses appended;
	int next, batch_end; // in `appended`
	struct entry_batch batch;
} block;

void tracing_begin_fragment(void)
{
	tested_count = 0;
}

// Within a superblock, a block without a choice of ways leads to the next, and the superblock relies on that
// one's code.
static int dead_flags_at_end(const struct emitter *emitter)
{
	int step = emitter->state.step;
	if (step == emitter->step_count - 1)
		return emitter->dead_flags_after;
	return block_only_successor(current_block(emitter)) ? emitter->steps[step + 1]->dead_flags : 0;
}

// Moves the access to the nearest instruction before which the flags are dead. Returns false if there is none
// in reach.
static bool move_to_dead_flags(struct traced_access *access, int reach, int dead_at_end)
{
	for (int distance = 0; distance <= reach; distance++) {
		for (int sign = -1; sign <= 1; sign += 2) {
			int place = access->instruction + sign * distance;
			if (place >= 0 && place < block.listing->count &&
			    listing_dead_flags(block.listing, place, dead_at_end) == FLAGS_ALL &&
			    access_move(access, block.listing, place))
				return true;
		}
	}
	return false;
}

static bool try_to_test(const struct emitter *emitter, struct traced_access access)
{
	const struct shape *shape = block.listing->instructions[access.instruction].shape;
	if (shape_repeats(shape) || shape->units == UNITS_TILE_BYTES)
		return false;
	// Nothing here follows the vector that holds a gather's indices.
	int reach = shape->index_bytes ? 0 : block.listing->count;
	if (!move_to_dead_flags(&access, reach, dead_flags_at_end(emitter)))
		return false;
	tested[tested_count++] = (struct tested_access){.access = access, .shape = shape};
	return true;
}

static void choose_tests(const struct emitter *emitter)
{
	int kept = 0;
	for (int i = 0; i < block.appended.count; i++)
		if (!try_to_test(emitter, block.appended.items[i]))
			block.appended.items[kept++] = block.appended.items[i];
	block.appended.count = kept;
}

void tracing_begin_block(struct emitter *emitter, const struct listing *listing, uint64_t covered)
{
	block.listing = listing;
	block.first_tested = tested_count;
	block.next = block.batch_end = 0;
	accesses_list(&block.appended, listing, covered);
	if (is_superblock(emitter->kind))
		choose_tests(emitter);
	if (block.appended.count)
		recorder_emit_room_check(emitter, current_block(emitter)->dead_flags);
}

static void emit_test(struct emitter *emitter, struct tested_access *test, struct memory_operand address)
{
	// In thread-local storage, the offset is sampled in place of the address.
	address.segment = SEGMENT_NONE;
	asm_lea(inserted(emitter), test->scratch, address);
	asm_shift_left(inserted(emitter), test->scratch, 32 - LINE_SHIFT);
	asm_crc32_of_high_half(inserted(emitter), test->scratch);
	asm_test_32(inserted(emitter), test->scratch, at_thread(THREAD_OFFSET(cpu.sample_mask)));
	test->jumps[test->jump_count++] = asm_jump(inserted(emitter), CONDITION_ZERO);
}

static void emit_lane_tests(struct emitter *emitter, struct tested_access *test)
{
	struct memory_operand address = test->access.address;
	recorder_emit_copy_indices(emitter, test->shape, address.index, test->scratch);
	for (int lane = 0; lane < test->shape->lanes; lane++)
		emit_test(emitter, test,
			  recorder_emit_lane(emitter, test->shape, address, lane, test->scratch));
}

// Emits one test for each line that the bytes can reach.
static void emit_range_tests(struct emitter *emitter, struct tested_access *test)
{
	struct memory_operand address = test->access.address;
	int32_t last = address.displacement + (test->access.is_one_scalar ? 0 : test->access.bytes - 1);
	emit_test(emitter, test, address);
	while (address.displacement < last) {
		address.displacement = MIN(address.displacement + (int64_t)LINE_BYTES, last);
		emit_test(emitter, test, address);
	}
}

// The registers that the block's tests from `first` to `last` need for their addresses.
static unsigned registers_tested(int first, int last)
{
	unsigned registers = 0;
	for (const struct tested_access *test = tested + block.first_tested; test < tested + tested_count;
	     test++)
		if (test->access.instruction >= first && test->access.instruction <= last)
			registers |= address_registers(test->access.address);
	return registers;
}

// A register that the program is about to replace, or NO_REGISTER. That one needs no restoring. To store a
// register and load it again holds up the next use of either, which costs more than the test does.
static int find_dead_register(int instruction)
{
	unsigned used = REGISTER_BIT(RSP);
	for (int i = instruction; i < block.listing->count; i++) {
		const struct shape *shape = block.listing->instructions[i].shape;
		unsigned dead = shape->registers_replaced & ~used;
		if (dead && !(dead & registers_tested(instruction, i)))
			return highest_register(dead);
		used |= shape->registers_used;
	}
	return NO_REGISTER;
}

static bool has_tests(int instruction)
{
	for (const struct tested_access *test = tested + block.first_tested; test < tested + tested_count;
	     test++)
		if (test->access.instruction == instruction)
			return true;
	return false;
}

static void emit_tests(struct emitter *emitter, int instruction)
{
	if (!has_tests(instruction))
		return;
	bool has_parked = emitter->parked & ~emitter->state.spilled;
	int dead = has_parked ? NO_REGISTER : find_dead_register(instruction), scratch = dead;
	if (dead == NO_REGISTER)
		scratch = emitter_borrow(emitter, registers_tested(instruction, instruction),
					 current_block(emitter)->registers_used);
	else
		emitter_spill(emitter, dead);
	for (struct tested_access *test = tested + block.first_tested; test < tested + tested_count; test++) {
		if (test->access.instruction != instruction)
			continue;
		test->scratch = scratch;
		(test->shape->index_bytes ? emit_lane_tests : emit_range_tests)(emitter, test);
		test->back = emitter->assembler.size;
		test->saved = emitter->saved;
		test->state = emitter->state;
	}
	if (dead == NO_REGISTER)
		emitter_restore(emitter, scratch);
}

static bool has_two_registers(unsigned set)
{
	return set & (set - 1);
}

// In cold code a batch goes on for as long as two registers are free. In a superblock, hits may come in
// between.
static void open_batch(struct emitter *emitter)
{
	const struct traced_access *accesses = block.appended.items;
	int first = accesses[block.next].instruction,
	    last = is_superblock(emitter->kind) ? first : block.listing->count - 1;
	unsigned used = REGISTER_BIT(RSP) | emitter->state.spilled, in_use = used;
	block.batch_end = block.next;
	for (int i = first; i <= last && block.batch_end < block.appended.count; i++) {
		used |= block.listing->instructions[i].shape->registers_used;
		if (!has_two_registers(ALL_REGISTERS & ~used))
			break;
		for (; block.batch_end < block.appended.count && accesses[block.batch_end].instruction == i;
		     block.batch_end++)
			in_use = used;
	}
	block.batch = recorder_open(emitter, in_use, NO_REGISTER);
}

static void emit_appends(struct emitter *emitter, int instruction)
{
	const struct traced_access *accesses = block.appended.items;
	while (block.next < block.appended.count && accesses[block.next].instruction == instruction) {
		if (block.next == block.batch_end)
			open_batch(emitter);
		recorder_append(emitter, &block.batch, block.listing->instructions[instruction].shape,
				&accesses[block.next++]);
		if (block.next == block.batch_end) {
			recorder_close(emitter, &block.batch);
			emitter_restore(emitter, block.batch.address);
		}
	}
}

void tracing_emit(struct emitter *emitter, int instruction)
{
	emit_tests(emitter, instruction);
	emit_appends(emitter, instruction);
}

static void emit_hit(struct emitter *emitter, const struct tested_access *test)
{
	for (int i = 0; i < test->jump_count; i++)
		asm_resolve(&emitter->assembler, test->jumps[i], asm_here(&emitter->assembler));
	emitter->state = test->state;
	emitter->saved = test->saved;
	struct entry_batch batch =
		recorder_open(emitter, address_registers(test->access.address), test->scratch);
	asm_compare(inserted(emitter), batch.cursor, BUFFER_LIMIT);
	emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_NOT_BELOW), EXIT_BUFFER_FULL, 0,
			 emitter->state);
	recorder_append(emitter, &batch, test->shape, &test->access);
	recorder_close(emitter, &batch);
	trigger_emit_for_hit(emitter);
	asm_jump_back(inserted(emitter), CONDITION_ALWAYS, emitter->assembler.origin + test->back);
}

void tracing_emit_hits(struct emitter *emitter)
{
	for (int i = 0; i < tested_count; i++)
		emit_hit(emitter, &tested[i]);
}
