#include "symbols/module.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "util/util.h"

static bool is_same_file(const struct stat *status, struct file_identity identity)
{
	return status->st_dev == identity.device && status->st_ino == identity.inode;
}

static bool has_same_contents(const struct stat *status, struct file_identity identity)
{
	uint64_t modified_ns = status->st_mtim.tv_sec * 1000000000ul + status->st_mtim.tv_nsec;
	return (uint64_t)status->st_size == identity.size && modified_ns == identity.modified_ns;
}

static Elf *open_if_identical(const char *path, struct file_identity identity)
{
	struct stat status;
	Elf *elf = elf_file_open(path, &status);
	if (elf && is_same_file(&status, identity) && has_same_contents(&status, identity))
		return elf;
	elf_end(elf);
	return NULL;
}

void module_open(struct module *module, const char *path, struct file_identity identity, int pid)
{
	*module = (struct module){.path = xstrdup(path), .identity = identity};
	if (path[0] != '/' || (module->elf = open_if_identical(path, identity)))
		return;
	char *inside = xasprintf("/proc/%d/root%s", pid, path);
	module->elf = open_if_identical(inside, identity);
	free(inside);
}

void module_close(struct module *module)
{
	source_close(module->source);
	symbol_table_release(&module->symbols);
	elf_end(module->debug_elf);
	elf_end(module->elf);
	free(module->path);
}

bool module_is_intact(const struct module *module)
{
	struct stat status;
	return module->elf && (stat(module->path, &status) < 0 || !is_same_file(&status, module->identity) ||
			       has_same_contents(&status, module->identity));
}

const struct symbol_table *module_symbols(struct module *module)
{
	if (module->has_read_symbols)
		return &module->symbols;
	module->has_read_symbols = true;
	GElf_Shdr header;
	if (!module_is_intact(module))
		return &module->symbols;
	if (!elf_file_section_named(module->elf, ".debug_info", &header))
		module->debug_elf = elf_file_open_debug(module->elf, module->path);
	symbol_table_read(&module->symbols, module->debug_elf ? module->debug_elf : module->elf);
	return &module->symbols;
}

uint64_t module_address(const struct module *module, uint64_t file_offset)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
			return file_offset - segment.p_offset + segment.p_vaddr;
	return file_offset;
}

struct source *module_source(struct module *module, bool even_compressed)
{
	// Less than this unpacks in a few milliseconds.
	enum { SMALL_BYTES = 200 << 10 };
	if (module->source)
		return module->source;
	Elf *elf = module->debug_elf ? module->debug_elf : module->elf;
	GElf_Shdr header;
	if (elf_file_section_named(elf, ".debug_info", &header) &&
	    (even_compressed || !(header.sh_flags & SHF_COMPRESSED) || header.sh_size < SMALL_BYTES))
		module->source = source_open(elf);
	return module->source;
}
