#include "util/hash_index.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ul;
	return hash ^ hash >> 32;
}

static uint64_t hash_of(const char *key, size_t bytes)
{
	uint64_t hash = 0;
	for (uint32_t word; bytes >= sizeof(word); key += sizeof(word), bytes -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	while (bytes--)
		hash = mix(hash, (unsigned char)*key++);
	return hash;
}

// The capacity is a power of two, and at least half of the slots are empty.
static size_t next_slot(const struct hash_index *index, size_t place)
{
	return (place + 1) & (index->capacity - 1);
}

void *hash_index_find(const struct hash_index *index, const void *key, size_t key_bytes)
{
	if (index->count == 0)
		return NULL;
	uint64_t hash = hash_of(key, key_bytes);
	for (size_t place = next_slot(index, hash); index->slots[place].item; place = next_slot(index, place))
		if (index->slots[place].hash == hash && memcmp(index->slots[place].item, key, key_bytes) == 0)
			return index->slots[place].item;
	return NULL;
}

static void put(struct hash_index *index, struct hash_slot slot)
{
	size_t place = next_slot(index, slot.hash);
	while (index->slots[place].item)
		place = next_slot(index, place);
	index->slots[place] = slot;
	index->count++;
}

static void grow(struct hash_index *index)
{
	enum { FIRST_CAPACITY = 64 };
	struct hash_index old = *index;
	*index = (struct hash_index){.capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY};
	index->slots = xcalloc(index->capacity, sizeof(*index->slots));
	for (size_t place = 0; place < old.capacity; place++)
		if (old.slots[place].item)
			put(index, old.slots[place]);
	free(old.slots);
}

void hash_index_add(struct hash_index *index, void *item, size_t key_bytes)
{
	if (2 * index->count >= index->capacity)
		grow(index);
	put(index, (struct hash_slot){hash_of(item, key_bytes), item});
}

void hash_index_release(struct hash_index *index, void (*release)(void *item))
{
	for (size_t place = 0; release && place < index->capacity; place++)
		if (index->slots[place].item)
			release(index->slots[place].item);
	free(index->slots);
	*index = (struct hash_index){0};
}
