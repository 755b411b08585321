#include "runtime/x86/streams.h"

#include "runtime/base/base.h"
#include "runtime/x86/accesses.h"
#include "runtime/x86/linear.h"

struct stream_search {
	struct iteration_state now, finished;
	struct stream streams[MAX_STREAMS]; // whose terms name inputs as struct linear does
	int stream_count;
	bool may_alias_slots; // some store could be to a stack slot, by another name
};

// Returns false if `value` needs more than `count` terms.
static bool write_terms(struct term terms[], int count, const struct linear *value)
{
	int used = 0;
	for (int input = 0; input < MAX_INPUTS; input++) {
		int64_t factor = (int64_t)value->factors[input];
		if (!factor)
			continue;
		if (used == count || !fits_32_bits(factor))
			return false;
		terms[used++] = (struct term){input, (int32_t)factor};
	}
	return value->is_known;
}

static bool try_to_absorb(struct stream *into, const struct stream *other)
{
	if (memcmp(into->address_terms, other->address_terms, sizeof(into->address_terms)) != 0)
		return false;
	int64_t distance = (int64_t)(other->address - into->address);
	enum line_use use = into->use;
	bool is_same_bytes = distance == 0 && into->bytes == other->bytes && use_absorbs(&use, other->use);
	if (!is_same_bytes && (use != other->use || !ranges_adjoin(0, into->bytes, distance, other->bytes)))
		return false;
	into->bytes = MAX(into->bytes, distance + other->bytes) - MIN(distance, 0);
	into->address += MIN(distance, 0);
	into->use = use;
	into->step = MIN(into->step, other->step);
	return true;
}

// The accesses of an unrolled loop come in any order, so a wider stream may reach others in its turn.
static void add_stream(struct stream_search *search, struct stream stream)
{
	for (int i = 0; i < search->stream_count; i++) {
		struct stream merged = search->streams[i];
		if (!try_to_absorb(&merged, &stream))
			continue;
		stream = merged;
		search->stream_count--;
		memmove(&search->streams[i], &search->streams[i + 1],
			(search->stream_count - i) * sizeof(stream));
		i = -1;
	}
	search->streams[search->stream_count++] = stream;
}

static bool try_as_stream(struct stream_search *search, const struct listing *listing, int instruction,
			  int step, uint32_t block_id, bool *moves)
{
	const struct shape *shape = listing->instructions[instruction].shape;
	if (shape->access_count != 1 || shape_addresses(shape) != 1 ||
	    !access_is_worth_tracing(shape, &shape->accesses[0]) || search->stream_count == MAX_STREAMS)
		return false;
	struct traced_access access = access_describe(listing, instruction, &shape->accesses[0]);
	struct linear address = iteration_address(&search->now, access.address);
	struct linear stride = iteration_stride(&search->finished, &address);
	struct stream stream = {.address = address.constant,
				.stride = stride.constant,
				.bytes = access.bytes,
				.block = block_id,
				.use = access.use,
				.step = step};
	if (!write_terms(stream.address_terms, ADDRESS_TERMS, &address) ||
	    !write_terms(&stream.stride_term, 1, &stride))
		return false;
	add_stream(search, stream);
	*moves = stream.stride || stream.stride_term.factor;
	return true;
}

static bool stores_through_pointer(const struct shape *shape)
{
	for (int k = 0; k < shape->access_count; k++)
		if ((shape->accesses[k].kinds & ACCESS_STORE) &&
		    access_is_worth_tracing(shape, &shape->accesses[k]))
			return true;
	return false;
}

static bool collect(struct stream_search *search, const struct listing *listing, int instruction, int step,
		    uint32_t block_id)
{
	bool moves = false, is_stream = try_as_stream(search, listing, instruction, step, block_id, &moves);
	search->may_alias_slots |= !moves && stores_through_pointer(listing->instructions[instruction].shape);
	return is_stream;
}

// With `covered`, it also collects the streams. Returns false if the code has changed.
static bool follow_iteration(struct stream_search *search, struct block *const steps[], int step_count,
			     uint64_t covered[])
{
	iteration_begin(&search->now);
	for (int step = 0; step < step_count; step++) {
		const struct listing *listing = block_listing(steps[step]);
		if (!listing)
			return false;
		for (int i = 0; i < listing->count; i++) {
			if (covered && collect(search, listing, i, step, steps[step]->id))
				covered[step] |= 1ul << i;
			iteration_follow(&search->now, &listing->instructions[i]);
		}
	}
	search->finished = search->now;
	return true;
}

// The plan lists only the inputs that are used.
static void renumber(struct term *term, struct loop_plan *plan, const struct iteration_state *iteration)
{
	if (!term->factor)
		return;
	struct loop_input input = {.reg = term->input};
	if (term->input >= REGISTER_COUNT)
		input = (struct loop_input){.reg = NO_REGISTER,
					    .displacement = iteration->slots[term->input - REGISTER_COUNT]};
	plan->is_contiguous &= iteration_steps_input(iteration, term->input, &input.step);
	term->input = 0;
	while (term->input < plan->input_count &&
	       memcmp(&plan->inputs[term->input], &input, sizeof(input)) != 0)
		term->input++;
	if (term->input == plan->input_count)
		plan->inputs[plan->input_count++] = input;
}

// The new lines that an iteration touches, in bytes, at most.
static uint64_t iteration_bytes(const struct stream *stream)
{
	uint64_t most = stream->bytes + LINE_BYTES - 1, distance = MIN(stream->stride, -stream->stride);
	return stream->stride_term.factor ? most : MIN(distance, most);
}

static struct loop_plan *make_plan(const struct stream_search *search)
{
	struct loop_plan *plan = arena_allocate(sizeof(*plan) + search->stream_count * sizeof(struct stream));
	uint64_t widest = 1;
	plan->is_contiguous = true;
	for (; plan->stream_count < search->stream_count; plan->stream_count++) {
		struct stream *stream = &plan->streams[plan->stream_count];
		*stream = search->streams[plan->stream_count];
		for (int i = 0; i < ADDRESS_TERMS; i++)
			renumber(&stream->address_terms[i], plan, &search->finished);
		renumber(&stream->stride_term, plan, &search->finished);
		plan->is_contiguous &=
			!stream->stride_term.factor && stream->stride < stream->bytes + LINE_BYTES;
		widest = MAX(widest, iteration_bytes(stream));
	}
	plan->chunk_iterations = MAX((LINE_BYTES << DENSEST_SHIFT) / widest, 1u);
	return plan;
}

// `changed_slots` is as in struct iteration_state.
static bool search_loop(struct stream_search *search, struct block *const steps[], int step_count,
			uint64_t covered[], unsigned changed_slots)
{
	search->stream_count = search->now.slot_count = 0;
	search->may_alias_slots = false;
	search->now.changed_slots = changed_slots;
	memset(covered, 0, step_count * sizeof(*covered));
	// The first pass finds the stack slots, and the second which of them are stored to, even before they
	// are loaded. The third shows what an iteration does, and the fourth can tell each access's stride.
	for (int pass = 0; pass < 3; pass++)
		if (!follow_iteration(search, steps, step_count, NULL))
			return false;
	return follow_iteration(search, steps, step_count, covered);
}

struct loop_plan *streams_find(struct block *const steps[], int step_count, uint64_t covered[])
{
	static struct stream_search search;
	bool is_sound = search_loop(&search, steps, step_count, covered, 0);
	if (is_sound && search.may_alias_slots && search.now.slot_count)
		is_sound = search_loop(&search, steps, step_count, covered, ~0u);
	return is_sound && search.stream_count ? make_plan(&search) : NULL;
}
