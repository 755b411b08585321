#include "replay/address_map.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

enum { LEAST_CAPACITY = 256 };

static size_t place_for(const struct address_map *map, uint64_t key)
{
	size_t place = scatter(key, map->capacity);
	while (map->keys[place] && map->keys[place] != key + 1)
		place = (place + 1) & (map->capacity - 1);
	return place;
}

static void *record_at(const struct address_map *map, size_t place)
{
	return map->records + place * map->record_bytes;
}

static void grow(struct address_map *map)
{
	struct address_map old = *map;
	map->capacity = old.capacity ? 4 * old.capacity : LEAST_CAPACITY;
	map->keys = xcalloc(map->capacity, sizeof(*map->keys));
	map->records = xcalloc(map->capacity, map->record_bytes);
	for (size_t from = 0; from < old.capacity; from++) {
		if (!old.keys[from])
			continue;
		size_t to = place_for(map, old.keys[from] - 1);
		map->keys[to] = old.keys[from];
		memcpy(record_at(map, to), record_at(&old, from), map->record_bytes);
	}
	address_map_release(&old);
}

void *address_map_add(struct address_map *map, uint64_t key)
{
	if (2 * map->count >= map->capacity)
		grow(map);
	size_t place = place_for(map, key);
	map->count += !map->keys[place];
	map->keys[place] = key + 1;
	return record_at(map, place);
}

void *address_map_find(const struct address_map *map, uint64_t key)
{
	if (!map->capacity)
		return NULL;
	size_t place = place_for(map, key);
	return map->keys[place] ? record_at(map, place) : NULL;
}

void address_map_release(struct address_map *map)
{
	free(map->keys);
	free(map->records);
	*map = (struct address_map){.record_bytes = map->record_bytes};
}
