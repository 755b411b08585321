#include "launch/search.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/util.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static int exec_file(const char *path, char *const argv[], char *const envp[],
		     const struct launch_hooks *hooks)
{
	int status =
		hooks->execve ? hooks->execve(hooks->context, path, argv, envp) : execve(path, argv, envp);
	return status == 0 ? 0 : errno;
}

static int exec_file_or_script(const char *path, char *const argv[], char *const envp[],
			       const struct launch_hooks *hooks)
{
	int error = exec_file(path, argv, envp, hooks);
	if (error != ENOEXEC)
		return error;

	size_t count = 1;
	while (argv[count])
		count++;
	char **shell_argv = xcalloc(count + 2, sizeof(char *));
	shell_argv[0] = _PATH_BSHELL;
	shell_argv[1] = (char *)path;
	for (size_t i = 1; i < count; i++)
		shell_argv[i + 1] = argv[i];
	error = exec_file(_PATH_BSHELL, shell_argv, envp, hooks);
	free(shell_argv);
	return error;
}

static bool means_look_further(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EACCES || error == ESTALE || error == ENODEV ||
	       error == ETIMEDOUT;
}

int search_and_exec(char *const argv[], char *const envp[], const struct launch_hooks *hooks)
{
	if (!*argv[0])
		return ENOENT;
	if (strchr(argv[0], '/'))
		return exec_file_or_script(argv[0], argv, envp, hooks);

	const char *entry = getenv("PATH");
	if (!entry)
		entry = "/bin:/usr/bin";
	int error_to_report = ENOENT;
	for (;;) {
		// An empty entry is the current directory.
		int length = (int)strcspn(entry, ":");
		char *path = xasprintf("%.*s%s%s", length, entry, length ? "/" : "", argv[0]);
		int error = exec_file_or_script(path, argv, envp, hooks);
		free(path);
		if (!means_look_further(error))
			return error;
		if (error == EACCES)
			error_to_report = EACCES;
		if (!entry[length])
			return error_to_report;
		entry += length + 1;
	}
}

int search_explain_failure(const char *program, int error)
{
	struct stat file;
	bool exists = stat(program, &file) == 0;
	bool is_path = strchr(program, '/');

	if (error == ENOENT && exists && is_path)
		print_error(
			"cannot run '%s': its interpreter is missing; check its #! line, which must not end "
			"in CRLF, or the loader that it was linked for",
			program);
	else if (error == ENOENT && exists && S_ISREG(file.st_mode))
		print_error("cannot run '%s': not found in PATH; for the file here, write ./%s", program,
			    program);
	else if (error == ENOENT && !is_path)
		print_error("cannot run '%s': not found in PATH; check the name, or see 'rlprof --help'",
			    program);
	else if (error == EACCES && exists && S_ISDIR(file.st_mode))
		print_error("cannot run '%s': it is a directory; name a program", program);
	else if (error == EACCES)
		print_error("cannot run '%s': %s; make it executable with chmod +x", program,
			    strerror(error));
	else
		print_error("cannot run '%s': %s; check the path", program, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
