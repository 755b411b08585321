#include "runtime/recording/arrays.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/recording/allocators.h"
#include "runtime/recording/extent_lists.h"
#include "runtime/recording/records.h"

// For a stack without a limit.
#define LARGEST_STACK_BYTES (1ul << 40)

static uintptr_t first_break, program_break;
static uint32_t file_name_bytes = 1; // offset 0 holds the empty name

struct array_span arrays_find(uintptr_t address)
{
	return extents_find(process.data->extents.items, MAX_EXTENTS, address);
}

uint16_t arrays_of_origin(enum origin origin, uint16_t mapping, uint32_t which)
{
	uint16_t array = records_array(origin + ORIGIN_COUNT * mapping, which);
	struct array_record *record = &process.data->arrays[array];
	if (array != UNKNOWN_ARRAY && !record->serial)
		record->serial = __atomic_add_fetch(&process.session->array_serials, 1, __ATOMIC_RELAXED);
	return array;
}

static struct extent *first_in(enum extent_list list, uintptr_t start, uintptr_t end)
{
	return extents_first_in(&process.data->extents, list, start, end);
}

static enum origin origin_of(const struct extent *extent)
{
	return process.data->arrays[extent->array].key.item % ORIGIN_COUNT;
}

static bool insert(enum extent_list list, struct extent extent)
{
	if (!extents_insert(&process.data->extents, list, extent))
		return false;
	struct array_record *record = &process.data->arrays[extent.array];
	if (extent.is_released || extent.start >= extent.end)
		return true;
	record->held_bytes += extent.end - extent.start;
	if (record->held_bytes > record->peak_bytes) {
		record->peak_bytes = record->held_bytes;
		record->peak_from = read_cycles();
		record->peak_until = 0;
	}
	return true;
}

static void release(struct extent *extent)
{
	struct array_record *record = &process.data->arrays[extent->array];
	if (extent->is_released)
		return;
	extent->is_released = true;
	record->held_bytes -= extent->end - extent->start;
	record->peak_until = record->peak_until ?: read_cycles();
}

static void remove(enum extent_list list, struct extent *extent)
{
	release(extent);
	extents_remove(&process.data->extents, list, extent);
}

// Removes each block that overlaps the range as a whole: if any of it is being reused, it must have been
// freed.
static bool remove_blocks(uintptr_t start, uintptr_t end)
{
	bool had_any = false;
	for (struct extent *block; (block = first_in(EXTENTS_OF_BLOCKS, start, end)); had_any = true)
		remove(EXTENTS_OF_BLOCKS, block);
	return had_any;
}

bool arrays_add_block(struct extent block)
{
	bool had_any = remove_blocks(block.start, block.end);
	return insert(EXTENTS_OF_BLOCKS, block) && !had_any;
}

void arrays_release_block(uintptr_t address)
{
	struct extent *block = first_in(EXTENTS_OF_BLOCKS, address, address + 1);
	if (block && block->start == address && !block->element_bytes)
		release(block);
}

void arrays_note_small_block(uintptr_t address, uint64_t bytes)
{
	struct extent *block = first_in(EXTENTS_OF_BLOCKS, address, address + 1);
	if (block && block->element_bytes != bytes && origin_of(block) == ORIGIN_CALL)
		remove(EXTENTS_OF_BLOCKS, block);
}

static struct extent part_of(struct extent whole, uintptr_t start, uintptr_t end)
{
	whole.start = MAX(whole.start, start);
	whole.end = MIN(whole.end, end);
	return whole;
}

// Takes the addresses out of the first mapping that has any, and returns what was taken, which may be empty.
static struct extent cut_from_mapping(uintptr_t start, uintptr_t end)
{
	struct extent *mapping = first_in(EXTENTS_OF_MAPPINGS, start, end);
	if (!mapping)
		return (struct extent){0};
	struct extent whole = *mapping;
	remove(EXTENTS_OF_MAPPINGS, mapping);
	insert(EXTENTS_OF_MAPPINGS, part_of(whole, 0, start));
	insert(EXTENTS_OF_MAPPINGS, part_of(whole, end, UINTPTR_MAX));
	return part_of(whole, start, end);
}

static void replace_mappings(uintptr_t start, uintptr_t end, uint16_t array)
{
	while (cut_from_mapping(start, end).end)
		continue;
	insert(EXTENTS_OF_MAPPINGS, (struct extent){.start = start, .end = end, .array = array});
}

void arrays_add_mapping(uintptr_t start, uintptr_t end, uint16_t array)
{
	if (start >= end)
		return;
	remove_blocks(start, end);
	replace_mappings(start, end, array);
}

static void release_range(uintptr_t start, uintptr_t end)
{
	struct extent *block;
	for (uintptr_t at = start; at < end && (block = first_in(EXTENTS_OF_BLOCKS, at, end));
	     at = block->end)
		release(block);
	struct extent gone;
	for (uintptr_t at = start; at < end && (gone = cut_from_mapping(at, end)).end; at = gone.end) {
		gone.is_released = true;
		insert(EXTENTS_OF_MAPPINGS, gone);
	}
}

static uint16_t array_of_file(int fd, const struct stat *file)
{
	uint64_t identity = (file->st_dev * 0xc2b2ae3d27d4eb4ful + file->st_ino) * 0x9e3779b97f4a7c15ul;
	uint16_t array = arrays_of_origin(ORIGIN_FILE, NO_MAPPING, identity >> 32);
	struct array_record *record = &process.data->arrays[array];
	if (array == UNKNOWN_ARRAY || record->file_name || file_name_bytes > ARRAY_FILES_BYTES - PATH_MAX)
		return array;
	char link[64];
	text_append_number(text_append(link, "/proc/thread-self/fd/"), fd);
	long length = sys(SYS_readlinkat, AT_FDCWD, link, process.data->array_files + file_name_bytes,
			  PATH_MAX - 1);
	record->file_name = file_name_bytes;
	file_name_bytes += MAX(length, 0) + 1;
	return array;
}

// A loader maps a library's data over its first mapping of the whole file.
static bool is_within_image(uintptr_t start, uintptr_t end)
{
	const struct extent *image = first_in(EXTENTS_OF_MAPPINGS, start, end);
	return image && origin_of(image) == ORIGIN_IMAGE && !image->is_released && image->start <= start &&
	       end <= image->end;
}

// Memory that an allocator maps serves later calls too, so it counts as heap and not as the caller's array.
static uint16_t array_of_call(const struct thread *thread, uint32_t path, int protection)
{
	if (allocators_made_call(thread, path, protection == PROT_NONE))
		return arrays_of_origin(ORIGIN_HEAP, NO_MAPPING, 0);
	return arrays_of_origin(ORIGIN_CALL, NO_MAPPING, path);
}

static void note_mmap(struct thread *thread, const uint64_t arguments[6], uintptr_t start)
{
	uintptr_t end = start + align_up(arguments[1], PAGE_BYTES);
	int flags = (int)arguments[3], fd = (int)arguments[4];
	struct stat file = {0};
	bool is_stack = flags & (MAP_STACK | MAP_GROWSDOWN);
	bool is_file = !(flags & MAP_ANONYMOUS) && sys(SYS_fstat, fd, &file) == 0 && S_ISREG(file.st_mode);
	// glibc's loader gives this flag for each library, and those get their arrays from static_data.h.
	bool is_library = is_file && (flags & MAP_DENYWRITE);
	bool needs_path = !is_stack && !is_file;
	runtime_lock();
	bool is_image = is_within_image(start, end);
	runtime_unlock();
	if (is_image)
		return;
	uint32_t path = needs_path ? call_path_here(thread) : NO_PATH;
	runtime_lock();
	uint16_t array = UNKNOWN_ARRAY;
	if (needs_path)
		array = array_of_call(thread, path, (int)arguments[2]);
	else if (is_stack)
		array = arrays_of_origin(ORIGIN_STACK, NO_MAPPING, 0);
	else if (!is_library)
		array = array_of_file(fd, &file);
	arrays_add_mapping(start, end, array);
	runtime_unlock();
}

static void note_segment(struct thread *thread, int id, uintptr_t start)
{
	struct shmid_ds segment = {0};
	sys(SYS_shmctl, id, IPC_STAT, &segment);
	uint32_t path = call_path_here(thread);
	runtime_lock();
	arrays_add_mapping(start, start + segment.shm_segsz, arrays_of_origin(ORIGIN_CALL, NO_MAPPING, path));
	runtime_unlock();
}

static void note_mremap(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	const struct extent *old = first_in(EXTENTS_OF_MAPPINGS, from, from + 1);
	uint16_t array = old ? old->array : UNKNOWN_ARRAY;
	release_range(from, from + align_up(from_bytes, PAGE_BYTES));
	arrays_add_mapping(to, to + align_up(to_bytes, PAGE_BYTES), array);
}

static void note_break(uintptr_t address)
{
	if (!first_break) {
		first_break = address;
	} else if (address > program_break) {
		remove_blocks(program_break, address);
		replace_mappings(first_break, address, arrays_of_origin(ORIGIN_HEAP, NO_MAPPING, 0));
	} else {
		release_range(address, program_break);
	}
	program_break = address;
}

void arrays_note_mapping_call(struct thread *thread, long number, const uint64_t arguments[6],
			      uintptr_t result)
{
	if (number == SYS_mmap)
		note_mmap(thread, arguments, result);
	else if (number == SYS_shmat)
		note_segment(thread, (int)arguments[0], result);
	if (number != SYS_munmap && number != SYS_mremap && number != SYS_brk)
		return;
	runtime_lock();
	if (number == SYS_munmap)
		release_range(arguments[0], arguments[0] + align_up(arguments[1], PAGE_BYTES));
	else if (number == SYS_mremap)
		note_mremap(arguments[0], arguments[1], result, arguments[2]);
	else
		note_break(result);
	runtime_unlock();
}

void arrays_note_main_stack(uintptr_t top)
{
	struct rlimit limit = {0};
	sys(SYS_getrlimit, RLIMIT_STACK, &limit);
	arrays_add_mapping(top - MIN(limit.rlim_cur, LARGEST_STACK_BYTES), top,
			   arrays_of_origin(ORIGIN_STACK, NO_MAPPING, 0));
}

// The child's index starts empty, so it adds records of its own for what it allocates.
void arrays_copy_to_child(struct process_data *data)
{
	const struct process_data *parent = process.data;
	memcpy(&data->extents, &parent->extents,
	       offsetof(struct extents, items) + (parent->extents.last_used + 1) * sizeof(struct extent));
	data->array_index.last_used = parent->array_index.last_used;
	for (uint32_t array = UNKNOWN_ARRAY + 1; array <= parent->array_index.last_used; array++) {
		data->arrays[array] = parent->arrays[array];
		data->arrays[array].is_inherited = true;
	}
}
