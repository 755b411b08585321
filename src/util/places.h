// Remembers where each key stands in a list that the caller keeps.
#pragma once

#include <jansson.h>
#include <stddef.h>

// Where `key` stands in a list of `count` items. A new key gets the place `count`. `*places` starts as NULL,
// and json_decref() frees it.
size_t place_of(json_t **places, const char *key, size_t count);
