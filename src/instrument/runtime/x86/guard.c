#include "instrument/runtime/x86/guard.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/x86/draft.h"

// A block is read in equal pieces; the last overlaps the one before rather than run past the end.
static int piece_bytes(const struct listing *listing)
{
	return listing->length >= 8 ? 8 : listing->length >= 4 ? 4 : 1;
}

static int piece_offset(const struct listing *listing, int done)
{
	return MIN(done, listing->length - piece_bytes(listing));
}

__attribute__((target("crc32"))) uint32_t guard_checksum(uint32_t checksum, const struct listing *listing)
{
	int bytes = piece_bytes(listing);
	for (int done = 0; done < listing->length; done += bytes) {
		uint64_t piece;
		__builtin_memcpy(&piece, listing->bytes + piece_offset(listing, done), sizeof(piece));
		if (bytes == 8)
			checksum = (uint32_t)__builtin_ia32_crc32di(checksum, piece);
		else if (bytes == 4)
			checksum = __builtin_ia32_crc32si(checksum, (uint32_t)piece);
		else
			checksum = __builtin_ia32_crc32qi(checksum, (uint8_t)piece);
	}
	return checksum;
}

static bool appears_earlier(const struct draft *draft, int step)
{
	for (int earlier = 0; earlier < step; earlier++)
		if (draft->steps[earlier] == draft->steps[step])
			return true;
	return false;
}

bool guard_emit(struct draft *draft)
{
	uint32_t checksum = CHECKSUM_SEED;
	uintptr_t base = 0;
	draft_spill(draft, RCX);
	draft_spill(draft, R11);
	asm_move_constant(inserted(draft), RCX, checksum);
	for (int step = 0; step < draft->step_count; step++) {
		if (appears_earlier(draft, step))
			continue;
		const struct listing *listing = block_listing(draft->steps[step]);
		if (!listing)
			return false;
		if (step == 0 || !fits_32_bits(2 * (int64_t)(listing->pc - base))) {
			base = listing->pc;
			asm_move_constant(inserted(draft), R11, base);
		}
		for (int done = 0; done < listing->length; done += piece_bytes(listing)) {
			int32_t distance = (int32_t)(listing->pc - base) + piece_offset(listing, done);
			asm_crc32(inserted(draft), at_register(R11, distance), piece_bytes(listing));
		}
		checksum = guard_checksum(checksum, listing);
	}
	asm_lea_32(inserted(draft), RCX, at_register(RCX, (int32_t)-checksum));
	asm_skip_if_rcx_zero(inserted(draft), asm_jump_bytes(CONDITION_ALWAYS));
	draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ALWAYS), EXIT_CODE_CHANGED,
		       draft->steps[0]->pc, draft->state);
	draft_restore_all(draft);
	return true;
}
