#include "instrument/runtime/files.h"

#include <sys/stat.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"

// Records last for good, since blocks name them. These are the parts of them that are still mapped.
static struct piece {
	uintptr_t start, end;
	uint16_t mapping;
} pieces[MAX_MAPPINGS];
static int piece_count, last_found;

static void add_piece(struct piece piece)
{
	if (piece_count < MAX_MAPPINGS && piece.start < piece.end)
		pieces[piece_count++] = piece;
}

void files_unmapped(uintptr_t start, uintptr_t bytes)
{
	uintptr_t end = start + align_up(bytes, PAGE_BYTES);
	for (int i = piece_count - 1; i >= 0; i--) {
		struct piece piece = pieces[i];
		if (piece.end <= start || piece.start >= end)
			continue;
		pieces[i] = pieces[--piece_count];
		add_piece((struct piece){piece.start, start, piece.mapping});
		add_piece((struct piece){end, piece.end, piece.mapping});
	}
}

static void append_path(int fd)
{
	char link[64], *path = process.data->paths + process.record->path_bytes;
	text_append_number(text_append(link, "/proc/thread-self/fd/"), fd);
	if (fd < 0 || sys(SYS_readlink, link, path, PATH_MAX - 1) <= 0)
		text_append(path, fd < 0 ? "vdso" : "unknown file");
	process.record->path_bytes += strlen(path) + 1;
}

// A library that is loaded again at its old address keeps its record.
static uint16_t find_or_add(struct mapping_record wanted, int fd)
{
	struct process_record *record = process.record;
	for (uint32_t index = NO_MAPPING + 1; index <= record->mapping_count; index++)
		if (!memcmp(&process.data->mappings[index], &wanted, offsetof(struct mapping_record, path)))
			return index;
	uint32_t index = record->mapping_count + 1;
	if (index == MAX_MAPPINGS || record->path_bytes > PATHS_BYTES - PATH_MAX)
		return NO_MAPPING;
	wanted.path = record->path_bytes;
	append_path(fd);
	process.data->mappings[index] = wanted;
	__atomic_store_n(&record->mapping_count, index, __ATOMIC_RELEASE);
	return index;
}

void files_mapped(uintptr_t start, uintptr_t bytes, int fd, uint64_t offset)
{
	struct stat status = {0};
	if (fd >= 0 && (sys(SYS_fstat, fd, &status) < 0 || !S_ISREG(status.st_mode)))
		return;
	struct mapping_record mapping = {
		.base = start - offset,
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = status.st_size,
		.modified_ns = status.st_mtim.tv_sec * 1000000000ul + status.st_mtim.tv_nsec,
	};
	add_piece((struct piece){start, start + align_up(bytes, PAGE_BYTES), find_or_add(mapping, fd)});
}

static bool piece_holds(int index, uintptr_t address)
{
	return index < piece_count && pieces[index].start <= address && address < pieces[index].end;
}

uint16_t files_mapping_at(uintptr_t address)
{
	if (piece_holds(last_found, address))
		return pieces[last_found].mapping;
	for (last_found = 0; last_found < piece_count; last_found++)
		if (piece_holds(last_found, address))
			return pieces[last_found].mapping;
	return NO_MAPPING;
}

void files_copy_to_child(struct process_record *record, struct process_data *data)
{
	const struct process_record *parent = process.record;
	memcpy(data->mappings, process.data->mappings, (parent->mapping_count + 1) * sizeof(*data->mappings));
	memcpy(data->paths, process.data->paths, parent->path_bytes);
	record->path_bytes = parent->path_bytes;
	__atomic_store_n(&record->mapping_count, parent->mapping_count, __ATOMIC_RELEASE);
}
