// Joins the built-in event files and the user's into one catalogue.
#pragma once

#include <jansson.h>

// Fills `catalogue` with "cpus", an array with the user's entries first, and with "cores" and "sets", objects
// in which the user's entries replace built-in ones. Each entry of the user's gains a "file". Returns NULL,
// or what is wrong, for the caller to free.
char *table_files_read(json_t *catalogue, const char *directory);
