#include "instrument/excerpt_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/excerpt_choice.h"
#include "replay/address_map.h"
#include "util/util.h"

enum { LONGEST_STRING_BYTES = 1 << 30 };

// A JIT may give a block's id to other code, so the description is kept to compare.
struct read_block {
	const struct excerpt_block *block;
	struct site **sites; // by instruction
};

struct known_blocks {
	struct address_map map; // by process and id
	struct site ***lists;   // all that were made
	size_t list_count;
};

struct excerpt_reader {
	struct excerpts *excerpts;
	const struct stored_excerpt *stored;
	struct excerpt *excerpt;
	const uint64_t *next, *end;
	struct known_blocks *known;
	struct site ***sites;  // by block and instruction, once the block has run
	uint64_t next_address; // where the last block would have run on
};

static struct site **sites_of_block(struct excerpts *excerpts, const struct excerpt_block *block,
				    struct code_place place)
{
	struct replayed_loop *loop =
		excerpts_loop(excerpts, (struct row_key){.function = place.function, .loop = place.loop});
	loop->latch = place.latch;
	loop->trip_count = place.trip_count;
	struct site **sites = xcalloc(block->instruction_count, sizeof(struct site *));
	uint64_t address = place.start;
	for (int i = 0; i < block->instruction_count; i++) {
		const struct excerpt_instruction *instruction = &block->instructions[i];
		struct op op = {.length = at_most(instruction->length, MOST_OP_BYTES),
				.flops = instruction->flops};
		memcpy(op.bytes, instruction->bytes, op.length);
		sites[i] = excerpts_site(excerpts, loop, address,
					 excerpts_op(excerpts, &op, instruction->flop_kind));
		address += op.length;
	}
	return sites;
}

static struct site **recall_sites(struct excerpt_reader *reader, const struct excerpt_block *block,
				  struct code_place place)
{
	struct known_blocks *all = reader->known;
	struct read_block *known =
		address_map_add(&all->map, (uint64_t)reader->stored->process_number << 32 | block->id);
	if (known->block && known->block->instruction_count == block->instruction_count &&
	    memcmp(known->block, block, excerpt_block_bytes(block->instruction_count)) == 0)
		return known->sites;
	*known = (struct read_block){block, sites_of_block(reader->excerpts, block, place)};
	all->lists = xgrow(all->lists, all->list_count, sizeof(*all->lists));
	return all->lists[all->list_count++] = known->sites;
}

static void add_access(struct excerpt_reader *reader, struct step *step,
		       const struct excerpt_operand *operand, uint64_t address, uint64_t elements)
{
	bool moves_data = operand->loads || operand->stores || operand->is_prefetch;
	if (!moves_data || !operand->bytes || !elements)
		return;
	address += operand->in_tls ? reader->stored->header.tls_base : 0;
	address -= step->site->op->pushes && operand->stores ? operand->bytes : 0;
	step->access_count++;
	// A prefetch or a masked access may have any address.
	address &= (1ul << ADDRESS_BITS) - 1;
	reader->excerpt->accesses[reader->excerpt->access_count++] = (struct data_access){
		.address = address,
		.bytes = at_most(at_most(elements, LONGEST_STRING_BYTES) * operand->bytes,
				 LONGEST_STRING_BYTES),
		.loads = operand->loads,
		.stores = operand->stores,
		.is_nontemporal = operand->is_nontemporal,
		.is_prefetch = operand->is_prefetch,
		.in_huge_page =
			!reader->excerpts->is_steady && huge_pages_hold(&reader->stored->pages, address)};
}

static bool is_subnormal(uint64_t bits, bool is_fp32)
{
	float narrow;
	double wide;
	memcpy(&narrow, &bits, sizeof(narrow));
	memcpy(&wide, &bits, sizeof(wide));
	return (is_fp32 ? fpclassify(narrow) : fpclassify(wide)) == FP_SUBNORMAL;
}

// The quotient may be signed or unsigned, and of 32 or 64 bits.
static int significant_bits(uint64_t quotient)
{
	int64_t value = quotient >> 32 ? (int64_t)quotient : (int32_t)quotient;
	return 63 - __builtin_clrsbl(value);
}

static void read_step(struct excerpt_reader *reader, const struct excerpt_instruction *instruction,
		      struct site *site)
{
	struct step *step = &reader->excerpt->steps[reader->excerpt->step_count++];
	uint32_t count = excerpt_instruction_words(instruction);
	uint64_t value = instruction->value == VALUE_NONE ? 0 : reader->next[count - 1];
	const uint64_t *address = reader->next;
	*step = (struct step){.site = site};
	for (size_t i = 0; i < ARRAY_LENGTH(instruction->operands); i++)
		for (int lane = 0; lane < instruction->operands[i].addresses; lane++)
			add_access(reader, step, &instruction->operands[i], *address++,
				   instruction->value == VALUE_ELEMENTS ? value : 1);
	step->quotient_bits = instruction->value == VALUE_QUOTIENT ? significant_bits(value) : 0;
	step->is_subnormal = instruction->value == VALUE_RESULT && site->op->flops &&
			     is_subnormal(value, site->op->has_fp32);
	reader->next += count;
}

static int compare_offsets(const void *offset, const void *place)
{
	uint64_t a = *(const uint64_t *)offset, b = ((const struct excerpt_place *)place)->offset;
	return (a > b) - (a < b);
}

static bool has_room_for(const struct excerpt_reader *reader, const struct excerpt_block *block)
{
	size_t words = 0;
	for (int i = 0; i < block->instruction_count; i++)
		words += excerpt_instruction_words(&block->instructions[i]);
	return words <= (size_t)(reader->end - reader->next) &&
	       reader->excerpt->step_count + block->instruction_count <= reader->stored->header.instructions;
}

// Returns false if the words make no sense.
static bool read_run(struct excerpt_reader *reader)
{
	const struct stored_excerpt *stored = reader->stored;
	struct excerpt *excerpt = reader->excerpt;
	uint64_t offset = *reader->next++;
	const struct excerpt_place *place =
		bsearch(&offset, stored->places, stored->place_count, sizeof(*place), compare_offsets);
	const struct excerpt_block *block = place ? stored_excerpt_block(stored, offset) : NULL;
	if (!block || !has_room_for(reader, block))
		return false;
	struct site ***sites = &reader->sites[place - stored->places];
	if (!*sites)
		*sites = recall_sites(reader, block, place->place);
	if (excerpt->step_count)
		excerpt->steps[excerpt->step_count - 1].is_taken = block->address != reader->next_address;
	reader->next_address = block->address;
	for (int i = 0; i < block->instruction_count; i++) {
		read_step(reader, &block->instructions[i], (*sites)[i]);
		reader->next_address += block->instructions[i].length;
	}
	return true;
}

static void read_excerpt(struct excerpts *excerpts, struct known_blocks *known, struct chosen_excerpt chosen)
{
	const struct stored_excerpt *stored = chosen.stored;
	const struct excerpt_header *header = &stored->header;
	struct excerpt *excerpt = excerpts_add(excerpts, header->instructions, header->word_count);
	excerpt->process = stored->process_number;
	excerpt->thread = header->thread;
	excerpt->started = 1e-9 * (double)header->started_ns;
	excerpt->weight = chosen.weight;
	excerpt->knows_page_sizes = excerpts->is_steady || stored->pages.is_known;
	struct excerpt_reader reader = {.excerpts = excerpts,
					.known = known,
					.stored = stored,
					.excerpt = excerpt,
					.next = stored->words,
					.end = stored->words + header->word_count,
					.sites = xcalloc(stored->place_count, sizeof(*reader.sites))};
	while (reader.next < reader.end && read_run(&reader))
		continue;
	free(reader.sites);
}

// A site that reaches several arrays gets the name of none.
static void name_arrays(const struct excerpt *excerpt, const struct stored_excerpt *stored,
			struct array_sites *arrays)
{
	const struct data_access *access = excerpt->accesses;
	for (const struct step *step = excerpt->steps; step < excerpt->steps + excerpt->step_count;
	     access += step++->access_count) {
		struct site *site = step->site;
		if (step->access_count != 1 || site->named_in == excerpt)
			continue;
		const struct array_site *array = array_sites_with_serial(
			arrays, process_arrays_serial_at(stored->arrays, access->address));
		const char *name = array->name.name && array->name.name[0] != '[' ? array->name.name : NULL;
		site->array = !site->named_in || site->array == name ? name : NULL;
		site->named_in = excerpt;
	}
}

// It frees the choice.
static struct excerpts read_chosen(struct excerpt_choice choice, struct array_sites *arrays)
{
	struct excerpts excerpts = {.is_steady = !arrays};
	struct known_blocks known = {.map.record_bytes = sizeof(struct read_block)};
	for (size_t i = 0; i < choice.count; i++) {
		read_excerpt(&excerpts, &known, choice.items[i]);
		if (arrays)
			name_arrays(excerpts.items[i], choice.items[i].stored, arrays);
	}
	free(choice.items);
	for (size_t i = 0; i < known.list_count; i++)
		free(known.lists[i]);
	free(known.lists);
	address_map_release(&known.map);
	return excerpts;
}

struct excerpts excerpts_read(const struct excerpt_store *store, double run_seconds,
			      struct array_sites *arrays)
{
	return read_chosen(excerpts_choose_for_causes(store, run_seconds), arrays);
}

struct excerpts excerpts_read_steady(const struct excerpt_store *store)
{
	return read_chosen(excerpts_choose_all(store), NULL);
}
