#include "instrument/mapped_files.h"

#include <stdlib.h>

#include "util/util.h"

// The runtime maps the program itself before anything else.
enum { PROGRAM_MAPPING = NO_MAPPING + 1 };

void mapped_files_follow(struct mapped_files *files, struct code *code, const struct session_file *file,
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
	for (; files->count < count; files->count++) {
		struct mapping_record mapping = mappings[files->count];
		struct file_identity identity = {mapping.device, mapping.inode, mapping.size,
						 mapping.modified_ns};
		const char *path = files->count == NO_MAPPING ? "generated code"
							      : paths + at_most(mapping.path, path_bytes - 1);
		struct code_module *module = code_module(code, path, identity, record->pid);
		module->is_program |= files->count == PROGRAM_MAPPING;
		files->items[files->count] = (struct mapped_file){module, mapping.base};
	}
	free(mappings);
	free(paths);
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
		if (by_file[file].count)
			code_place_blocks(code, files->items[file].module, files->items[file].base,
					  by_file[file].blocks, by_file[file].count, places);
		free(by_file[file].blocks);
	}
	free(by_file);
	return places;
}
