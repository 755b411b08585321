#include "runtime/x86/guard.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/emitter.h"

// Each crc32 waits three cycles for the one before, so long code is split between several independent chains.
static const uint8_t chain_registers[] = {RCX, R10, R9};
enum { BYTES_PER_CHAIN = 32, MAX_GUARD_SPAN = 1024 };
#define CHECKSUM_SEED UINT32_MAX // 0 would stay 0 over zero bytes

struct guard {
	struct emitter *emitter;
	uintptr_t base; // in %r11
	int chain_count, next_chain;
	uint32_t checksums[ARRAY_LENGTH(chain_registers)];
	// Blocks that follow one another in memory are checked as one span.
	uintptr_t span_pc;
	int span_length;
	uint8_t span[MAX_GUARD_SPAN];
};

// Code is read in equal pieces; the last overlaps the one before rather than run past the end.
static int piece_bytes(int length)
{
	return length >= 8 ? 8 : length >= 4 ? 4 : 1;
}

static int piece_offset(int length, int done)
{
	return MIN(done, length - piece_bytes(length));
}

__attribute__((target("crc32"))) static uint32_t add_piece(uint32_t checksum, const uint8_t *bytes, int count)
{
	uint64_t piece = 0;
	memcpy(&piece, bytes, count);
	if (count == 8)
		return (uint32_t)__builtin_ia32_crc32di(checksum, piece);
	return count == 4 ? __builtin_ia32_crc32si(checksum, (uint32_t)piece)
			  : __builtin_ia32_crc32qi(checksum, (uint8_t)piece);
}

uint32_t guard_checksum(const struct listing *listing)
{
	uint32_t checksum = CHECKSUM_SEED;
	for (int done = 0; done < listing->length; done += piece_bytes(listing->length))
		checksum = add_piece(checksum, listing->bytes + piece_offset(listing->length, done),
				     piece_bytes(listing->length));
	return checksum;
}

// The JVM turns alignment checks on for a moment, in generated code, to see what the CPU is.
static int aligned_piece_bytes(uintptr_t address, int left)
{
	return piece_bytes(MIN(left, 1 << __builtin_ctzl(address | sizeof(uint64_t))));
}

static void emit_span(struct guard *guard)
{
	int length = guard->span_length, bytes = piece_bytes(length);
	bool must_align = current_thread()->cpu.registers.flags & ALIGNMENT_CHECK_FLAG;
	if (length && (!guard->base || !fits_32_bits(2 * (int64_t)(guard->span_pc - guard->base)))) {
		guard->base = guard->span_pc;
		asm_move_constant(inserted(guard->emitter), R11, guard->base);
	}
	for (int done = 0; done < length; done += bytes) {
		if (must_align)
			bytes = aligned_piece_bytes(guard->span_pc + done, length - done);
		int offset = must_align ? done : piece_offset(length, done),
		    chain = guard->next_chain++ % guard->chain_count;
		struct memory_operand piece =
			at_register(R11, (int32_t)(guard->span_pc - guard->base) + offset);
		asm_crc32(inserted(guard->emitter), chain_registers[chain], piece, bytes);
		guard->checksums[chain] = add_piece(guard->checksums[chain], guard->span + offset, bytes);
	}
	guard->span_length = 0;
}

static void add_listing(struct guard *guard, const struct listing *listing)
{
	if (listing->pc != guard->span_pc + guard->span_length ||
	    guard->span_length + listing->length > MAX_GUARD_SPAN) {
		emit_span(guard);
		guard->span_pc = listing->pc;
	}
	memcpy(guard->span + guard->span_length, listing->bytes, listing->length);
	guard->span_length += listing->length;
}

static void begin_chains(struct guard *guard)
{
	int bytes = 0;
	for (int step = 0; step < guard->emitter->step_count; step++)
		bytes += guard->emitter->steps[step]->length;
	guard->chain_count = MIN(MAX(bytes / BYTES_PER_CHAIN, 1), (int)ARRAY_LENGTH(chain_registers));
	emitter_spill(guard->emitter, R11);
	for (int chain = 0; chain < guard->chain_count; chain++) {
		guard->checksums[chain] = CHECKSUM_SEED;
		emitter_spill(guard->emitter, chain_registers[chain]);
		asm_move_constant(inserted(guard->emitter), chain_registers[chain], CHECKSUM_SEED);
	}
}

static void emit_verdict(struct guard *guard)
{
	struct emitter *emitter = guard->emitter;
	uint32_t expected = guard->checksums[0];
	for (int chain = 1; chain < MIN(guard->chain_count, (int)ARRAY_LENGTH(chain_registers)); chain++) {
		asm_lea_32(inserted(emitter), RCX, at_sum(RCX, chain_registers[chain], 1, 0));
		expected += guard->checksums[chain];
	}
	asm_lea_32(inserted(emitter), RCX, at_register(RCX, (int32_t)-expected));
	emitter_add_exit(emitter, emitter_jump_unless_rcx_zero(emitter), EXIT_CODE_CHANGED,
			 emitter->steps[0]->pc, emitter->state);
	emitter_restore_all(emitter);
}

bool guard_emit(struct emitter *emitter)
{
	struct guard guard = {.emitter = emitter};
	begin_chains(&guard);
	for (int step = 0; step < emitter->step_count; step++) {
		const struct listing *listing = block_listing(emitter->steps[step]);
		if (!listing)
			return false;
		add_listing(&guard, listing);
	}
	emit_span(&guard);
	emit_verdict(&guard);
	return true;
}
