#include "runtime/recording/records.h"

#include "runtime/process/process.h"

struct record_list {
	struct record_index *index;
	void *records;
	size_t record_bytes;
	uint32_t capacity;
};

static inline struct record_key *key_at(struct record_list list, uint32_t number)
{
	return (struct record_key *)((char *)list.records + number * list.record_bytes);
}

// Returns the record's number, or 0 if there is no room. The loser of a race wastes a record, which stays
// empty.
static inline uint32_t find_or_add(struct record_list list, struct record_key wanted)
{
	uint32_t hash = wanted.item + (uint32_t)(wanted.path * 0x9e3779b97f4a7c15ul >> 32);
	uint32_t *bucket = &list.index->buckets[hash % RECORD_BUCKETS];
	for (;;) {
		wanted.next = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
		for (uint32_t number = wanted.next; number; number = key_at(list, number)->next) {
			const struct record_key *key = key_at(list, number);
			if (key->item == wanted.item && key->path == wanted.path)
				return number;
		}
		if (list.index->last_used >= list.capacity - MAX_THREADS)
			return 0;
		uint32_t added = __atomic_add_fetch(&list.index->last_used, 1, __ATOMIC_RELAXED);
		*key_at(list, added) = wanted;
		if (__sync_bool_compare_and_swap(bucket, wanted.next, added))
			return added;
	}
}

static void report_lack_of_room(uint16_t context)
{
	for (; context != ROOT_CONTEXT; context = context_key(process.data, context)->context)
		region_report(&process.session->regions.regions[context_key(process.data, context)->item],
			      REGION_OUT_OF_ROOM);
}

uint16_t records_context(uint16_t parent, uint16_t region)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->context_index, data->contexts, sizeof(*data->contexts),
				   MAX_CONTEXTS};
	return find_or_add(list, (struct record_key){.item = region, .context = parent});
}

struct count_record *records_count(uint32_t counter, uint16_t context, enum coverage coverage)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->count_index, data->counts, sizeof(*data->counts),
				   MAX_COUNT_RECORDS};
	uint32_t number = find_or_add(
		list, (struct record_key){.item = counter, .context = context, .coverage = coverage});
	if (!number)
		report_lack_of_room(context);
	return number ? &data->counts[number] : NULL;
}

struct miss_record *records_misses(uint32_t block, uint16_t context)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->miss_index, data->misses, sizeof(*data->misses), MAX_MISS_RECORDS};
	uint32_t number = find_or_add(list, (struct record_key){.item = block, .context = context});
	if (!number)
		report_lack_of_room(context);
	return &data->misses[number];
}

uint32_t records_path(uint32_t path, enum path_step step, uint32_t value)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->path_index, data->call_paths, sizeof(*data->call_paths), MAX_PATHS};
	return find_or_add(list, (struct record_key){.item = value * PATH_STEP_COUNT + step, .path = path})
		       ?: path;
}

struct weight_record *records_weight(uint32_t block, uint32_t path)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->weight_index, data->weights, sizeof(*data->weights),
				   MAX_WEIGHT_RECORDS};
	return &data->weights[find_or_add(list, (struct record_key){.item = block, .path = path})];
}

uint16_t records_array(uint32_t item, uint32_t path)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->array_index, data->arrays, sizeof(*data->arrays), MAX_ARRAYS};
	return find_or_add(list, (struct record_key){.item = item, .path = path});
}

struct array_miss_record *records_array_misses(uint32_t block, uint16_t array)
{
	struct process_data *data = process.data;
	struct record_list list = {&data->array_miss_index, data->array_misses, sizeof(*data->array_misses),
				   MAX_ARRAY_MISS_RECORDS};
	uint32_t number = find_or_add(list, (struct record_key){.item = block, .path = array});
	return &data->array_misses[number];
}
