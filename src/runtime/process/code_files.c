#include "runtime/process/code_files.h"

#include <elf.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/recording/static_data.h"
#include "runtime/translation/code_map.h"

struct file_range {
	uintptr_t start, end;
	uint16_t mapping;
};

struct file_ranges {
	struct file_range items[MAX_MAPPINGS];
	int count, last_found;
};

// Mapping records are never deleted, since blocks refer to them. `present` has the address ranges that are
// still mapped from a file. `former` has those that were unmapped, until code next runs there. That code may
// still be the file's: a loader that moves code to huge pages replaces the mapping with an anonymous copy.
static struct file_ranges present, former;

static void add_range(struct file_ranges *ranges, struct file_range range)
{
	if (ranges->count < MAX_MAPPINGS && range.start < range.end)
		ranges->items[ranges->count++] = range;
}

static struct file_range clipped(struct file_range range, uintptr_t start, uintptr_t end)
{
	return (struct file_range){MAX(range.start, start), MIN(range.end, end), range.mapping};
}

static void remove_range(struct file_ranges *ranges, uintptr_t start, uintptr_t end)
{
	for (int i = ranges->count - 1; i >= 0; i--) {
		struct file_range range = ranges->items[i];
		if (range.end <= start || range.start >= end)
			continue;
		ranges->items[i] = ranges->items[--ranges->count];
		add_range(ranges, clipped(range, 0, start));
		add_range(ranges, clipped(range, end, UINTPTR_MAX));
	}
}

static bool range_holds(const struct file_ranges *ranges, int index, uintptr_t address)
{
	return index < ranges->count && ranges->items[index].start <= address &&
	       address < ranges->items[index].end;
}

// Where there is none, returns one of NO_MAPPING that holds every address.
static struct file_range range_at(struct file_ranges *ranges, uintptr_t address)
{
	if (range_holds(ranges, ranges->last_found, address))
		return ranges->items[ranges->last_found];
	for (ranges->last_found = 0; ranges->last_found < ranges->count; ranges->last_found++)
		if (range_holds(ranges, ranges->last_found, address))
			return ranges->items[ranges->last_found];
	return (struct file_range){0, UINTPTR_MAX, NO_MAPPING};
}

void code_files_unmapped(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	for (int i = 0; i < present.count; i++) {
		struct file_range gone = clipped(present.items[i], start, end);
		if (gone.start >= gone.end || process.data->mappings[gone.mapping].probe_address)
			continue;
		remove_range(&former, gone.start, gone.end);
		add_range(&former, gone);
	}
	remove_range(&present, start, end);
}

// Returns the offset of the path.
static uint32_t append_path(int fd)
{
	uint32_t offset = process.record->path_bytes;
	char link[64], *path = process.data->paths + offset;
	text_append_number(text_append(link, "/proc/thread-self/fd/"), fd);
	if (fd < 0 || sys(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1) <= 0)
		text_append(path, fd < 0 ? "vdso" : "unknown file");
	process.record->path_bytes += strlen(path) + 1;
	return offset;
}

// A library that is loaded again at its old address keeps its record.
static uint16_t find_record(const struct mapping_record *wanted)
{
	for (uint32_t index = NO_MAPPING + 1; index <= process.record->mapping_count; index++)
		if (!memcmp(&process.data->mappings[index], wanted, offsetof(struct mapping_record, path)))
			return index;
	return NO_MAPPING;
}

static uint16_t find_or_add_record(const struct mapping_record *wanted)
{
	uint32_t known = find_record(wanted), index = process.record->mapping_count + 1;
	if (known != NO_MAPPING || index == MAX_MAPPINGS)
		return known;
	process.data->mappings[index] = *wanted;
	__atomic_store_n(&process.record->mapping_count, index, __ATOMIC_RELEASE);
	return index;
}

static bool is_elf_file(int fd)
{
	char magic[SELFMAG];
	return sys(SYS_pread64, fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

// rlprof cannot open a file that has no name, such as a memfd. Returns the offset of the copy, or 0.
static uint64_t copy_to_session(int fd, uint64_t size)
{
	if (size > LARGEST_IMAGE_BYTES || !process.slot)
		return 0;
	uint64_t bytes = align_up(size, PAGE_BYTES);
	uint64_t offset =
		IMAGES_OFFSET + __atomic_fetch_add(&process.session->image_bytes, bytes, __ATOMIC_RELAXED);
	void *copy = offset + bytes <= SLOT_BYTES ? process_map_session(offset, bytes) : NULL;
	if (!copy)
		return 0;
	long copied = sys(SYS_pread64, fd, copy, size, 0);
	sys(SYS_munmap, copy, bytes);
	return copied == (long)size ? offset : 0;
}

void code_files_mapped(uintptr_t start, uintptr_t bytes, int fd, uint64_t offset)
{
	struct stat status = {0};
	if (fd >= 0 && (sys(SYS_fstat, fd, &status) < 0 || !S_ISREG(status.st_mode)))
		return;
	// A JIT may keep its code in such a file, in order to map it twice.
	bool has_no_name = fd >= 0 && status.st_nlink == 0;
	if (has_no_name && !is_elf_file(fd))
		return;
	struct mapping_record wanted = {
		.base = start - offset,
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = status.st_size,
		.modified_ns = status.st_mtim.tv_sec * 1000000000ul + status.st_mtim.tv_nsec,
	};
	uint16_t mapping = find_record(&wanted);
	if (mapping == NO_MAPPING && process.record->mapping_count + 1 < MAX_MAPPINGS &&
	    process.record->path_bytes <= PATHS_BYTES - PATH_MAX) {
		wanted.path = append_path(fd);
		wanted.image = has_no_name ? copy_to_session(fd, wanted.size) : 0;
		mapping = find_or_add_record(&wanted);
	}
	add_range(&present, (struct file_range){start, start + align_up(bytes, PAGE_BYTES), mapping});
	if (fd >= 0 && mapping != NO_MAPPING)
		static_data_note_file(fd, wanted.size, mapping, start, offset);
}

void code_files_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	uint16_t mapping = range_at(&present, from).mapping;
	code_files_unmapped(from, from_bytes);
	code_files_unmapped(to, to_bytes);
	struct mapping_record moved = process.data->mappings[mapping];
	if (mapping == NO_MAPPING || moved.probe_address)
		return;
	moved.base += to - from;
	add_range(&present,
		  (struct file_range){to, to + align_up(to_bytes, PAGE_BYTES), find_or_add_record(&moved)});
}

// Leaves it to rlprof to tell whether the code at `address` is still that of the file which was there.
static uint16_t add_probe(uintptr_t address, uint16_t original, uint16_t replacement)
{
	struct mapping_record record = process.data->mappings[original];
	record.probe_address = align_down(address, PROBE_BYTES);
	record.replacement = replacement;
	memcpy(record.probe, (const void *)record.probe_address, PROBE_BYTES);
	uint16_t mapping = find_or_add_record(&record);
	return mapping == NO_MAPPING ? replacement : mapping;
}

uint16_t code_files_mapping_at(uintptr_t address)
{
	struct file_range now = range_at(&present, address), before = range_at(&former, address);
	process.record->has_generated_code |= now.mapping == NO_MAPPING;
	if (before.mapping == NO_MAPPING)
		return now.mapping;
	struct file_range range = clipped(before, now.start, MIN(now.end, code_map_end_of(address)));
	range.start = MAX(range.start, code_map_start_of(address));
	remove_range(&former, range.start, range.end);
	if (now.mapping == before.mapping)
		return now.mapping;
	range.mapping = add_probe(address, before.mapping, now.mapping);
	remove_range(&present, range.start, range.end);
	add_range(&present, range);
	return range.mapping;
}

void code_files_copy_to_child(struct process_record *record, struct process_data *data)
{
	const struct process_record *parent = process.record;
	memcpy(data->mappings, process.data->mappings, (parent->mapping_count + 1) * sizeof(*data->mappings));
	memcpy(data->paths, process.data->paths, parent->path_bytes);
	record->has_generated_code = parent->has_generated_code;
	record->path_bytes = parent->path_bytes;
	__atomic_store_n(&record->mapping_count, parent->mapping_count, __ATOMIC_RELEASE);
}
