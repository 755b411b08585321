#include "launch/input_replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/signals.h"
#include "util/util.h"

struct input_replay {
	off_t start;   // where a file stood, or -1
	int source;    // the pipe or socket, or -1
	int recording; // all that has been read from the source
	pid_t feeder;
	int stop; // closing this ends the feeder
};

static int explain(int error)
{
	print_error(
		"cannot replay standard input for each run: %s; redirect it from a file, or set TMPDIR to a "
		"directory with room for it",
		strerror(error));
	return -1;
}

static int create_recording(void)
{
	const char *directory = getenv("TMPDIR");
	char *path = xasprintf("%s/rlprof-stdin-XXXXXX", directory && *directory ? directory : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC | O_APPEND);
	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

// The shell turns <(...) into /dev/fd/N, or /proc/self/fd/N.
static bool names_input_pipe(const char *argument)
{
	const char *name = strstr(argument, "/dev/fd/") ? argument : strstr(argument, "/proc/self/fd/");
	if (!name)
		return false;
	int fd = (int)strtol(strrchr(name, '/') + 1, NULL, 10);
	struct stat file;
	return fd > STDERR_FILENO && fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

struct input_replay *input_replay_open(char *const command[])
{
	for (char *const *argument = command; *argument; argument++) {
		if (names_input_pipe(*argument)) {
			print_error("'%s' is a pipe, which every run but the first would find empty; put the "
				    "input in a file, or pipe it to standard input",
				    *argument);
			return NULL;
		}
	}
	struct input_replay *replay = xcalloc(1, sizeof(*replay));
	*replay = (struct input_replay){.start = -1, .source = -1, .recording = -1};
	struct stat input;
	if (fstat(STDIN_FILENO, &input) < 0 || S_ISCHR(input.st_mode))
		return replay;
	replay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (replay->start >= 0)
		return replay;

	replay->source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (replay->source >= 0)
		replay->recording = create_recording();
	if (replay->recording >= 0)
		return replay;
	explain(errno);
	input_replay_close(replay);
	return NULL;
}

void input_replay_close(struct input_replay *replay)
{
	if (!replay)
		return;
	if (replay->source >= 0)
		close(replay->source);
	if (replay->recording >= 0)
		close(replay->recording);
	free(replay);
}

// Returns false when the run is over.
static bool wait_until_ready(int fd, short events, int stop)
{
	struct pollfd watched[] = {{.fd = stop, .events = POLLIN}, {.fd = fd, .events = events}};
	return TEMP_FAILURE_RETRY(poll(watched, ARRAY_LENGTH(watched), -1)) > 0 && !watched[0].revents;
}

// Sends the recording to `sink`, and extends it from the source whenever it runs out. Returns an errno, or 0.
static int feed(const struct input_replay *replay, int sink, int stop)
{
	static char buffer[1 << 16];
	for (off_t sent = 0;;) {
		ssize_t size = pread(replay->recording, buffer, sizeof(buffer), sent);
		if (size > 0) {
			if (!wait_until_ready(sink, POLLOUT, stop))
				return 0;
			size = write(sink, buffer, size);
			sent += size > 0 ? size : 0;
		} else if (size == 0) {
			if (!wait_until_ready(replay->source, POLLIN, stop))
				return 0;
			size = read(replay->source, buffer, sizeof(buffer));
			if (size == 0)
				return 0;
			if (size > 0 && write_all(replay->recording, buffer, size) < 0)
				return errno;
		}
		if (size < 0 && errno != EAGAIN)
			return errno == EPIPE ? 0 : errno;
	}
}

static int start_feeder(struct input_replay *replay)
{
	int data[2], stop[2];
	if (pipe2(data, O_CLOEXEC) < 0 || pipe2(stop, O_CLOEXEC) < 0 || (replay->feeder = fork()) < 0)
		return -1;
	if (replay->feeder == 0) {
		signals_block_all();
		close(data[0]);
		close(stop[1]);
		fcntl(data[1], F_SETFL, O_NONBLOCK);
		_exit(feed(replay, data[1], stop[0]));
	}
	replay->stop = stop[1];
	dup2(data[0], STDIN_FILENO);
	close(data[0]);
	close(data[1]);
	close(stop[0]);
	return 0;
}

int input_replay_begin_run(struct input_replay *replay)
{
	if (replay->start >= 0 && lseek(STDIN_FILENO, replay->start, SEEK_SET) < 0)
		return explain(errno);
	if (replay->source >= 0 && start_feeder(replay) < 0)
		return explain(errno);
	return 0;
}

int input_replay_end_run(struct input_replay *replay)
{
	if (replay->source < 0)
		return 0;
	close(replay->stop);
	dup2(replay->source, STDIN_FILENO);
	int status;
	if (TEMP_FAILURE_RETRY(waitpid(replay->feeder, &status, 0)) < 0)
		return explain(errno);
	return status == 0 ? 0 : explain(WIFEXITED(status) ? WEXITSTATUS(status) : EINTR);
}
