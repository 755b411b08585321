// Sets of CPUs as Linux writes them, such as "0-3,8".
#pragma once

#include <hwloc.h>

// Returns NULL if `list` is NULL, empty or malformed. The caller frees the set.
hwloc_bitmap_t cpu_list_parse(const char *list);
// How many different CPUs it names, or -1 where cpu_list_parse() gives NULL.
int cpu_list_count(const char *list);
