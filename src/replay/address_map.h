// A record for each of some lines or pages. Look-ups here are most of a replay's time outside the pipeline.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct address_map {
	size_t record_bytes;
	uint64_t *keys; // each plus one, or 0
	char *records;
	size_t count, capacity;
};

// The record stays where it is until the next addition. A new one is all zeros.
void *address_map_add(struct address_map *map, uint64_t key);
// Or NULL.
void *address_map_find(const struct address_map *map, uint64_t key);
void address_map_release(struct address_map *map);

// `places` is a power of two.
static inline size_t scatter(uint64_t key, size_t places)
{
	return (key * 0x9e3779b97f4a7c15ul >> 32) & (places - 1);
}
