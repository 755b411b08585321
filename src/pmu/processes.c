#include "pmu/processes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/util.h"

enum { MOST_CALLS = 128 };

// Each of these three starts with its key in a tree.
struct sampled_instruction {
	uint64_t file_offset;
	struct code_address place;
	struct unwind_rule rule;
};

struct sampled_file {
	uint64_t module_address;
	struct code_module *owner;
	Dwarf_CFI *cfi;
	void *instructions;
};

struct sampled_process {
	uint64_t pid;
	int threads; // too few if the start of one was among lost records
	bool main_thread_ended;
	struct sampled_mapping {
		struct mapped_range range;
		struct sampled_file *file;
	} * mappings; // a later one hides the earlier ones
	size_t mapping_count;
};

static int compare_keys(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

static void *find(void *const *tree, uint64_t key)
{
	void **found = tfind(&key, tree, compare_keys);
	return found ? *found : NULL;
}

static void *add(void **tree, uint64_t key, size_t size)
{
	uint64_t *item = xcalloc(1, size);
	*item = key;
	xtsearch(item, tree, compare_keys);
	return item;
}

static struct sampled_process *start_afresh(struct processes *processes, int pid)
{
	struct sampled_process *process =
		find(&processes->by_pid, pid) ?: add(&processes->by_pid, pid, sizeof(*process));
	free(process->mappings);
	*process = (struct sampled_process){.pid = pid, .threads = 1};
	return process;
}

static void add_mapping(struct sampled_process *process, struct sampled_mapping mapping)
{
	process->mappings = xgrow(process->mappings, process->mapping_count, sizeof(mapping));
	process->mappings[process->mapping_count++] = mapping;
}

void processes_fork(struct processes *processes, int pid, int parent)
{
	struct sampled_process *original = find(&processes->by_pid, parent);
	if (pid == parent) {
		if (original)
			original->threads++;
		return;
	}
	struct sampled_process *copy = start_afresh(processes, pid);
	for (size_t i = 0; original && i < original->mapping_count; i++)
		add_mapping(copy, original->mappings[i]);
}

void processes_exec(struct processes *processes, int pid)
{
	start_afresh(processes, pid);
}

static void free_process(void *item)
{
	free(((struct sampled_process *)item)->mappings);
	free(item);
}

void processes_end_thread(struct processes *processes, int pid, int tid)
{
	struct sampled_process *process = find(&processes->by_pid, pid);
	if (!process)
		return;
	process->main_thread_ended |= tid == pid;
	if (--process->threads > 0 || !process->main_thread_ended)
		return;
	tdelete(process, &processes->by_pid, compare_keys);
	free_process(process);
}

// All zeros if the path no longer leads to the file, as it then must not be read.
static struct file_identity identify(const char *path, uint64_t inode, int pid)
{
	char *inside = xasprintf("/proc/%d/root%s", pid, path);
	struct stat status;
	bool is_found = path[0] == '/' && ((stat(path, &status) == 0 && status.st_ino == inode) ||
					   (stat(inside, &status) == 0 && status.st_ino == inode));
	free(inside);
	return is_found ? file_identity_of(&status) : (struct file_identity){0};
}

static bool hides(struct mapped_range range, struct mapped_range other)
{
	return range.start <= other.start && other.start + other.size <= range.start + range.size;
}

void processes_map(struct processes *processes, int pid, struct mapped_range range, const char *path,
		   uint64_t inode)
{
	struct sampled_process *process = find(&processes->by_pid, pid);
	if (!process)
		return;
	if (strcmp(path, "//anon") == 0)
		path = "generated code";
	else if (strcmp(path, "[vdso]") == 0)
		path = "vdso";
	struct code_module *owner = code_module(&processes->code, path, identify(path, inode, pid), pid);
	// An exec maps the program first.
	owner->is_program |= process->mapping_count == 0;
	struct sampled_file *file = find(&processes->files, (uintptr_t)owner);
	if (!file) {
		file = add(&processes->files, (uintptr_t)owner, sizeof(*file));
		file->owner = owner;
		file->cfi = owner->module.elf ? dwarf_getcfi_elf(owner->module.elf) : NULL;
	}
	size_t kept = 0;
	for (size_t i = 0; i < process->mapping_count; i++)
		if (!hides(range, process->mappings[i].range))
			process->mappings[kept++] = process->mappings[i];
	process->mapping_count = kept;
	add_mapping(process, (struct sampled_mapping){range, file});
}

static const struct sampled_instruction *instruction_in(struct code *code, struct sampled_file *file,
							uint64_t file_offset)
{
	if (!file->owner->module.elf)
		file_offset = 0;
	struct sampled_instruction *instruction = find(&file->instructions, file_offset);
	if (instruction)
		return instruction;
	if (file->owner->module.elf && !module_is_intact(&file->owner->module))
		return NULL;
	instruction = add(&file->instructions, file_offset, sizeof(*instruction));
	instruction->place = code_locate(code, file->owner, 0, file_offset);
	instruction->rule = unwind_rule_at(file->cfi, instruction->place.address);
	return instruction;
}

static const struct sampled_instruction *
instruction_at(struct code *code, const struct sampled_process *process, uint64_t address)
{
	for (size_t i = process ? process->mapping_count : 0; i-- > 0;) {
		struct mapped_range range = process->mappings[i].range;
		if (address - range.start < range.size)
			return instruction_in(code, process->mappings[i].file,
					      address - range.start + range.file_offset);
	}
	return NULL;
}

struct sampled_place processes_unwind(struct processes *processes, int pid, struct frame_registers registers,
				      const struct stack_copy *stack)
{
	const struct sampled_process *process = find(&processes->by_pid, pid);
	const struct sampled_instruction *instruction =
		instruction_at(&processes->code, process, registers.pc);
	struct sampled_place place = {.is_cut = true};
	if (instruction)
		place.leaf = instruction->place;
	struct code_address calls[MOST_CALLS];
	size_t count = 0;
	while (instruction && count < MOST_CALLS) {
		enum unwound unwound = unwind_step(&instruction->rule, stack, &registers);
		place.is_cut = unwound != UNWOUND_TO_END;
		if (unwound != UNWOUND_TO_CALLER)
			break;
		// The call ends where its return address starts.
		instruction = instruction_at(&processes->code, process, registers.pc - 1);
		if (instruction)
			calls[count++] = instruction->place;
	}
	while (count-- > 0)
		place.path = call_paths_add(
			&processes->paths,
			(struct path){.parent = place.path, .step = PATH_CALL, .call = calls[count]});
	return place;
}

static void free_file(void *item)
{
	struct sampled_file *file = item;
	tdestroy(file->instructions, free);
	dwarf_cfi_end(file->cfi);
	free(file);
}

void processes_release(struct processes *processes)
{
	tdestroy(processes->by_pid, free_process);
	tdestroy(processes->files, free_file);
	call_paths_release(&processes->paths);
	code_release(&processes->code);
}
