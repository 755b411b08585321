#include "runtime/x86/accesses.h"

#include "runtime/base/base.h"
#include "runtime/x86/relocate.h"

// Stack frames and variables at fixed addresses are a third of all accesses, and stay in the first cache.
bool access_is_worth_tracing(const struct shape *shape, const struct memory_access *access)
{
	bool has_index = shape->index_bytes || access->form.index != NO_REGISTER;
	return access->bytes && (has_index || (access->form.base != NO_REGISTER && access->form.base != RSP));
}

static enum line_use use_of(int kinds)
{
	if (kinds & (ACCESS_NONTEMPORAL | ACCESS_FLUSH))
		return LINE_EVICTED;
	if (kinds & ACCESS_WRITE_BACK)
		return LINE_CLEANED;
	return kinds & ACCESS_STORE ? LINE_STORED : LINE_LOADED;
}

// For a gather, a tile or a `rep`: of one lane, row or element.
static int bytes_of(const struct shape *shape, const struct memory_access *access)
{
	if (shape->units == UNITS_TILE_BYTES)
		return TILE_ROW_BYTES;
	bool is_masked_vector = access->is_per_unit && shape->lanes && !shape->index_bytes;
	return MIN(is_masked_vector ? access->bytes * shape->lanes : access->bytes, MAX_ENTRY_BYTES);
}

struct traced_access access_describe(const struct listing *listing, int instruction,
				     const struct memory_access *access)
{
	const struct instruction *source = &listing->instructions[instruction];
	int bytes = bytes_of(source->shape, access);
	return (struct traced_access){instruction, access_memory(source, access), bytes,
				      use_of(access->kinds), bytes <= (int)sizeof(uint64_t)};
}

int accesses_to_trace(const struct listing *listing)
{
	int count = 0;
	for (int i = 0; i < listing->count; i++) {
		const struct shape *shape = listing->instructions[i].shape;
		for (int k = 0; k < shape->access_count; k++)
			count += access_is_worth_tracing(shape, &shape->accesses[k]) * shape_addresses(shape);
	}
	return count;
}

// What the instruction adds to the address. Returns false if that is no constant.
static bool constant_step(const struct instruction *instruction, struct memory_operand address, int64_t *step)
{
	const struct shape *shape = instruction->shape;
	*step = 0;
	if (!(shape->registers_written & address_registers(address)))
		return true;
	if ((shape->arithmetic != ARITHMETIC_ADD && shape->arithmetic != ARITHMETIC_SUBTRACT) ||
	    shape->source_register != NO_REGISTER || shape->access_count)
		return false;
	int weight = (shape->register_operand == address.base) +
		     (shape->register_operand == address.index) * address.scale;
	*step = instruction_constant(instruction) * (shape->arithmetic == ARITHMETIC_ADD ? weight : -weight);
	return true;
}

bool access_move(struct traced_access *access, const struct listing *listing, int instruction)
{
	int64_t displacement = access->address.displacement, step;
	for (int i = MIN(instruction, access->instruction); i < MAX(instruction, access->instruction); i++) {
		if (!constant_step(&listing->instructions[i], access->address, &step))
			return false;
		displacement += instruction < access->instruction ? step : -step;
	}
	if (!fits_32_bits(displacement) || !fits_32_bits(displacement + MAX_ENTRY_BYTES))
		return false;
	access->address.displacement = (int32_t)displacement;
	access->instruction = instruction;
	return true;
}

static bool use_same_registers(struct memory_operand a, struct memory_operand b)
{
	return a.base == b.base && a.index == b.index && a.scale == b.scale && a.segment == b.segment &&
	       a.is_32_bit == b.is_32_bit;
}

// Both hold at one instruction.
static bool try_to_absorb(struct traced_access *into, const struct traced_access *other)
{
	int64_t start = into->address.displacement, other_start = other->address.displacement;
	if (start == other_start && into->bytes == other->bytes && use_absorbs(&into->use, other->use))
		return true;
	int64_t low = MIN(start, other_start), high = MAX(start + into->bytes, other_start + other->bytes);
	if (into->use != other->use || !ranges_adjoin(start, into->bytes, other_start, other->bytes) ||
	    high - low > MAX_ENTRY_BYTES)
		return false;
	into->address.displacement = (int32_t)low;
	into->bytes = (int)(high - low);
	into->is_one_scalar = false;
	return true;
}

// Returns the index of the access among the first `count` that has absorbed `access`, or -1.
static int merge_with_earlier(struct traced_accesses *list, int count, const struct listing *listing,
			      const struct traced_access *access)
{
	for (int i = count - 1; i >= 0; i--) {
		struct traced_access moved = *access, *earlier = &list->items[i];
		if (use_same_registers(earlier->address, access->address) &&
		    access_move(&moved, listing, earlier->instruction) && try_to_absorb(earlier, &moved))
			return i;
	}
	return -1;
}

// An access that has grown may be absorbed in its turn, as when a structure is loaded and then stored in
// parts.
static void add_mergeable(struct traced_accesses *list, const struct listing *listing,
			  struct traced_access access)
{
	int grown = merge_with_earlier(list, list->count, listing, &access);
	if (grown < 0) {
		list->items[list->count++] = access;
	} else if (merge_with_earlier(list, grown, listing, &list->items[grown]) >= 0) {
		list->count--;
		memmove(&list->items[grown], &list->items[grown + 1], (list->count - grown) * sizeof(access));
	}
}

void accesses_list(struct traced_accesses *list, const struct listing *listing, uint64_t left_out)
{
	list->count = 0;
	for (int i = 0; i < listing->count; i++) {
		const struct shape *shape = listing->instructions[i].shape;
		for (int k = 0; k < shape->access_count && !(left_out >> i & 1); k++) {
			if (!access_is_worth_tracing(shape, &shape->accesses[k]))
				continue;
			struct traced_access access = access_describe(listing, i, &shape->accesses[k]);
			if (shape->units)
				list->items[list->count++] = access;
			else
				add_mergeable(list, listing, access);
		}
	}
}
