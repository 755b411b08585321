#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/launcher.h"
#include "util/this_host.h"
#include "util/util.h"

enum { MOST_LINKS = 40 };

struct output {
	char *name;   // for messages
	char *target; // the regular file to replace, with no link in its path; NULL where `fd` is written
	int fd;
	bool is_stderr, reader_may_leave;
	FILE *stream;
	char *contents;
	size_t size;
};

char *output_expand(const char *pattern)
{
	char *path;
	size_t size;
	FILE *stream = xopen_memstream(&path, &size);
	for (const char *at = pattern; *at; at++) {
		if (at[0] != '%' || !at[1] || !strchr("rhp%", at[1]))
			fputc(*at, stream);
		else if (*++at == 'r')
			fprintf(stream, "%d", job_rank() < 0 ? 0 : job_rank());
		else if (*at == 'h')
			fputs(host_name(), stream);
		else if (*at == 'p')
			fprintf(stream, "%d", getpid());
		else
			fputc('%', stream);
	}
	fclose(stream);
	return path;
}

bool output_pattern_has(const char *pattern, char letter)
{
	for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
		if (at[1] == letter)
			return true;
	return false;
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static char *directory_of(const char *path)
{
	return xasprintf("%.*s.", (int)(last_component(path) - path), path);
}

static bool is_in_proc(const char *path)
{
	char *directory = directory_of(path);
	struct statfs filesystem;
	bool found = statfs(directory, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
	free(directory);
	return found;
}

// Unlike realpath(3), follows a link to a file that does not exist yet, and stops at /proc/PID/fd/N.
static char *follow_links(const char *start)
{
	char *path = xstrdup(start);
	for (int i = 0; i < MOST_LINKS && !is_in_proc(path); i++) {
		char link[PATH_MAX];
		ssize_t length = readlink(path, link, sizeof(link));
		if (length <= 0)
			break;
		int kept = link[0] == '/' ? 0 : (int)(last_component(path) - path);
		char *next = xasprintf("%.*s%.*s", kept, path, (int)length, link);
		free(path);
		path = next;
	}
	return path;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Sharing the descriptor shares its offset, so the contents follow what the program wrote there.
static int share_descriptor(struct output *output, int fd)
{
	output->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (output->fd < 0)
		return -1;
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return 0;
	errno = EBADF;
	return -1;
}

static int choose_target(struct output *output, const char *path, bool exists)
{
	char *named_directory = directory_of(path);
	char *directory = realpath(named_directory, NULL);
	free(named_directory);
	if (!directory)
		return -1;
	output->target = xasprintf("%s/%s", directory, last_component(path));
	int status = faccessat(AT_FDCWD, exists ? output->target : directory, W_OK, AT_EACCESS);
	free(directory);
	return status;
}

static int choose_destination(struct output *output, const char *path)
{
	struct stat file, standard;
	bool exists = stat(path, &file) == 0;
	if (!exists && (errno != ENOENT || !*path))
		return -1;
	for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++)
		if (!S_ISCHR(file.st_mode) && fstat(fd, &standard) == 0 && is_same_file(&file, &standard))
			return share_descriptor(output, fd);

	char *followed = follow_links(path);
	int status;
	if ((exists && !S_ISREG(file.st_mode)) || is_in_proc(followed))
		status = output->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	else
		status = choose_target(output, followed, exists);
	free(followed);
	return status < 0 ? -1 : 0;
}

static void explain_failure(const struct output *output)
{
	const char *next_step = "choose another file";
	if (errno == ENOENT)
		next_step = "create its directory, or choose another file";
	else if (errno == ENOSPC || errno == EDQUOT)
		next_step = "free some space, or choose another file";
	else if (errno == EPIPE)
		next_step = "let its reader take all of it, or name a file";
	print_error("cannot write %s: %s; %s", output->name, strerror(errno), next_step);
}

static struct output *output_new(char *name)
{
	struct output *output = xcalloc(1, sizeof(*output));
	output->name = name;
	output->fd = -1;
	output->stream = xopen_memstream(&output->contents, &output->size);
	return output;
}

struct output *output_open(const char *pattern)
{
	bool is_stdout = strcmp(pattern, "-") == 0;
	char *path = output_expand(pattern);
	struct output *output = output_new(is_stdout ? xstrdup("standard output") : xasprintf("'%s'", path));
	if ((is_stdout ? share_descriptor(output, STDOUT_FILENO) : choose_destination(output, path)) < 0) {
		explain_failure(output);
		output_free(output);
		output = NULL;
	}
	free(path);
	return output;
}

struct output *output_open_stderr(void)
{
	struct output *output = output_new(xstrdup("standard error"));
	output->is_stderr = true;
	return output;
}

struct output *output_reopen_file(const struct output *output)
{
	if (!output || !output->target)
		return NULL;
	struct output *again = output_new(xstrdup(output->name));
	again->target = xstrdup(output->target);
	return again;
}

void output_let_reader_leave(struct output *output)
{
	output->reader_may_leave = true;
}

FILE *output_stream(struct output *output)
{
	return output->stream;
}

// Ignores SIGXFSZ and SIGPIPE while it writes. A size limit or a closed pipe then gives an error, and the
// other outputs are not lost.
static int write_ignoring_signals(int fd, const void *bytes, size_t size)
{
	struct sigaction ignore = {.sa_handler = SIG_IGN}, size_action, pipe_action;
	sigaction(SIGXFSZ, &ignore, &size_action);
	sigaction(SIGPIPE, &ignore, &pipe_action);
	int status = write_all(fd, bytes, size);
	sigaction(SIGPIPE, &pipe_action, NULL);
	sigaction(SIGXFSZ, &size_action, NULL);
	return status;
}

// Closes `fd` after a step that ended with `status`, and keeps the first error.
static int close_after(int status, int fd)
{
	if (status == 0)
		return close(fd);
	int error = errno;
	close(fd);
	errno = error;
	return -1;
}

static mode_t mode_for(const char *path)
{
	struct stat old;
	if (stat(path, &old) == 0)
		return old.st_mode & ACCESSPERMS;
	mode_t mask = umask(0);
	umask(mask);
	return DEFFILEMODE & ~mask;
}

int replace_file(const char *path, const void *bytes, size_t size)
{
	char *temporary = xasprintf("%.*s.rlprof-XXXXXX", (int)(last_component(path) - path), path);
	int fd = mkostemp(temporary, O_CLOEXEC);
	int status = -1;
	if (fd >= 0) {
		fchmod(fd, mode_for(path));
		if (close_after(write_ignoring_signals(fd, bytes, size), fd) == 0)
			status = rename(temporary, path);
		int error = errno;
		if (status < 0)
			unlink(temporary);
		errno = error;
	}
	free(temporary);
	return status;
}

// Writes a file in place. The bytes beyond its old end go first, so that a full disk leaves the old contents.
static int overwrite(int fd, const char *bytes, size_t size)
{
	off_t old_size = lseek(fd, 0, SEEK_END);
	if (old_size < 0)
		return -1;
	size_t head = (size_t)old_size < size ? (size_t)old_size : size;
	if (write_ignoring_signals(fd, bytes + head, size - head) < 0) {
		int error = errno;
		if (ftruncate(fd, old_size) == 0)
			errno = error;
		return -1;
	}
	if (lseek(fd, 0, SEEK_SET) < 0 || write_ignoring_signals(fd, bytes, head) < 0)
		return -1;
	return ftruncate(fd, (off_t)size);
}

static int write_target(const struct output *output)
{
	if (replace_file(output->target, output->contents, output->size) == 0)
		return 0;
	// A file may be writable and yet not replaceable: in a closed directory, or mounted into a container.
	if (errno != EACCES && errno != EPERM && errno != EBUSY && errno != EROFS)
		return -1;
	int fd = open(output->target, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	return fd < 0 ? -1 : close_after(overwrite(fd, output->contents, output->size), fd);
}

int output_commit(struct output *output)
{
	fflush(stdout);
	int status = fflush(output->stream);
	if (output->is_stderr) {
		// There is nowhere to tell of a failure, and closing stderr is a way to ask for silence.
		output_copy_to_stderr(output);
		return 0;
	}
	if (status == 0)
		status = output->target ? write_target(output)
					: write_ignoring_signals(output->fd, output->contents, output->size);
	if (status == 0 || (errno == EPIPE && output->reader_may_leave))
		return 0;
	explain_failure(output);
	return -1;
}

void output_copy_to_stderr(const struct output *output)
{
	write_ignoring_signals(STDERR_FILENO, output->contents, output->size);
}

bool output_replaces(const struct output *output, const char *path)
{
	struct stat target, file;
	return output->target && stat(output->target, &target) == 0 && stat(path, &file) == 0 &&
	       is_same_file(&target, &file);
}

bool output_collides(const struct output *output, const struct output *other)
{
	return output->target && other->target && strcmp(output->target, other->target) == 0;
}

bool output_is_stdout(const struct output *output)
{
	struct stat file, standard;
	return fstat(output->fd, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       is_same_file(&file, &standard);
}

int output_descriptor(const struct output *output)
{
	return output->is_stderr ? STDERR_FILENO : output->fd;
}

void output_free(struct output *output)
{
	if (!output)
		return;
	if (output->fd >= 0)
		close(output->fd);
	fclose(output->stream);
	free(output->contents);
	free(output->target);
	free(output->name);
	free(output);
}
