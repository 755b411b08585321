// Does what the kernel does at execve before the point of no return: finds the ELF file that will run,
// behind any #! lines, and its arguments. Freestanding: rlprof uses it to start the program, and the
// runtime to follow the program's own execs.
#pragma once

#include <elf.h>
#include <linux/limits.h>
#include <stddef.h>

#include "runtime/process/memory_limits.h"
#include "runtime/shared/session_file.h"

enum { MAX_SCRIPT_DEPTH = 4, SCRIPT_LINE_BYTES = 256 };

struct exec_plan {
	int elf_fd; // -1 if the exec is the kernel's to do, or to refuse
	// With elf_fd at -1: why the program would run uncounted, or ESCAPE_NONE if the exec will fail.
	enum escape_reason escape;
	// For a script, these replace argv[0]. They are in reverse order.
	const char *prefix[2 * MAX_SCRIPT_DEPTH + 1];
	int prefix_count;
	const char *name; // as the program sees it in AT_EXECFN
	char lines[MAX_SCRIPT_DEPTH + 1][SCRIPT_LINE_BYTES + 1];
	char variable[PATH_MAX + 256];
};

// `name` is `path` as a process in the current directory would spell it, and shorter than PATH_MAX + 32.
void exec_plan_make(struct exec_plan *plan, int directory, const char *path, const char *name);

// How many pointers exec_plan_arguments() needs for so many arguments and environment variables.
static inline size_t exec_plan_pointers(size_t argc, size_t envc)
{
	return 2 * MAX_SCRIPT_DEPTH + argc + envc + 5;
}

struct exec_request {
	int session_fd;        // not close-on-exec
	bool keeps_session_fd; // see session_descriptor.h
	int replaced_slot;     // the slot that ends if this exec succeeds, or 0
	struct memory_limits memory_limits;
	char *const *argv, *const *envp;
	size_t argc, envc;
	const char **pointers;
};

// Fills in request->pointers with the argv that makes the runtime load the planned program, and returns
// the envp, which follows it.
const char **exec_plan_arguments(struct exec_plan *plan, const struct exec_request *request);

// Reads the path of the dynamic loader into `path`, or "" for a static program.
bool elf_read_interpreter(int fd, const Elf64_Ehdr *header, char path[PATH_MAX]);
