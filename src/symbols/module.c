#include "symbols/module.h"

#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "util/key_index.h"
#include "util/util.h"

struct file_identity file_identity_of(const struct stat *status)
{
	return (struct file_identity){status->st_dev, status->st_ino, status->st_size,
				      status->st_mtim.tv_sec * 1000000000ul + status->st_mtim.tv_nsec};
}

static bool is_same_file(const struct stat *status, struct file_identity identity)
{
	return status->st_dev == identity.device && status->st_ino == identity.inode;
}

static bool has_same_contents(const struct stat *status, struct file_identity identity)
{
	struct file_identity present = file_identity_of(status);
	return present.size == identity.size && present.modified_ns == identity.modified_ns;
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

void module_take_image(struct module *module, char *bytes, size_t size)
{
	struct elf_image image = elf_image_open(bytes, size);
	module->elf = image.elf;
	module->image = image.bytes;
}

void module_take_generated(struct module *module, struct generated_names *names)
{
	module->generated = *names;
	*names = (struct generated_names){0};
	module->symbols = generated_symbols(&module->generated);
	module->has_read_symbols = true;
}

void module_close(struct module *module)
{
	source_close(module->source);
	symbol_table_release(&module->symbols);
	elf_end(module->debug_elf);
	elf_end(module->elf);
	free(module->image);
	elf_image_close(&module->packed);
	generated_release(&module->generated);
	free(module->path);
}

bool module_is_intact(const struct module *module)
{
	if (module->generated.count)
		return true;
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
	if (!module->debug_elf)
		module->packed = elf_file_unpack_symbols(module->elf);
	// The packed table leaves out the symbols that the file exports.
	symbol_table_add_file(&module->symbols, module->debug_elf ? module->debug_elf : module->elf);
	symbol_table_add_file(&module->symbols, module->packed.elf);
	symbol_table_sort(&module->symbols);
	symbol_table_fill_gaps(&module->symbols, module->elf);
	return &module->symbols;
}

char *module_function_name(struct module *module, const struct symbol *symbol)
{
	if (!symbol)
		return xasprintf("[%s]", basename(module->path));
	if (!symbol->name[0])
		return name_by_address(basename(module->path), symbol->start);
	if (module->generated.count) {
		struct source_place place = generated_describe(symbol->name);
		free(place.file);
		return place.function;
	}
	struct source *source =
		strncmp(symbol->name, ".omp", strlen(".omp")) == 0 ? module_source(module, true) : NULL;
	char *name = source ? source_enclosing_function(source, symbol->start) : NULL;
	return name ? name : demangle(symbol->name, module->symbols.dialect);
}

char **module_other_names(struct module *module, const struct symbol *symbol)
{
	const struct symbol *aliases;
	size_t alias_count = symbol ? symbol_table_aliases(&module->symbols, symbol, &aliases) : 0;
	if (!alias_count)
		return NULL;
	char **names = xcalloc(alias_count + 1, sizeof(*names)), *own = module_function_name(module, symbol);
	json_t *seen = NULL;
	size_t count = 0;
	key_index(&seen, own, alias_count);
	for (size_t i = 0; i < alias_count; i++) {
		char *name = module_function_name(module, &aliases[i]);
		if (key_index(&seen, name, count) == count)
			names[count++] = name;
		else
			free(name);
	}
	json_decref(seen);
	free(own);
	if (count)
		return names;
	free(names);
	return NULL;
}

struct source_place module_function_place(struct module *module, const struct symbol *symbol,
					  bool even_compressed)
{
	if (module->generated.count) {
		struct source_place place = generated_describe(symbol->name);
		free(place.function);
		return (struct source_place){place.file, place.line, NULL};
	}
	struct source *source = module_source(module, even_compressed);
	return source ? source_of_function(source, symbol->start) : (struct source_place){.line = -1};
}

uint64_t module_address(const struct module *module, uint64_t file_offset)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
			return file_offset - segment.p_offset + segment.p_vaddr;
	return file_offset;
}

uint64_t module_load_bias(const struct module *module, uint64_t base)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			return base + segment.p_offset - segment.p_vaddr;
	return base;
}

// Finds a variable by its name, or if that is NULL by its address. Returns its name, or NULL.
static const char *find_variable(const struct module *module, const char *name, uint64_t *address)
{
	GElf_Shdr header;
	Elf_Data *data = module_is_intact(module) ? elf_file_symbols(module->elf, &header) : NULL;
	GElf_Sym symbol;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size)
			continue;
		const char *own = elf_strptr(module->elf, header.sh_link, symbol.st_name);
		if (own && (name ? strcmp(own, name) == 0 : symbol.st_value == *address)) {
			*address = symbol.st_value;
			return own;
		}
	}
	return NULL;
}

uint64_t module_find_variable(const struct module *module, const char *name)
{
	uint64_t address = 0;
	find_variable(module, name, &address);
	return address;
}

char *module_variable_name(struct module *module, uint64_t address)
{
	const char *name = find_variable(module, NULL, &address);
	return name && name[0] ? demangle(name, module_symbols(module)->dialect) : NULL;
}

bool module_has_bytes(const struct module *module, uint64_t file_offset, const void *bytes, size_t size)
{
	size_t file_size;
	const char *contents = module_is_intact(module) ? elf_rawfile(module->elf, &file_size) : NULL;
	return contents && file_offset < file_size && size <= file_size - file_offset &&
	       memcmp(contents + file_offset, bytes, size) == 0;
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
