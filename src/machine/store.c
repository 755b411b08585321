#include "machine/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/identity.h"
#include "util/output.h"
#include "util/util.h"

// NULL if the user has no place for caches. The XDG specification says to ignore a relative path.
static char *path_of(const char *name)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (cache && cache[0] == '/')
		return xasprintf("%s/rlprof/%s", cache, name);
	return home && home[0] == '/' ? xasprintf("%s/.cache/rlprof/%s", home, name) : NULL;
}

static char *path_to_write(const char *name)
{
	char *path = path_of(name);
	for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

json_t *store_load(const char *name)
{
	char *path = path_of(name);
	json_t *json = path ? json_load_file(path, 0, NULL) : NULL;
	free(path);
	return json;
}

// A write past the limit would raise SIGXFSZ.
static bool fits_file_size_limit(size_t size)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

void store_save(const char *name, json_t *json)
{
	char *path = path_to_write(name);
	char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
	if (path && text && fits_file_size_limit(strlen(text)))
		replace_file(path, text, strlen(text));
	free(text);
	free(path);
	json_decref(json);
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
