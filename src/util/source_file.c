#include "util/source_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/util.h"

enum { MOST_BYTES = 16 << 20 };

static uint64_t fnv1a(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;
	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	return hash;
}

bool source_file_read(const char *path, struct source_file *file)
{
	*file = (struct source_file){0};
	// A saved result may name any path, and merely opening a device or a pipe can have effects.
	struct stat status;
	if (path[0] != '/' || stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
	    status.st_size > MOST_BYTES)
		return false;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	char *text = xcalloc(status.st_size + 1, 1);
	bool is_whole = read(fd, text, status.st_size) == status.st_size;
	close(fd);
	if (!is_whole || strlen(text) < (size_t)status.st_size) {
		free(text);
		return false;
	}
	*file = (struct source_file){
		.text = text, .modified_ns = status.st_mtim.tv_sec * 1000000000ul + status.st_mtim.tv_nsec};
	snprintf(file->checksum, sizeof(file->checksum), "%016" PRIx64, fnv1a(text));
	return true;
}

void source_file_release(struct source_file *file)
{
	free(file->text);
	file->text = NULL;
}

char *source_file_line(const struct source_file *file, int line)
{
	const char *start = file->text;
	for (int passed = 1; passed < line && *start; passed++) {
		start = strchrnul(start, '\n');
		start += *start == '\n';
	}
	if (line < 1 || !*start)
		return NULL;
	const char *end = strchrnul(start, '\n');
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return xasprintf("%.*s", (int)(end - start), start);
}
