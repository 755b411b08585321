#include "util/key_index.h"

size_t key_index(json_t **indices, const char *key, size_t count)
{
	if (!*indices)
		*indices = json_object();
	const json_t *index = json_object_get(*indices, key);
	if (index)
		return (size_t)json_integer_value(index);
	json_object_set_new_nocheck(*indices, key, json_integer((json_int_t)count));
	return count;
}
