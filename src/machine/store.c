#include "machine/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output.h"
#include "util/this_host.h"
#include "util/util.h"

// The XDG specification says to ignore a relative path.
char *store_path(const char *name)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (cache && cache[0] == '/')
		return xasprintf("%s/rlprof/%s", cache, name);
	return home && home[0] == '/' ? xasprintf("%s/.cache/rlprof/%s", home, name) : NULL;
}

// NULL, with errno set, if its directory cannot be made.
static char *path_to_write(const char *name)
{
	char *path = store_path(name);
	for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(path, F_OK) < 0 && mkdir(path, 0700) < 0 && errno != EEXIST) {
			free(path);
			return NULL;
		}
		*slash = '/';
	}
	return path;
}

json_t *store_load(const char *name)
{
	char *path = store_path(name);
	json_t *json = path ? json_load_file(path, 0, NULL) : NULL;
	free(path);
	return json;
}

bool store_save(const char *name, json_t *json)
{
	char *path = path_to_write(name);
	char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
	bool saved = path && text && replace_file(path, text, strlen(text)) == 0;
	int error = errno;
	free(text);
	free(path);
	json_decref(json);
	errno = error;
	return saved;
}

char *store_name_for_host(const char *suffix)
{
	return xasprintf("host-%s.%s", host_name(), suffix);
}

int store_lock(void)
{
	char *name = store_name_for_host("lock"), *path = path_to_write(name);
	int lock = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
	free(path);
	free(name);

	// The holder may have been stopped.
	const double patience_seconds = 60;
	double deadline = monotonic_seconds() + patience_seconds;
	while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
	       monotonic_seconds() < deadline)
		usleep(50000);
	return lock;
}

void store_unlock(int lock)
{
	if (lock >= 0)
		close(lock);
}
