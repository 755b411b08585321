// Changes to bytes seldom leave valid JSON, so most mutations replace, remove or copy whole values.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "util/util.h"

static const char *const odd_values[] = {"null",
					 "true",
					 "0",
					 "-1",
					 "1",
					 "2",
					 "0.5",
					 "1e-300",
					 "1e15",
					 "1e308",
					 "2147483647",
					 "4294967296",
					 "9223372036854775807",
					 "\"\"",
					 "\"*\"",
					 "\"(\"",
					 "\"0-4294967295\"",
					 "\"\\u001b<&|`%s\"",
					 "\"pmu\"",
					 "\"uncore\"",
					 "\"neither\"",
					 "\"l1\"",
					 "[]",
					 "{}",
					 "[null]",
					 "[{}]",
					 "[0, 0]",
					 "[0, 1e308]",
					 "{\"size\": 2}"};

// A value, as its parent holds it.
struct place {
	json_t *parent;
	void *member; // of an object
	size_t index; // in a list
};

static json_t *value_at(struct place place)
{
	return place.member ? json_object_iter_value(place.member)
			    : json_array_get(place.parent, place.index);
}

static size_t child_count(const json_t *value)
{
	return json_object_size(value) + json_array_size(value);
}

static struct place random_place(json_t *root, unsigned *seed)
{
	struct place place = {.parent = root};
	for (;;) {
		place.index = (size_t)rand_r(seed) % child_count(place.parent);
		place.member = json_object_iter(place.parent);
		for (size_t i = 0; place.member && i < place.index; i++)
			place.member = json_object_iter_next(place.parent, place.member);
		if (child_count(value_at(place)) == 0 || rand_r(seed) % 8 == 0)
			return place;
		place.parent = value_at(place);
	}
}

static json_t *mutated_string(const json_t *string)
{
	char text[200] = "";
	size_t length = (size_t)snprintf(text, sizeof(text), "%.100s", json_string_value(string));
	return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, length, sizeof(text))) ?: json_null();
}

static json_t *replacement(json_t *root, const json_t *old, unsigned *seed)
{
	int choice = rand_r(seed) % 3;
	if (choice == 0)
		return json_deep_copy(value_at(random_place(root, seed)));
	if (choice == 1 && json_is_string(old))
		return mutated_string(old);
	return json_loads(odd_values[(size_t)rand_r(seed) % ARRAY_LENGTH(odd_values)], JSON_DECODE_ANY, NULL);
}

static void mutate(json_t *root, unsigned *seed)
{
	struct place place = random_place(root, seed);
	bool removes = rand_r(seed) % 5 == 0;
	if (removes && place.member)
		json_object_del(place.parent, json_object_iter_key(place.member));
	else if (removes)
		json_array_remove(place.parent, place.index);
	else if (place.member)
		json_object_iter_set_new(place.parent, place.member,
					 replacement(root, value_at(place), seed));
	else
		json_array_set_new(place.parent, place.index, replacement(root, value_at(place), seed));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed)
{
	json_t *root = rand_r(&seed) % 8 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
	char *text = NULL;
	if (child_count(root) > 0) {
		mutate(root, &seed);
		text = json_dumps(root, JSON_COMPACT);
	}
	json_decref(root);
	if (text && strlen(text) < most_size)
		size = (size_t)snprintf((char *)data, most_size, "%s", text);
	else
		size = LLVMFuzzerMutate(data, size, most_size);
	free(text);
	return size;
}
