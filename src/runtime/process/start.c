// The runtime is executed in the program's place, with the program's arguments and one more environment
// variable. It loads the program as the kernel would have, on the same stack, and starts translating.
#include "runtime/process/start.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "runtime/base/base.h"
#include "runtime/base/elf_loader.h"
#include "runtime/process/code_files.h"
#include "runtime/process/mappings.h"
#include "runtime/process/session_descriptor.h"
#include "runtime/process/thread.h"
#include "runtime/recording/arrays.h"
#include "runtime/recording/line_tags.h"
#include "runtime/shared/exec_plan.h"
#include "runtime/translation/code_cache.h"
#include "runtime/translation/code_map.h"

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const Elf64_Dyn _DYNAMIC[] __attribute__((visibility("hidden")));

struct startup {
	char **argv, **envp;
	Elf64_auxv_t *auxv;
	int session_fd, elf_fd, replaced_slot;
	bool keeps_session_fd;
	struct memory_limits memory_limits;
	const char *name;
};

static uint64_t take_field(const char **text)
{
	uint64_t value = text_take_number(text);
	*text += **text == ',';
	return value;
}

// RLPROF_RUNTIME is the last environment variable, so it is removed by moving the auxiliary vector down a
// word.
static void read_startup(struct startup *startup, uintptr_t *stack)
{
	startup->argv = (char **)stack + 1;
	startup->envp = startup->argv + stack[0] + 1;
	char **end = startup->envp;
	while (*end)
		end++;
	const char *value = end > startup->envp ? text_after(end[-1], RUNTIME_VARIABLE) : NULL;
	if (!value)
		fatal("this is rlprof's runtime, not the program that it was running; run that by its own "
		      "path");
	startup->session_fd = take_field(&value);
	startup->keeps_session_fd = take_field(&value);
	startup->elf_fd = take_field(&value);
	startup->replaced_slot = take_field(&value);
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++) {
		startup->memory_limits.of[limit].rlim_cur = take_field(&value);
		startup->memory_limits.of[limit].rlim_max = take_field(&value);
	}
	startup->name = value;

	const Elf64_auxv_t *auxv = (const Elf64_auxv_t *)(end + 1);
	size_t count = 1;
	while (auxv[count - 1].a_type != AT_NULL)
		count++;
	end[-1] = NULL;
	startup->auxv = memmove(end, auxv, count * sizeof(*auxv));
}

static uint64_t *auxiliary(const struct startup *startup, uint64_t type)
{
	Elf64_auxv_t *entry = startup->auxv;
	while (entry->a_type != type && entry->a_type != AT_NULL)
		entry++;
	return &entry->a_un.a_val;
}

static void note_code(const Elf64_Phdr *segments, int count, uintptr_t bias, int fd)
{
	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		uintptr_t address = bias + segment->p_vaddr, start = align_down(address, PAGE_BYTES);
		if (segment->p_type == PT_LOAD)
			code_map_mapped(start, address + segment->p_memsz - start,
					elf_segment_protection(segment), (struct backing){0});
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			code_files_mapped(start, address + segment->p_memsz - start, fd,
					  align_down(segment->p_offset, PAGE_BYTES));
	}
}

static void note_vdso(uintptr_t address)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)address;
	if (header)
		note_code((const Elf64_Phdr *)(address + header->e_phoff), header->e_phnum, address, -1);
}

static void set_stack_protection(const struct mapped_elf *program, const struct startup *startup)
{
	for (int i = 0; i < program->header.e_phnum; i++) {
		if (program->segments[i].p_type != PT_GNU_STACK || !(program->segments[i].p_flags & PF_X))
			continue;
		uintptr_t top = align_up((uintptr_t)startup->name, PAGE_BYTES);
		sys(SYS_mprotect, top - PAGE_BYTES, PAGE_BYTES,
		    PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
		mappings_note_executable_stack(top);
	}
}

static bool load_image(struct mapped_elf *image, int fd)
{
	if (!elf_map(image, fd, 0))
		return false;
	note_code(image->segments, image->header.e_phnum, image->bias, fd);
	return true;
}

// Returns the first instruction to run, or 0 on failure.
static uintptr_t load_program(const struct startup *startup)
{
	struct mapped_elf program, loader;
	char loader_path[PATH_MAX];
	if (!load_image(&program, startup->elf_fd) ||
	    !elf_read_interpreter(startup->elf_fd, &program.header, loader_path))
		return 0;
	uintptr_t entry = program.bias + program.header.e_entry;
	*auxiliary(startup, AT_PHDR) = program.segment_table;
	*auxiliary(startup, AT_PHNUM) = program.header.e_phnum;
	*auxiliary(startup, AT_ENTRY) = entry;
	*auxiliary(startup, AT_EXECFN) = (uintptr_t)startup->name;
	set_stack_protection(&program, startup);
	note_vdso(*auxiliary(startup, AT_SYSINFO_EHDR));
	if (!loader_path[0])
		return entry;

	int loader_fd = (int)sys(SYS_openat, AT_FDCWD, loader_path, O_RDONLY);
	bool is_loaded = load_image(&loader, loader_fd);
	sys(SYS_close, loader_fd);
	*auxiliary(startup, AT_BASE) = loader.bias;
	return is_loaded ? loader.bias + loader.header.e_entry : 0;
}

static void take_identity(const struct startup *startup)
{
	char link[64];
	text_append_number(text_append(link, "/proc/self/fd/"), startup->elf_fd);
	sys(SYS_readlinkat, AT_FDCWD, link, process.executable, sizeof(process.executable) - 1);
	sys(SYS_prctl, PR_SET_NAME, text_base_name(startup->name));
}

static _Noreturn void run_natively(const struct startup *startup)
{
	if (process.session)
		session_note_escape(process.session, ESCAPE_LIMIT, text_base_name(startup->name));
	memory_limits_hand_back(&startup->memory_limits);
	sys(SYS_fcntl, startup->elf_fd, F_SETFD, FD_CLOEXEC);
	sys(SYS_execveat, startup->elf_fd, "", startup->argv, startup->envp, AT_EMPTY_PATH);
	fatal("cannot load the program; see whether it runs without rlprof");
}

void start_relocate(void)
{
	elf_relocate((uintptr_t)__ehdr_start, _DYNAMIC, NULL);
}

// The code cache is mapped last, so that the program and its libraries come within reach of it.
struct thread *start_set_up(int session_fd, int replaced_slot, const char *name, uint64_t capabilities)
{
	memory_limits_lift();
	bool is_ready = process_attach(session_fd, replaced_slot, name) &&
			decoder_load(session_fd, capabilities) && arena_init() && code_map_init() &&
			line_tags_init();
	struct thread *thread = is_ready ? thread_acquire(NULL) : NULL;
	return thread && code_cache_init() ? thread : NULL;
}

static struct thread *set_up_runtime(const struct startup *startup)
{
	struct thread *thread = start_set_up(startup->session_fd, startup->replaced_slot,
					     text_base_name(startup->name), *auxiliary(startup, AT_HWCAP2));
	if (startup->keeps_session_fd)
		session_descriptor_keep_copy(startup->session_fd);
	sys(SYS_close, startup->session_fd);
	return thread;
}

_Noreturn void runtime_start(uintptr_t *stack);
_Noreturn void runtime_start(uintptr_t *stack)
{
	uint64_t started = read_cycles();
	start_relocate();
	struct startup startup;
	read_startup(&startup, stack);
	struct thread *thread = set_up_runtime(&startup);
	memory_limits_init(&startup.memory_limits);
	if (thread)
		arrays_note_main_stack(align_up((uintptr_t)startup.name, PAGE_BYTES));
	uintptr_t entry = thread ? load_program(&startup) : 0;
	if (!entry)
		run_natively(&startup);
	take_identity(&startup);
	sys(SYS_close, startup.elf_fd);

	cpu_start_program(&thread->cpu, entry, (uintptr_t)stack);
	signals_init(thread);
	thread->signals.group->memory_limits = startup.memory_limits;
	thread_start(thread);
	sampler_charge_start_up(thread, started);
	enter_runtime();
}
