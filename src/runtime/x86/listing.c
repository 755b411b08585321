#include "runtime/x86/listing.h"

#include "runtime/base/base.h"
#include "runtime/x86/zydis_library.h"

// Zydis takes about 500 ns an instruction, which would be most of a large program's start-up. Thirty
// instructions share a shape on average, so shapes are remembered by the bytes that decide them.
enum { SHAPE_BUCKET_BITS = 16, HINT_BITS = 12 };

typedef unsigned __int128 shape_key;

struct known_shape {
	uint64_t key_low, key_high;
	uint32_t next;
	struct shape shape;
};

static const struct shape *one_byte_shapes[256];
static uint32_t shape_buckets[1 << SHAPE_BUCKET_BITS];
static uint16_t key_lengths[1 << HINT_BITS]; // the set of lengths in use, by a hash of the first two bytes

static shape_key key_for(shape_key bytes, int length)
{
	return bytes << (128 - 8 * length) | (unsigned)length;
}

static uint16_t *key_lengths_for(shape_key bytes)
{
	return &key_lengths[(uint16_t)bytes * 0x9e3779b9u >> (32 - HINT_BITS)];
}

static uint32_t *bucket_for(shape_key key)
{
	uint64_t hash = __builtin_bswap64((uint64_t)key ^ (uint64_t)(key >> 64)) * 0x9e3779b97f4a7c15ul;
	return &shape_buckets[hash >> (64 - SHAPE_BUCKET_BITS)];
}

// No instruction is a prefix of another, so at most one length matches.
static const struct shape *recall_shape(shape_key bytes)
{
	if (one_byte_shapes[(uint8_t)bytes])
		return one_byte_shapes[(uint8_t)bytes];
	for (unsigned lengths = *key_lengths_for(bytes); lengths; lengths &= lengths - 1) {
		shape_key key = key_for(bytes, __builtin_ctz(lengths));
		for (uint32_t offset = *bucket_for(key); offset;) {
			const struct known_shape *known = arena_object(offset);
			if (known->key_low == (uint64_t)key && known->key_high == (uint64_t)(key >> 64))
				return &known->shape;
			offset = known->next;
		}
	}
	return NULL;
}

// Shapes are looked up all the time, so they are kept together, apart from what else the arena holds.
static struct known_shape *allocate_shape(void)
{
	enum { SHAPES_AT_ONCE = 512 };
	static struct known_shape *next, *end;
	if (next == end) {
		next = arena_allocate(SHAPES_AT_ONCE * sizeof(*next));
		end = next + SHAPES_AT_ONCE;
	}
	return next++;
}

static const struct shape *remember_shape(shape_key bytes, const struct shape *shape)
{
	shape_key key = key_for(bytes, shape->fixed_bytes);
	// The commonest shapes are met first, so a new one goes at the end of its chain.
	uint32_t *link = bucket_for(key);
	while (*link)
		link = &((struct known_shape *)arena_object(*link))->next;
	struct known_shape *known = allocate_shape();
	*known = (struct known_shape){(uint64_t)key, (uint64_t)(key >> 64), 0, *shape};
	if (shape->fixed_bytes == 1) {
		one_byte_shapes[(uint8_t)bytes] = &known->shape;
	} else {
		*link = arena_offset(known);
		*key_lengths_for(bytes) |= 1u << shape->fixed_bytes;
	}
	return &known->shape;
}

static enum decode_status read_instruction(struct instruction *instruction, uint8_t *copy, uintptr_t pc,
					   uintptr_t end)
{
	shape_key bytes = 0;
	size_t available = MIN(end - pc, sizeof(bytes));
	if (available == sizeof(bytes))
		__builtin_memcpy(&bytes, (const void *)pc, sizeof(bytes));
	else
		memcpy(&bytes, (const void *)pc, available);
	__builtin_memcpy(copy, &bytes, sizeof(bytes));

	const struct shape *shape = recall_shape(bytes);
	if (!shape) {
		struct shape decoded;
		zydis_library_enter();
		enum decode_status status = shape_decode(&decoded, copy, available);
		zydis_library_leave();
		if (status != DECODE_OK)
			return status;
		shape = remember_shape(bytes, &decoded);
	}
	*instruction = (struct instruction){shape, copy, pc};
	return shape->length <= available ? DECODE_OK : DECODE_TRUNCATED;
}

// Returns false if `work` has no room for this kind.
static bool add_flops(struct block_work *work, const struct shape *shape)
{
	for (int term = 0; term < FLOP_TERMS; term++) {
		if (!work->flops[term] || work->flop_kinds[term] == shape->flop_kind) {
			work->flop_kinds[term] = shape->flop_kind;
			work->flops[term] += shape->flops;
			return true;
		}
	}
	return false;
}

static bool add_instruction(struct listing *listing, const struct shape *shape)
{
	if (shape->flops && !add_flops(shape->units ? &listing->unit_work : &listing->work, shape))
		return false;
	for (const struct memory_access *access = shape->accesses;
	     access < shape->accesses + shape->access_count; access++) {
		struct block_work *work = access->is_per_unit ? &listing->unit_work : &listing->work;
		work->loaded += access->kinds & ACCESS_LOAD ? access->bytes : 0;
		work->stored += access->kinds & ACCESS_STORE ? access->bytes : 0;
		work->nontemporal += access->kinds & ACCESS_NONTEMPORAL ? access->bytes : 0;
	}
	return true;
}

static bool may_rewrite_code(const struct shape *shape)
{
	for (const struct memory_access *access = shape->accesses;
	     access < shape->accesses + shape->access_count; access++)
		if ((access->kinds & ACCESS_STORE) && access->form.base != RSP)
			return true;
	return shape->is_serializing;
}

enum decode_status listing_read(struct listing *listing, uintptr_t pc, uintptr_t end, bool is_volatile)
{
	listing->pc = pc;
	listing->length = listing->count = 0;
	listing->work = listing->unit_work = (struct block_work){0};
	while (listing->count < MAX_BLOCK_INSTRUCTIONS) {
		struct instruction *next = &listing->instructions[listing->count];
		enum decode_status status =
			read_instruction(next, listing->bytes + listing->length, pc + listing->length, end);
		if (status != DECODE_OK)
			return listing->count ? DECODE_OK : status;
		const struct shape *shape = next->shape;
		if (!add_instruction(listing, shape))
			break;
		listing->count++;
		listing->length += shape->length;
		if (shape->flow != FLOW_NEXT || shape->units || (is_volatile && may_rewrite_code(shape)))
			break;
	}
	return DECODE_OK;
}

int listing_dead_flags(const struct listing *listing, int first, int dead_at_end)
{
	int dead = 0, live = 0;
	for (int i = first; i < listing->count && (dead | live) != FLAGS_ALL; i++) {
		const struct shape *shape = listing->instructions[i].shape;
		live |= shape->flags_read & ~dead;
		dead |= shape->flags_overwritten & ~live;
	}
	return dead | (dead_at_end & ~live);
}

static int64_t read_signed(const uint8_t *bytes, int count)
{
	if (count == 0)
		return 0;
	uint64_t value;
	__builtin_memcpy(&value, bytes, sizeof(value));
	int unused_bits = 64 - 8 * count;
	return (int64_t)(value << unused_bits) >> unused_bits;
}

int64_t instruction_displacement(const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	return read_signed(instruction->bytes + shape->displacement_offset, shape->displacement_bytes) *
	       shape->displacement_scale;
}

int64_t instruction_immediate(const struct instruction *instruction)
{
	const struct shape *shape = instruction->shape;
	return read_signed(instruction->bytes + shape->immediate_offset, shape->immediate_bytes);
}
