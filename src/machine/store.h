// The files that rlprof keeps between runs, under $XDG_CACHE_HOME/rlprof. Every failure is silent, since it
// costs only the time to find things out again.
#pragma once

#include <jansson.h>

// NULL if there is no such file, or it is not JSON.
json_t *store_load(const char *name);

// Replaces the file in one step. Takes over the reference to `json`.
void store_save(const char *name, json_t *json);

// A name for a file that only this host uses. The caller frees it.
char *store_name_for_host(const char *suffix);

// Waits until no other rlprof on this host is measuring, though not for ever. Returns what to pass to
// store_unlock().
int store_lock(void);
void store_unlock(int lock);
