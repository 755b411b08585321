#include "runtime/recording/array_misses.h"

#include "runtime/base/base.h"
#include "runtime/recording/arrays.h"
#include "runtime/recording/records.h"

static void flush_recent(const struct recent_array *recent)
{
	struct array_miss_record *record = records_array_misses(recent->block, recent->span.array);
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		atomic_add(&record->lines[direction], recent->lines[direction]);
}

static struct recent_array *recent_for(struct array_misses *misses, uint32_t block, uintptr_t address)
{
	struct recent_array *end = misses->recent + MIN(misses->added, RECENT_ARRAYS);
	for (struct recent_array *recent = misses->recent; recent < end; recent++)
		if (recent->block == block &&
		    address - recent->span.start < recent->span.end - recent->span.start)
			return recent;
	struct recent_array *oldest = &misses->recent[misses->added++ % RECENT_ARRAYS];
	if (misses->added > RECENT_ARRAYS)
		flush_recent(oldest);
	*oldest = (struct recent_array){.span = arrays_find(address), .block = block};
	return oldest;
}

// An allocation seldom starts at a line's boundary, so a line belongs to the array that holds its middle
// byte.
void array_misses_count(struct array_misses *misses, uint32_t block, uintptr_t line, bool is_read,
			bool is_written)
{
	struct recent_array *recent = recent_for(misses, block, line + LINE_BYTES / 2);
	recent->lines[DIRECTION_READ] += is_read;
	recent->lines[DIRECTION_WRITTEN] += is_written;
}

void array_misses_flush(struct array_misses *misses)
{
	for (uint32_t i = 0; i < MIN(misses->added, RECENT_ARRAYS); i++)
		flush_recent(&misses->recent[i]);
	misses->added = 0;
}
