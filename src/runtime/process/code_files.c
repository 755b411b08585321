#include "runtime/process/code_files.h"

#include <elf.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/recording/static_data.h"
#include "runtime/translation/code_map.h"

struct piece {
	uintptr_t start, end;
	uint16_t mapping;
};

struct pieces {
	struct piece items[MAX_MAPPINGS];
	int count, last_found;
};

// Records last for good, since blocks name them. These are the parts of them that are still mapped, and those
// that were unmapped while no code has run at their addresses since. A loader that moves code to huge pages
// leaves the latter behind.
static struct pieces present, former;

static void add_piece(struct pieces *pieces, struct piece piece)
{
	if (pieces->count < MAX_MAPPINGS && piece.start < piece.end)
		pieces->items[pieces->count++] = piece;
}

static struct piece clipped(struct piece piece, uintptr_t start, uintptr_t end)
{
	return (struct piece){MAX(piece.start, start), MIN(piece.end, end), piece.mapping};
}

static void remove_range(struct pieces *pieces, uintptr_t start, uintptr_t end)
{
	for (int i = pieces->count - 1; i >= 0; i--) {
		struct piece piece = pieces->items[i];
		if (piece.end <= start || piece.start >= end)
			continue;
		pieces->items[i] = pieces->items[--pieces->count];
		add_piece(pieces, clipped(piece, 0, start));
		add_piece(pieces, clipped(piece, end, UINTPTR_MAX));
	}
}

static bool piece_holds(const struct pieces *pieces, int index, uintptr_t address)
{
	return index < pieces->count && pieces->items[index].start <= address &&
	       address < pieces->items[index].end;
}

// Where there is none, returns one of NO_MAPPING that holds every address.
static struct piece piece_at(struct pieces *pieces, uintptr_t address)
{
	if (piece_holds(pieces, pieces->last_found, address))
		return pieces->items[pieces->last_found];
	for (pieces->last_found = 0; pieces->last_found < pieces->count; pieces->last_found++)
		if (piece_holds(pieces, pieces->last_found, address))
			return pieces->items[pieces->last_found];
	return (struct piece){0, UINTPTR_MAX, NO_MAPPING};
}

void files_unmapped(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	for (int i = 0; i < present.count; i++) {
		struct piece gone = clipped(present.items[i], start, end);
		if (gone.start >= gone.end || process.data->mappings[gone.mapping].probe_address)
			continue;
		remove_range(&former, gone.start, gone.end);
		add_piece(&former, gone);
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

void files_mapped(uintptr_t start, uintptr_t bytes, int fd, uint64_t offset)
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
	add_piece(&present, (struct piece){start, start + align_up(bytes, PAGE_BYTES), mapping});
	if (fd >= 0 && mapping != NO_MAPPING)
		static_data_note_file(fd, wanted.size, mapping, start, offset);
}

void files_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	uint16_t mapping = piece_at(&present, from).mapping;
	files_unmapped(from, from_bytes);
	files_unmapped(to, to_bytes);
	struct mapping_record moved = process.data->mappings[mapping];
	if (mapping == NO_MAPPING || moved.probe_address)
		return;
	moved.base += to - from;
	add_piece(&present,
		  (struct piece){to, to + align_up(to_bytes, PAGE_BYTES), find_or_add_record(&moved)});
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

uint16_t files_mapping_at(uintptr_t address)
{
	struct piece now = piece_at(&present, address), before = piece_at(&former, address);
	process.record->has_generated_code |= now.mapping == NO_MAPPING;
	if (before.mapping == NO_MAPPING)
		return now.mapping;
	struct piece piece = clipped(before, now.start, MIN(now.end, code_map_end_of(address)));
	piece.start = MAX(piece.start, code_map_start_of(address));
	remove_range(&former, piece.start, piece.end);
	if (now.mapping == before.mapping)
		return now.mapping;
	piece.mapping = add_probe(address, before.mapping, now.mapping);
	remove_range(&present, piece.start, piece.end);
	add_piece(&present, piece);
	return piece.mapping;
}

void files_copy_to_child(struct process_record *record, struct process_data *data)
{
	const struct process_record *parent = process.record;
	memcpy(data->mappings, process.data->mappings, (parent->mapping_count + 1) * sizeof(*data->mappings));
	memcpy(data->paths, process.data->paths, parent->path_bytes);
	record->has_generated_code = parent->has_generated_code;
	record->path_bytes = parent->path_bytes;
	__atomic_store_n(&record->mapping_count, parent->mapping_count, __ATOMIC_RELEASE);
}
