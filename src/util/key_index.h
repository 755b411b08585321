// Maps text keys to their indices in a list that the caller keeps.
#pragma once

#include <jansson.h>
#include <stddef.h>

// The index of `key` in a list of `count` items. A new key is given the index `count`, so the caller appends
// an item when it gets that back. `*indices` starts as NULL, and json_decref() frees it.
size_t key_index(json_t **indices, const char *key, size_t count);
