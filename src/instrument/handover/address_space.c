#include "instrument/handover/address_space.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#define RLPROF_DISABLE
#include "rlprof.h"
#include "symbols/elf_file.h"
#include "util/util.h"

// A line is "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". Returns the path.
static char *parse_mapping(char *line, struct existing_mapping *mapping)
{
	mapping->start = strtoul(line, &line, 16);
	mapping->end = strtoul(line + 1, &line, 16);
	mapping->protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			      (line[3] == 'x' ? PROT_EXEC : 0);
	mapping->is_shared = line[4] == 's';
	mapping->offset = strtoul(line + strlen(" rwxp"), &line, 16);
	unsigned long major = strtoul(line, &line, 16), minor = strtoul(line + 1, &line, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoul(line, &line, 10);
	line[strcspn(line, "\n")] = '\0';
	return line + strspn(line, " ");
}

struct address_space address_space_read(pid_t id)
{
	struct address_space space = {0};
	char name[32], *line = NULL;
	size_t capacity;
	snprintf(name, sizeof(name), "/proc/%d/maps", id);
	FILE *file = fopen(name, "re"), *paths = xopen_memstream(&space.paths, &space.path_bytes);
	while (file && getline(&line, &capacity, file) > 0) {
		struct existing_mapping mapping = {.path = ftell(paths)};
		const char *path = parse_mapping(line, &mapping);
		if (strcmp(path, "[vsyscall]") == 0)
			continue;
		fwrite(path, strlen(path) + 1, 1, paths);
		space.mappings = xgrow(space.mappings, space.count, sizeof(mapping));
		space.mappings[space.count++] = mapping;
	}
	free(line);
	fclose(paths);
	if (file)
		fclose(file);
	return space;
}

void address_space_release(struct address_space *space)
{
	free(space->mappings);
	free(space->paths);
}

const struct existing_mapping *address_space_find(const struct address_space *space, const char *prefix)
{
	for (size_t i = 0; i < space->count; i++)
		if (strncmp(space->paths + space->mappings[i].path, prefix, strlen(prefix)) == 0)
			return &space->mappings[i];
	return NULL;
}

// A main thread that has ended shows no mappings, so the others are asked too.
bool process_has_runtime(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *threads = opendir(path);
	bool is_known = false, has_runtime = false;
	for (const struct dirent *entry; threads && !is_known && (entry = readdir(threads));) {
		struct address_space space = address_space_read((pid_t)strtol(entry->d_name, NULL, 10));
		is_known = space.count > 0;
		has_runtime = address_space_find(&space, "/memfd:rlprof-runtime ") ||
			      address_space_find(&space, "/memfd:rlprof ");
		address_space_release(&space);
	}
	if (threads)
		closedir(threads);
	return has_runtime;
}

// The difference between the process's addresses and the linker's, given a mapping of the file's code.
static uintptr_t load_bias(Elf *elf, const struct existing_mapping *code)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    segment.p_offset + segment.p_filesz > code->offset)
			return code->start - code->offset - (segment.p_vaddr - segment.p_offset);
	return 0;
}

// Where a section of the file whose code is in `mapping` lies in the process, or 0.
static uintptr_t find_section(const struct address_space *space, const struct existing_mapping *mapping,
			      const char *name)
{
	struct stat status;
	bool is_code = (mapping->protection & PROT_EXEC) && mapping->inode && !mapping->is_shared;
	Elf *elf = is_code ? elf_file_open(space->paths + mapping->path, &status) : NULL;
	GElf_Shdr header;
	uintptr_t address = 0;
	if (elf && elf_file_section_named(elf, name, &header) && (header.sh_flags & SHF_ALLOC))
		address = load_bias(elf, mapping) + header.sh_addr;
	elf_end(elf);
	return address;
}

// librseq and TCMalloc both describe their sequences in a section of this name.
bool address_space_has_restartable_sequences(const struct address_space *space)
{
	for (size_t i = 0; i < space->count; i++)
		if (find_section(space, &space->mappings[i], "__rseq_cs"))
			return true;
	return false;
}

void address_space_wake_regions(const struct address_space *space, const struct task *task)
{
	for (size_t i = 0; i < space->count; i++) {
		uintptr_t link = find_section(space, &space->mappings[i], RLPROF_LINK_SECTION_);
		uintptr_t address = link + offsetof(struct rlprof_link_, route);
		int route;
		if (link && task_read(task, &route, address, sizeof(route)) && route == RLPROF_ABSENT_)
			task_write(task, address, &(int){RLPROF_UNKNOWN_}, sizeof(route));
	}
}
