#include "records/array_traffic.h"

#include <math.h>
#include <stdlib.h>

#include "records/array_names.h"
#include "records/estimate.h"
#include "util/permanent.h"
#include "util/util.h"

// An array is listed if it has this share and this amount of the bytes.
static const double least_share = 1e-3, least_bytes = 1e6;

// Fewer sampled lines than this say too little of a loop's own arrays.
enum { LEAST_LOOP_LINES = 50 };

// The traffic of one loop.
struct loop {
	uint64_t function, address;
	struct site_traffic **first, **end;
	double lines[DIRECTION_COUNT];
	struct group group;
};

// The sites of one array.
struct named_array {
	struct array_site **first, **end;
	struct group group;
};

struct array_division {
	struct loop *loops;
	size_t loop_count;
	struct named_array *arrays;
	size_t array_count;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int traffic_by_loop(const void *left, const void *right)
{
	const struct site_traffic *a = *(struct site_traffic *const *)left,
				  *b = *(struct site_traffic *const *)right;
	return compare_numbers(a->function, b->function) ?: compare_numbers(a->loop, b->loop);
}

static int compare_loops(const void *left, const void *right)
{
	const struct loop *a = left, *b = right;
	return compare_numbers(a->function, b->function) ?: compare_numbers(a->address, b->address);
}

static void list_loops(struct array_division *division, struct array_sites *sites)
{
	division->loops = xcalloc(sites->traffic_count, sizeof(struct loop));
	if (sites->traffic_count)
		qsort(sites->traffic, sites->traffic_count, sizeof(struct site_traffic *), traffic_by_loop);
	for (size_t i = 0; i < sites->traffic_count; i++) {
		struct site_traffic **traffic = &sites->traffic[i];
		if (i == 0 || traffic_by_loop(traffic, traffic - 1) != 0)
			division->loops[division->loop_count++] =
				(struct loop){(*traffic)->function, (*traffic)->loop, .first = traffic};
		struct loop *loop = &division->loops[division->loop_count - 1];
		loop->end = traffic + 1;
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			loop->lines[direction] += (*traffic)->lines[direction];
	}
}

static int sites_by_name(const void *left, const void *right)
{
	const struct array_site *a = *(struct array_site *const *)left,
				*b = *(struct array_site *const *)right;
	return array_names_compare(a->name, b->name);
}

static void list_arrays(struct array_division *division, struct array_sites *sites)
{
	division->arrays = xcalloc(sites->count, sizeof(struct named_array));
	qsort(sites->items, sites->count, sizeof(struct array_site *), sites_by_name);
	for (struct array_site **site = sites->items; site < sites->items + sites->count; site++) {
		if (site == sites->items || sites_by_name(site, site - 1) != 0)
			division->arrays[division->array_count++].first = site;
		division->arrays[division->array_count - 1].end = site + 1;
		(*site)->array = division->array_count - 1;
	}
}

static double dram_bytes(const struct group *group)
{
	return group->bytes[LEVEL_DRAM][DIRECTION_READ] + group->bytes[LEVEL_DRAM][DIRECTION_WRITTEN];
}

// Returns the bytes that it has added.
static double add_share(struct group *sum, const struct loop *loop, const double lines[DIRECTION_COUNT])
{
	double share = (lines[DIRECTION_READ] + lines[DIRECTION_WRITTEN]) /
		       (loop->lines[DIRECTION_READ] + loop->lines[DIRECTION_WRITTEN]);
	double before = dram_bytes(sum);
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		sum->bytes[LEVEL_DRAM][direction] +=
			loop->group.bytes[LEVEL_DRAM][direction] *
			(loop->lines[direction] > 0 ? lines[direction] / loop->lines[direction] : share);
	sum->dram_lines += share * loop->group.dram_lines;
	sum->blind_bytes += share * loop->group.blind_bytes;
	sum->marginal_bytes += share * loop->group.marginal_bytes;
	return dram_bytes(sum) - before;
}

static void divide_loop(struct array_division *division, const struct loop *loop,
			struct main_arrays *main_arrays)
{
	double all_bytes = dram_bytes(&loop->group);
	for (struct site_traffic **traffic = loop->first; traffic < loop->end && all_bytes > 0; traffic++) {
		const struct array_site *site = (*traffic)->site;
		double bytes = add_share(&division->arrays[site->array].group, loop, (*traffic)->lines);
		main_arrays_add_share(main_arrays, (struct array_share){site->name, bytes / all_bytes});
	}
}

static void divide_rows(struct array_division *division, struct array_sites *sites,
			struct recording *recording)
{
	struct group *unknown = &division->arrays[array_sites_with_serial(sites, 0)->array].group;
	sites->of_loops = xcalloc(division->loop_count, sizeof(struct main_arrays));
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		struct loop wanted = {.function = row->key.function, .address = row->key.loop};
		struct loop *loop =
			bsearch(&wanted, division->loops, division->loop_count, sizeof(*loop), compare_loops);
		bool has_enough = loop && loop->lines[DIRECTION_READ] + loop->lines[DIRECTION_WRITTEN] >=
						  LEAST_LOOP_LINES;
		row->arrays = has_enough ? &sites->of_loops[loop - division->loops] : NULL;
		group_add(loop ? &loop->group : unknown, row, &recording->facts);
	}
	for (size_t i = 0; i < division->loop_count; i++)
		divide_loop(division, &division->loops[i], &sites->of_loops[i]);
}

struct size_change {
	uint64_t time;
	double bytes;
};

static int earliest_first(const void *left, const void *right)
{
	const struct size_change *a = left, *b = right;
	return compare_numbers(a->time, b->time) ?: (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

// An array's size is the largest sum of its sites' peaks that overlap in time. A mapped file counts once,
// since it is the same memory wherever it is mapped.
static double size_of(const struct named_array *array)
{
	enum origin origin = (*array->first)->key.origin;
	if (origin != ORIGIN_CALL && origin != ORIGIN_VARIABLE && origin != ORIGIN_FILE)
		return NAN;
	struct size_change *changes = NULL;
	size_t count = 0;
	double held = 0, most = 0;
	for (struct array_site **site = array->first; site < array->end; site++) {
		most = fmax(most, (*site)->largest_peak);
		for (size_t i = 0; i < 2 * (*site)->peak_count && origin != ORIGIN_FILE; i++) {
			const struct site_peak *peak = &(*site)->peaks[i / 2];
			changes = xgrow(changes, count, sizeof(*changes));
			changes[count++] = i % 2 ? (struct size_change){peak->until, -peak->bytes}
						 : (struct size_change){peak->from, peak->bytes};
		}
	}
	if (count)
		qsort(changes, count, sizeof(*changes), earliest_first);
	for (size_t i = 0; i < count; i++)
		most = fmax(most, held += changes[i].bytes);
	free(changes);
	return most;
}

static void add_array(struct array_list *arrays, const struct array_site *site, double size,
		      const struct group *group, const struct run_facts *facts)
{
	struct counts counts = estimate_part(group, facts);
	arrays_add(arrays, &(struct array){site->name, site->function, site->kind, size, counts.dram_bytes,
					   counts.traffic[LEVEL_DRAM].written});
}

static void list_largest(struct array_list *arrays, const struct array_division *division,
			 const struct run_facts *facts)
{
	const struct named_array *end = division->arrays + division->array_count;
	double all_bytes = 0;
	for (const struct named_array *array = division->arrays; array < end; array++)
		all_bytes += dram_bytes(&array->group);
	struct array_site other = {.name = {intern_text(OTHER_ARRAYS), NULL, -1}, .kind = ARRAY_UNKNOWN};
	struct group other_group = {0};
	for (const struct named_array *array = division->arrays; array < end; array++) {
		const struct array_site *site = *array->first;
		if (dram_bytes(&array->group) >= fmax(least_share * all_bytes, least_bytes) &&
		    !array_names_equal(site->name, other.name))
			add_array(arrays, site, site->kind == ARRAY_UNKNOWN ? NAN : size_of(array),
				  &array->group, facts);
		else
			add_share(&other_group, &(struct loop){.lines = {1, 1}, .group = array->group},
				  (const double[]){1, 1});
	}
	add_array(arrays, &other, NAN, &other_group, facts);
	arrays_finish(arrays);
}

void arrays_describe(struct array_list *arrays, struct array_sites *sites, struct frames *frames,
		     struct recording *recording)
{
	code_check_modules(frames->code);
	array_sites_complete(sites);
	array_names_find(sites, frames);
	struct array_division division = {0};
	list_loops(&division, sites);
	list_arrays(&division, sites);
	divide_rows(&division, sites, recording);
	list_largest(arrays, &division, &recording->facts);
	free(division.loops);
	free(division.arrays);
}

struct main_arrays main_arrays_of_pieces(const struct piece pieces[], size_t count,
					 const struct run_facts *facts)
{
	struct main_arrays sum = {0}, unknown = {0};
	double bytes = 0;
	for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
		for (size_t i = 0; i < piece->row_count; i++) {
			struct group group = {0};
			group_add(&group, piece->rows[i], facts);
			main_arrays_add(&sum, bytes, piece->rows[i]->arrays ?: &unknown, dram_bytes(&group));
			bytes += dram_bytes(&group);
		}
	}
	return sum;
}
