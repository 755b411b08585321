// The files that rlprof keeps between runs, under $XDG_CACHE_HOME/rlprof. Nothing here prints, since a
// failure costs only the time to find things out again.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// NULL if there is no such file, or it is not JSON.
json_t *store_load(const char *name);

// Replaces the file in one step. Takes over the reference to `json`. Sets errno if it fails.
bool store_save(const char *name, json_t *json);

// NULL if the user has no place for caches. The caller frees it.
char *store_path(const char *name);

// A name for a file that only this host uses. The caller frees it.
char *store_name_for_host(const char *suffix);

// Waits until no other rlprof on this host is measuring, though not for ever. Returns what to pass to
// store_unlock().
int store_lock(void);
void store_unlock(int lock);
