#include "util/places.h"

size_t place_of(json_t **places, const char *key, size_t count)
{
	if (!*places)
		*places = json_object();
	const json_t *place = json_object_get(*places, key);
	if (place)
		return (size_t)json_integer_value(place);
	json_object_set_new_nocheck(*places, key, json_integer((json_int_t)count));
	return count;
}
