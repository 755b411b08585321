// Finds and adds the keyed records of this process's slot. Any thread may call these, with no lock.
#pragma once

#include "runtime/shared/session_file.h"

// These return 0, which stands for the root context, or NULL, where there is no room.
uint16_t records_context(uint16_t parent, uint16_t region);
struct count_record *records_count(uint32_t counter, uint16_t context, enum coverage coverage);
// Where there is no room, these return the record of NO_BLOCK.
struct miss_record *records_misses(uint32_t block, uint16_t context);
struct weight_record *records_weight(uint32_t block, uint32_t path);
struct array_miss_record *records_array_misses(uint32_t block, uint16_t array);
// Where there is no room, it returns UNKNOWN_ARRAY.
uint16_t records_array(uint32_t item, uint32_t path);
// Where there is no room, it returns `path`.
uint32_t records_path(uint32_t path, enum path_step step, uint32_t value);

static inline const struct record_key *context_key(const struct process_data *data, uint16_t context)
{
	return &data->contexts[context].key;
}
