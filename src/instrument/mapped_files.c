#include "instrument/mapped_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/names.h"
#include "util/util.h"

static void take_image(struct module *module, const struct mapping_record *mapping,
		       const struct session_file *file)
{
	if (mapping->image < IMAGES_OFFSET || mapping->image >= SLOT_BYTES ||
	    mapping->size > LARGEST_IMAGE_BYTES)
		return;
	if (!module->elf)
		module_take_image(module, slot_read(file, 0, mapping->image, mapping->size, 1),
				  mapping->size);
	fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)mapping->image,
		  (off_t)mapping->size);
}

// Whether the code that took the place of a file's is a copy of it. Another library may have the same bytes.
static bool is_copy(const struct mapped_file *original, const struct mapped_file *replacement,
		    const struct mapping_record *mapping)
{
	struct module *other = &replacement->module->module;
	return (other->generated.count || !module_symbols(other)->count) &&
	       module_has_bytes(&original->module->module, mapping->probe_address - original->base,
				mapping->probe, PROBE_BYTES);
}

static void add_file(struct mapped_files *files, struct code *code, const struct mapping_record *mapping,
		     const char *path, const struct session_file *file, int pid)
{
	struct file_identity identity = {mapping->device, mapping->inode, mapping->size,
					 mapping->modified_ns};
	struct mapped_file added = {code_module(code, path, identity, pid), mapping->base};
	added.module->is_program |= files->count == PROGRAM_MAPPING;
	take_image(&added.module->module, mapping, file);
	module_symbols(&added.module->module); // while the program runs, rather than after it
	if (mapping->probe_address && mapping->replacement < files->count &&
	    !is_copy(&added, &files->items[mapping->replacement], mapping))
		added = files->items[mapping->replacement];
	files->items[files->count++] = added;
}

static void add_new_files(struct mapped_files *files, struct code *code, const struct session_file *file,
			  uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	size_t count = at_most(__atomic_load_n(&record->mapping_count, __ATOMIC_ACQUIRE) + 1ul, MAX_MAPPINGS);
	if (count <= files->count)
		return;
	size_t path_bytes = at_most(record->path_bytes + 1ul, PATHS_BYTES);
	char *paths = slot_read(file, slot, offsetof(struct process_data, paths), path_bytes, 1);
	paths[path_bytes - 1] = '\0';
	struct mapping_record *mappings =
		slot_read(file, slot, offsetof(struct process_data, mappings), count, sizeof(*mappings));
	files->items = xreallocarray(files->items, count, sizeof(*files->items));
	while (files->count < count) {
		const struct mapping_record *mapping = &mappings[files->count];
		const char *path = files->count == NO_MAPPING
					   ? GENERATED_MODULE
					   : paths + at_most(mapping->path, path_bytes - 1);
		add_file(files, code, mapping, path, file, record->pid);
	}
	free(mappings);
	free(paths);
}

void mapped_files_follow(struct mapped_files *files, struct code *code, const struct session_file *file,
			 uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	add_new_files(files, code, file, slot);
	// After an exec, the pid is another program's.
	if (!record->has_generated_code || record->state != SLOT_LIVE)
		return;
	for (; files->searched_count < files->count; files->searched_count++) {
		const struct mapped_file *searched = &files->items[files->searched_count];
		jit_names_search(&files->jit, &searched->module->module, searched->base);
	}
	jit_names_follow(&files->jit, record->pid);
}

void mapped_files_name_generated(struct mapped_files *files, struct code *code,
				 const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	if (!record->has_generated_code)
		return;
	struct generated_names names = generated_copy(&files->jit.names);
	jit_names_read_perf_map(&names, record->pid, 1e-9 * (double)session_elapsed_ns(file->session));
	if (!names.count)
		return;
	struct code_module *unnamed = files->items[NO_MAPPING].module;
	struct code_module *named = code_add_module(code, GENERATED_MODULE, (struct file_identity){0}, 0);
	module_take_generated(&named->module, &names);
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].module == unnamed)
			files->items[i].module = named;
}

void mapped_files_release(struct mapped_files *files)
{
	free(files->items);
	jit_names_release(&files->jit);
	*files = (struct mapped_files){0};
}

static struct loop_block describe_block(const struct snapshot *snapshot, uint32_t id)
{
	const struct block_record *record = &snapshot->blocks[id];
	uint64_t end = record->address + record->length;
	return (struct loop_block){.start = record->address,
				   .end = end,
				   .target = end + record->target_distance,
				   .exit = record->exit,
				   .runs = (double)snapshot->runs[id],
				   .instructions = record->instructions,
				   .pauses = record->pauses,
				   .id = id};
}

struct code_place *mapped_files_place_blocks(const struct mapped_files *files, struct code *code,
					     const struct snapshot *snapshot)
{
	struct {
		struct loop_block *blocks;
		size_t count;
	} *by_file = xcalloc(files->count, sizeof(*by_file));
	for (uint32_t id = NO_BLOCK + 1; id < snapshot->block_count; id++) {
		size_t file = snapshot->blocks[id].mapping;
		// A fork child inherits the records of blocks that it never runs.
		if (file >= files->count || !snapshot->has_counts[id])
			continue;
		by_file[file].blocks =
			xgrow(by_file[file].blocks, by_file[file].count, sizeof(struct loop_block));
		by_file[file].blocks[by_file[file].count++] = describe_block(snapshot, id);
	}
	struct code_place *places = xcalloc(snapshot->block_count, sizeof(*places));
	for (size_t file = 0; file < files->count; file++) {
		code_check_module(files->items[file].module);
		if (by_file[file].count)
			code_place_blocks(code, files->items[file].module, files->items[file].base,
					  by_file[file].blocks, by_file[file].count, places);
		free(by_file[file].blocks);
	}
	free(by_file);
	return places;
}
