#include "instrument/path_numbers.h"

#include <stdlib.h>

#include "util/util.h"

static struct code_address locate(struct code *code, const struct mapped_files *files, uint16_t mapping,
				  uint64_t address)
{
	if (!address || mapping >= files->count)
		return (struct code_address){NO_FUNCTION, 0};
	return code_locate(code, files->items[mapping].module, files->items[mapping].base, address);
}

// Returns a step for each call, for the caller to free.
static struct path *describe_calls(struct code *code, const struct mapped_files *files,
				   const struct snapshot *snapshot)
{
	struct path *steps = xcalloc(snapshot->call_count, sizeof(*steps));
	for (size_t i = 0; i < snapshot->call_count; i++) {
		const struct call_record *call = &snapshot->calls[i];
		steps[i].call = locate(code, files, call->mapping, call->address);
		steps[i].callee = locate(code, files, call->callee_mapping, call->callee).function;
	}
	return steps;
}

static uint32_t add_script_line(struct call_paths *paths, const struct snapshot *snapshot, uint32_t index)
{
	const struct script_line_record *record = &snapshot->script_lines[index];
	size_t last = snapshot->script_text_bytes - 1;
	return call_paths_add_script_line(paths, snapshot->script_text + at_most(record->file, last),
					  snapshot->script_text + at_most(record->function, last),
					  record->line, record->function_line);
}

struct path_numbers path_numbers_add_process(struct call_paths *paths, struct code *code,
					     const struct mapped_files *files,
					     const struct snapshot *snapshot)
{
	struct path *calls = describe_calls(code, files, snapshot);
	struct path_numbers numbers = {xcalloc(snapshot->path_count, sizeof(uint32_t)), NO_PATH + 1};
	for (; numbers.count < snapshot->path_count; numbers.count++) {
		struct record_key key = snapshot->paths[numbers.count].key;
		uint32_t value = key.item / PATH_STEP_COUNT;
		struct path path = {.parent = path_number(&numbers, key.path),
				    .step = key.item % PATH_STEP_COUNT};
		bool is_valid = true;
		if (path.step == PATH_CALL) {
			is_valid = value < snapshot->call_count && calls[value].call.function != NO_FUNCTION;
			path.call = calls[is_valid ? value : NO_CALL].call;
			path.callee = calls[is_valid ? value : NO_CALL].callee;
		} else if (path.step == PATH_SCRIPT_LINE) {
			is_valid = value < snapshot->script_line_count;
			path.other = is_valid ? add_script_line(paths, snapshot, value) : 0;
		} else {
			path.other = path_number(&numbers, value);
		}
		numbers.items[numbers.count] = is_valid ? call_paths_add(paths, path) : path.parent;
	}
	free(calls);
	return numbers;
}
