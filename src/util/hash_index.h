// Finds items by a key that is their first member, and is compared byte by byte. It does not own them.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Starts as all zeros.
struct hash_index {
	struct hash_slot {
		uint64_t hash;
		void *item;
	} * slots;
	size_t count, capacity;
};

// Returns NULL if there is none. All keys of an index have the same size, and no padding.
void *hash_index_find(const struct hash_index *index, const void *key, size_t key_bytes);
// For an item whose key is not in the index yet.
void hash_index_add(struct hash_index *index, void *item, size_t key_bytes);
// Calls `release`, unless that is NULL, on each item.
void hash_index_release(struct hash_index *index, void (*release)(void *item));
