#include "runtime/shared/exec_plan.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/elf_loader.h"
#include "runtime/base/sys.h"
#include "runtime/base/text.h"

static bool is_executable(int directory, const char *path, struct stat *status)
{
	if (sys(SYS_newfstatat, directory, path, status) < 0 || !S_ISREG(status->st_mode))
		return false;
	long result = sys(SYS_faccessat2, directory, path, X_OK, AT_EACCESS);
	// Kernels before 5.8 lack faccessat2, and the container filters of their time refuse it.
	if (result == -ENOSYS || result == -EPERM)
		result = sys(SYS_faccessat, directory, path, X_OK);
	return result == 0;
}

static bool gains_privilege(int fd, const struct stat *status)
{
	bool sets_group = (status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
	return ((status->st_mode & S_ISUID) && status->st_uid != sys(SYS_geteuid)) ||
	       (sets_group && status->st_gid != sys(SYS_getegid)) ||
	       sys(SYS_fgetxattr, fd, "security.capability") > 0;
}

bool elf_read_interpreter(int fd, const Elf64_Ehdr *header, char path[PATH_MAX])
{
	Elf64_Phdr segments[MAX_SEGMENTS] = {0};
	long bytes = header->e_phnum * (long)sizeof(Elf64_Phdr);
	if (header->e_phnum > MAX_SEGMENTS || sys(SYS_pread64, fd, segments, bytes, header->e_phoff) != bytes)
		return false;
	path[0] = '\0';
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
		if (segment->p_type != PT_INTERP)
			continue;
		long length = (long)segment->p_filesz;
		return length > 1 && length <= PATH_MAX &&
		       sys(SYS_pread64, fd, path, length, segment->p_offset) == length && !path[length - 1];
	}
	return true;
}

static bool read_native_header(int fd, Elf64_Ehdr *header)
{
	return sys(SYS_pread64, fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       text_after((const char *)header->e_ident, ELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
	       header->e_machine == NATIVE_ELF_MACHINE &&
	       (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
	       header->e_phentsize == sizeof(Elf64_Phdr);
}

static bool is_loadable(int fd)
{
	Elf64_Ehdr header = {0};
	char interpreter[PATH_MAX];
	if (!read_native_header(fd, &header) || !elf_read_interpreter(fd, &header, interpreter))
		return false;
	if (!interpreter[0])
		return true;
	struct stat status = {0};
	if (!is_executable(AT_FDCWD, interpreter, &status))
		return false;
	int interpreter_fd = (int)sys(SYS_openat, AT_FDCWD, interpreter, O_RDONLY | O_CLOEXEC);
	bool loadable = read_native_header(interpreter_fd, &header);
	sys(SYS_close, interpreter_fd);
	return loadable;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

// Splits "#! interpreter one argument" as the kernel does, and returns the interpreter or NULL.
static const char *add_script_line(struct exec_plan *plan, char *line)
{
	char *end = line;
	while (*end && *end != '\n')
		end++;
	if (end == line + SCRIPT_LINE_BYTES)
		return NULL; // kernels differ in how they cut a longer line
	while (is_blank(end[-1]))
		end--;
	*end = '\0';

	char *interpreter = skip_blanks(line + 2), *argument = interpreter;
	while (*argument && !is_blank(*argument))
		argument++;
	if (plan->prefix_count == 0)
		plan->prefix[plan->prefix_count++] = plan->name;
	if (*argument) {
		*argument = '\0';
		plan->prefix[plan->prefix_count++] = skip_blanks(argument + 1);
	}
	plan->prefix[plan->prefix_count++] = interpreter;
	return interpreter;
}

// Settles the plan and returns NULL, unless `path` is a script: then it returns the interpreter.
static const char *examine(struct exec_plan *plan, int directory, const char *path, int depth)
{
	struct stat status = {0};
	plan->escape = ESCAPE_NONE;
	if (!is_executable(directory, path, &status))
		return NULL;
	int fd = (int)sys(SYS_openat, directory, path, O_RDONLY);
	plan->escape = fd == -EMFILE ? ESCAPE_LIMIT : ESCAPE_PRIVILEGED;
	if (fd < 0)
		return NULL;

	char *line = plan->lines[depth];
	long length = sys(SYS_pread64, fd, line, SCRIPT_LINE_BYTES, 0);
	line[length > 0 ? length : 0] = '\0';
	bool is_script = text_after(line, "#!");
	if (is_script || !is_loadable(fd)) {
		plan->escape = ESCAPE_FORMAT;
	} else if (!gains_privilege(fd, &status)) {
		plan->elf_fd = fd;
		return NULL;
	}
	sys(SYS_close, fd);
	return is_script && depth < MAX_SCRIPT_DEPTH ? add_script_line(plan, line) : NULL;
}

void exec_plan_make(struct exec_plan *plan, int directory, const char *path, const char *name)
{
	plan->elf_fd = -1;
	plan->prefix_count = 0;
	plan->name = name;
	for (int depth = 0; path; depth++)
		path = examine(plan, depth ? AT_FDCWD : directory, path, depth);
}

// RLPROF_RUNTIME=session_fd,keeps_session_fd,elf_fd,replaced_slot,(soft,hard for each memory limit),name
static void write_variable(struct exec_plan *plan, const struct exec_request *request)
{
	char *end = text_append(plan->variable, RUNTIME_VARIABLE);
	end = text_append(text_append_number(end, request->session_fd), ",");
	end = text_append(text_append_number(end, request->keeps_session_fd), ",");
	end = text_append(text_append_number(end, plan->elf_fd), ",");
	end = text_append(text_append_number(end, request->replaced_slot), ",");
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++) {
		end = text_append(text_append_number(end, request->memory_limits.of[limit].rlim_cur), ",");
		end = text_append(text_append_number(end, request->memory_limits.of[limit].rlim_max), ",");
	}
	text_append(end, plan->name);
}

const char **exec_plan_arguments(struct exec_plan *plan, const struct exec_request *request)
{
	const char **next = request->pointers;
	for (int i = plan->prefix_count - 1; i >= 0; i--)
		*next++ = plan->prefix[i];
	for (size_t i = plan->prefix_count ? 1 : 0; i < request->argc; i++)
		*next++ = request->argv[i];
	*next++ = NULL;

	const char **envp = next;
	for (size_t i = 0; i < request->envc; i++)
		*next++ = request->envp[i];
	write_variable(plan, request);
	*next++ = plan->variable;
	*next = NULL;
	return envp;
}
