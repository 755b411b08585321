#include "records/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "model/part_identity.h"
#include "records/array_traffic.h"
#include "records/estimate.h"
#include "records/pieces.h"
#include "util/key_index.h"
#include "util/util.h"

// A function is listed if it has this share of the flops, or this share and amount of anything else.
static const double least_flop_share = 1e-6, least_share = 1e-3, least_bytes = 1e6, least_seconds = 2e-3;
// Reading lines takes time, so only the first functions get them, and their loops.
enum { MOST_LOCATED = 500, MOST_LOOPS = 16 };
static const double least_loop_share = 0.01;

// A listed function that is yet to get its lines and loops.
struct listed {
	size_t part, first_piece;
	double seconds, flops;
	bool was_asked_for;
};

static double core_bytes(const struct counts *counts)
{
	return counts->traffic[LEVEL_L1].read + counts->traffic[LEVEL_L1].written;
}

bool function_has_weight(const struct counts *counts, const struct counts *total)
{
	return counts->flops.value > least_flop_share * total->flops.value ||
	       counts->int_ops > least_share * total->int_ops ||
	       counts->seconds.value >= fmax(least_share * total->seconds.value, least_seconds) ||
	       counts->dram_bytes.value >= fmax(least_share * total->dram_bytes.value, least_bytes) ||
	       core_bytes(counts) >= fmax(least_share * core_bytes(total), least_bytes);
}

bool function_is_kept(const char *name, char *const other_names[], const char *const patterns[])
{
	for (size_t i = 0; patterns && patterns[i]; i++)
		if (name_match_any(name, other_names, patterns[i]) != MATCH_NONE)
			return true;
	return false;
}

static bool matters_to(const struct counts *loop, const struct counts *function)
{
	return loop->seconds.value > least_loop_share * function->seconds.value ||
	       loop->flops.value > least_loop_share * function->flops.value ||
	       loop->int_ops > least_loop_share * function->int_ops ||
	       core_bytes(loop) > least_loop_share * core_bytes(function);
}

// The compiler makes several loops of one: vector and remainder, or one in each clone.
static void add_loop(struct part *function, json_t **places, struct part loop)
{
	// A parallel region may be inlined into its own wrapper.
	if (loop.name && (loop.name[0] == '.' || strcmp(loop.name, function->name) == 0)) {
		free(loop.name);
		loop.name = NULL;
	}
	char *identity = part_identity(&loop, PART_LOOP, SAME_BUILD);
	size_t place = key_index(places, identity, function->loops.count);
	free(identity);
	if (place == function->loops.count) {
		struct part *added = parts_add(&function->loops, NULL);
		added->name = loop.name;
		added->file = loop.file;
		added->line = loop.line;
		added->address = loop.address;
		added->point.counts = loop.point.counts;
		return;
	}
	struct part *known = &function->loops.items[place];
	if (core_bytes(&loop.point.counts) > core_bytes(&known->point.counts))
		known->address = loop.address;
	counts_add(&known->point.counts, &loop.point.counts);
	part_release(&loop);
}

static void add_loops(struct part *function, json_t **places, const struct piece *piece,
		      struct source *source, const struct run_facts *facts)
{
	for (size_t i = 0; i < piece->row_count;) {
		const struct row *first = piece->rows[i];
		struct group group = {0};
		for (; i < piece->row_count && piece->rows[i]->key.loop == first->key.loop; i++)
			group_add(&group, piece->rows[i], facts);
		struct counts counts = estimate_part(&group, facts);
		if (first->key.loop == OUTSIDE_LOOPS || !matters_to(&counts, &function->point.counts))
			continue;
		if (first->arrays)
			counts.arrays = *first->arrays;
		struct source_place place = {.line = -1};
		if (source)
			place = source_of_instruction(source, first->latch);
		add_loop(function, places,
			 (struct part){.name = place.function,
				       .file = place.file,
				       .line = place.line,
				       .address = (double)first->key.loop,
				       .point.counts = counts});
	}
}

static void locate(struct measurement *measurement, const struct pieces *pieces, const struct listed *listed,
		   const struct run_facts *facts)
{
	json_t *loop_places = NULL;
	struct part *function = &measurement->functions.items[listed->part];
	const struct piece *first = &pieces->items[listed->first_piece];
	bool is_worth_unpacking = listed->was_asked_for ||
				  code_is_worth_unpacking(first->owner, listed->seconds,
							  listed->seconds / measurement->total.seconds.value);
	const struct piece *end = first + pieces_of_function(pieces, listed->first_piece);
	for (const struct piece *piece = first; piece < end; piece++) {
		struct source *source =
			piece->symbol ? module_source(&piece->owner->module, is_worth_unpacking) : NULL;
		if (piece->symbol && !function->file) {
			struct source_place place = module_function_place(&piece->owner->module,
									  piece->symbol, is_worth_unpacking);
			function->file = place.file;
			function->line = place.line;
		}
		if (!facts->sampled)
			add_loops(function, &loop_places, piece, source, facts);
	}
	json_decref(loop_places);
	parts_sort(&function->loops);
	while (function->loops.count > MOST_LOOPS)
		part_release(&function->loops.items[--function->loops.count]);
}

static int compare_listed(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;
	if (a->was_asked_for != b->was_asked_for)
		return b->was_asked_for - a->was_asked_for;
	if (a->seconds != b->seconds)
		return a->seconds < b->seconds ? 1 : -1;
	return (a->flops < b->flops) - (a->flops > b->flops);
}

static void add_pieces(struct group *group, const struct piece *pieces, size_t count,
		       const struct run_facts *facts)
{
	for (const struct piece *piece = pieces; piece < pieces + count; piece++)
		for (size_t i = 0; i < piece->row_count; i++)
			group_add(group, piece->rows[i], facts);
}

// Adds the functions to the measurement, or to `other`. Returns an entry for each of the former.
static struct listed *list_functions(struct measurement *measurement, const struct pieces *pieces,
				     const char *const kept[], bool lists_program, struct group *other,
				     const struct run_facts *facts)
{
	struct listed *listed = xcalloc(pieces->count, sizeof(*listed));
	for (size_t first = 0, count; first < pieces->count; first += count) {
		const struct piece *piece = &pieces->items[first];
		count = pieces_of_function(pieces, first);
		struct group group = {0};
		add_pieces(&group, piece, count, facts);
		struct counts counts = estimate_part(&group, facts);
		bool was_asked_for = function_is_kept(piece->name, piece->other_names, kept);
		if (!was_asked_for && !(lists_program && code_is_programs_own(piece->owner, piece->symbol)) &&
		    !function_has_weight(&counts, &measurement->total)) {
			add_pieces(other, piece, count, facts);
			continue;
		}
		size_t index = measurement->functions.count;
		listed[index] = (struct listed){index, first, counts.seconds.value, counts.flops.value,
						was_asked_for};
		struct part *function = parts_add(&measurement->functions, piece->name);
		function->other_names = texts_copy(piece->other_names);
		function->module =
			piece->owner->module.path[0] == '/' ? xstrdup(piece->owner->module.path) : NULL;
		function->point.counts = counts;
		function->point.counts.arrays = main_arrays_of_pieces(piece, count, facts);
	}
	return listed;
}

void functions_describe(struct measurement *measurement, const struct code *code, struct recording *recording,
			const char *const kept[])
{
	const struct run_facts *facts = &recording->facts;
	struct pieces pieces = pieces_list(code, recording);
	struct group other = {0};
	add_pieces(&other, &pieces.unplaced, 1, facts);
	struct listed *listed =
		list_functions(measurement, &pieces, kept, code_has_few_functions(code), &other, facts);
	size_t count = measurement->functions.count;
	qsort(listed, count, sizeof(*listed), compare_listed);
	for (size_t i = 0; i < count && i < MOST_LOCATED; i++)
		locate(measurement, &pieces, &listed[i], facts);
	parts_add(&measurement->functions, OTHER_FUNCTIONS)->point.counts = estimate_part(&other, facts);
	free(listed);
	pieces_release(&pieces);
}
