#include "util/util.h"

#include <errno.h>
#include <poll.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/text.h"

void print_error(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	char *printable = text_printable(message);
	fprintf(stderr, "rlprof: %s\n", printable);
	free(printable);
	free(message);
}

void *exit_if_null(void *allocation)
{
	if (!allocation) {
		fputs("rlprof: out of memory; raise the memory limit or free some\n", stderr);
		exit(EXIT_RLPROF_ERROR);
	}
	return allocation;
}

void *xcalloc(size_t count, size_t size)
{
	return exit_if_null(calloc(count ? count : 1, size));
}

void *xcalloc_aligned(size_t alignment, size_t size)
{
	return memset(exit_if_null(aligned_alloc(alignment, (size / alignment + 1) * alignment)), 0, size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return exit_if_null(reallocarray(old, count ? count : 1, size));
}

void *xgrow(void *array, size_t count, size_t size)
{
	bool is_full = (count & (count - 1)) == 0;
	return is_full ? xreallocarray(array, count ? 2 * count : 1, size) : array;
}

void xtsearch(void *item, void **root, int (*compare)(const void *, const void *))
{
	exit_if_null(tsearch(item, root, compare));
}

char *xstrdup(const char *text)
{
	return exit_if_null(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;
	return exit_if_null(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

FILE *xopen_memstream(char **text, size_t *size)
{
	return exit_if_null(open_memstream(text, size));
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);
		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double monotonic_seconds(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

double thread_cpu_seconds(void)
{
	return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

char **texts_copy(char *const texts[])
{
	if (!texts)
		return NULL;
	size_t count = 0;
	while (texts[count])
		count++;
	char **copy = xcalloc(count + 1, sizeof(*copy));
	for (size_t i = 0; i < count; i++)
		copy[i] = xstrdup(texts[i]);
	return copy;
}

void texts_free(char **texts)
{
	for (size_t i = 0; texts && texts[i]; i++)
		free(texts[i]);
	free(texts);
}
