#include "instrument/process_arrays.h"

#include <limits.h>
#include <stdlib.h>

#include "util/permanent.h"
#include "util/util.h"

// Bounds the memory that a wild store into the session file can cost.
enum { MOST_SERIALS = 1 << 24 };

struct array_source {
	struct array_sites *sites;
	const struct session_file *file;
	uint32_t slot;
	const struct mapped_files *files;
	const struct path_numbers *paths;
};

static const char *file_name_at(const struct array_source *source, uint32_t offset)
{
	char *name = slot_read(source->file, source->slot,
			       offsetof(struct process_data, array_files) + offset % ARRAY_FILES_BYTES,
			       PATH_MAX, 1);
	name[PATH_MAX - 1] = '\0';
	const char *lasting = intern_text(name);
	free(name);
	return lasting;
}

static struct site_key key_of(const struct array_source *source, const struct array_record *record)
{
	struct site_key key = {.origin = record->key.item % ORIGIN_COUNT};
	size_t mapping = record->key.item / ORIGIN_COUNT;
	if (key.origin == ORIGIN_CALL)
		key.which = path_number(source->paths, record->key.path);
	if (key.origin == ORIGIN_FILE)
		key.file = file_name_at(source, record->file_name);
	if (key.origin != ORIGIN_VARIABLE && key.origin != ORIGIN_IMAGE)
		return key;
	if (mapping >= source->files->count)
		return (struct site_key){.origin = ORIGIN_UNKNOWN};
	key.owner = source->files->items[mapping].module;
	key.which = record->address;
	return key;
}

// Returns NULL for one that is inherited.
static struct array_site *add_site(const struct array_source *source, const struct array_record *record)
{
	if (record->is_inherited || record->serial == 0 || record->serial >= MOST_SERIALS)
		return NULL;
	struct array_site *site = array_sites_add(source->sites, key_of(source, record));
	struct site_peak peak = {(double)record->peak_bytes, record->peak_from,
				 record->peak_until ?: read_cycles()};
	array_sites_add_peak(source->sites, site, record->serial, peak);
	return site;
}

static void read_extents(struct process_arrays *arrays, const struct session_file *file, uint32_t slot)
{
	size_t offset = offsetof(struct process_data, extents);
	uint32_t *last_used =
		slot_read(file, slot, offset + offsetof(struct extents, last_used), 1, sizeof(*last_used));
	arrays->extent_count = at_most(*last_used + (size_t)EXTENT_LIST_COUNT, MAX_EXTENTS);
	arrays->extents = slot_read(file, slot, offset + offsetof(struct extents, items),
				    arrays->extent_count, sizeof(struct extent));
	free(last_used);
}

struct process_arrays process_arrays_add(struct array_sites *sites, const struct session_file *file,
					 uint32_t slot, const struct mapped_files *files,
					 const struct path_numbers *paths, const struct code_place places[],
					 size_t block_count)
{
	struct array_source source = {sites, file, slot, files, paths};
	size_t miss_count = records_in_use(file, slot, offsetof(struct process_data, array_miss_index),
					   MAX_ARRAY_MISS_RECORDS);
	struct array_miss_record *misses = READ_LIST(array_misses, miss_count);
	struct process_arrays arrays = {
		.count = records_in_use(file, slot, offsetof(struct process_data, array_index), MAX_ARRAYS)};
	struct array_record *records = READ_LIST(arrays, arrays.count);
	struct array_site **own_sites = xcalloc(arrays.count, sizeof(struct array_site *));
	arrays.serials = xcalloc(arrays.count, sizeof(*arrays.serials));
	for (size_t i = UNKNOWN_ARRAY + 1; i < arrays.count; i++) {
		own_sites[i] = add_site(&source, &records[i]);
		arrays.serials[i] = records[i].serial;
	}
	for (const struct array_miss_record *miss = misses; miss < misses + miss_count; miss++) {
		if (!miss->lines[DIRECTION_READ] && !miss->lines[DIRECTION_WRITTEN])
			continue;
		struct code_place place = places[miss->key.item < block_count ? miss->key.item : NO_BLOCK];
		uint32_t number = miss->key.path < arrays.count ? miss->key.path : UNKNOWN_ARRAY;
		struct site_traffic *traffic = array_sites_add_traffic(
			sites,
			(struct site_traffic){place.function, place.loop, own_sites[number],
					      .serial = own_sites[number] ? 0 : arrays.serials[number]});
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			traffic->lines[direction] += (double)miss->lines[direction];
	}
	read_extents(&arrays, file, slot);
	free(own_sites);
	free(records);
	free(misses);
	return arrays;
}

uint32_t process_arrays_serial(const struct process_arrays *arrays, uint32_t number)
{
	return number < arrays->count ? arrays->serials[number] : 0;
}

uint32_t process_arrays_serial_at(const struct process_arrays *arrays, uint64_t address)
{
	return process_arrays_serial(arrays,
				     extents_find(arrays->extents, arrays->extent_count, address).array);
}

void process_arrays_release(struct process_arrays *arrays)
{
	free(arrays->serials);
	free(arrays->extents);
	*arrays = (struct process_arrays){0};
}
