#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "util/util.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum { LONGEST_BUILD_ID = 64 };

Elf *elf_file_open(const char *path, struct stat *status)
{
	// Opening a device or a pipe could have effects.
	if (stat(path, status) < 0 || !S_ISREG(status->st_mode))
		return NULL;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	Elf *elf = fstat(fd, status) == 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) < 0) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

Elf_Scn *elf_file_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

Elf_Scn *elf_file_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own =
			gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
		if (own && strcmp(own, name) == 0 && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

Elf_Data *elf_file_symbols(Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *full = elf_file_section_of_type(elf, SHT_SYMTAB, header);
	return elf_getdata(full ? full : elf_file_section_of_type(elf, SHT_DYNSYM, header), NULL);
}

static bool is_of_same_build(Elf *debug, Elf *elf)
{
	const void *id, *debug_id;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
	if (length > 0)
		return dwelf_elf_gnu_build_id(debug, &debug_id) == length &&
		       memcmp(id, debug_id, length) == 0;
	GElf_Word checksum;
	size_t size;
	const char *bytes = elf_rawfile(debug, &size);
	return bytes && dwelf_elf_gnu_debuglink(elf, &checksum) &&
	       crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

// Frees the path.
static Elf *open_candidate(Elf *elf, char *path)
{
	struct stat status;
	GElf_Shdr header;
	Elf *debug = elf_file_open(path, &status);
	free(path);
	if (debug && elf_file_section_of_type(debug, SHT_SYMTAB, &header) && is_of_same_build(debug, elf))
		return debug;
	elf_end(debug);
	return NULL;
}

static Elf *open_by_build_id(Elf *elf)
{
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
	if (length < 2 || length > LONGEST_BUILD_ID)
		return NULL;
	char hex[2 * LONGEST_BUILD_ID + 1];
	for (ssize_t i = 0; i < length; i++)
		sprintf(hex + 2 * i, "%02x", ((const uint8_t *)id)[i]);
	return open_candidate(elf, xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

static Elf *open_by_link(Elf *elf, const char *path)
{
	static const struct {
		const char *root, *subdirectory;
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
	int directory_length = (int)(basename(path) - path);
	Elf *debug = NULL;
	for (size_t i = 0; link && !debug && i < ARRAY_LENGTH(places); i++)
		debug = open_candidate(elf, xasprintf("%s%.*s%s%s", places[i].root, directory_length, path,
						      places[i].subdirectory, link));
	return debug;
}

Elf *elf_file_open_debug(Elf *elf, const char *path)
{
	Elf *debug = open_by_build_id(elf);
	return debug ? debug : open_by_link(elf, path);
}

struct elf_image elf_image_open(char *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	struct elf_image image = {elf_memory(bytes, size), bytes};
	if (elf_kind(image.elf) != ELF_K_ELF)
		elf_image_close(&image);
	return image;
}

void elf_image_close(struct elf_image *image)
{
	elf_end(image->elf);
	free(image->bytes);
	*image = (struct elf_image){0};
}

struct elf_image elf_file_unpack_symbols(Elf *elf)
{
	enum { MOST_BYTES = 1 << 28 };
	GElf_Shdr header;
	Elf_Data *packed = elf_rawdata(elf_file_section_named(elf, ".gnu_debugdata", &header), NULL);
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!packed || lzma_stream_decoder(&stream, MOST_BYTES, 0) != LZMA_OK)
		return (struct elf_image){0};
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	char *bytes = NULL;
	lzma_ret status = LZMA_OK;
	for (size_t room = 1 << 16; status == LZMA_OK && room <= MOST_BYTES; room *= 2) {
		bytes = xreallocarray(bytes, room, 1);
		stream.next_out = (uint8_t *)bytes + stream.total_out;
		stream.avail_out = room - stream.total_out;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	size_t size = status == LZMA_STREAM_END ? stream.total_out : 0;
	lzma_end(&stream);
	return elf_image_open(bytes, size);
}
