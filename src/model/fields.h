// Copies typed fields between a struct and a JSON object, in either direction. A format is then described
// once, by a function that names its fields, and what is written is sure to be read back.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/counts.h"

struct fields {
	json_t *object; // when reading, NULL stands for an object with no keys
	bool writing;
	bool omits_nulls;     // when writing, an unknown value is left out of `object`
	const char **bad_key; // when reading, gets the first key whose value is of the wrong kind
};

// The same object, in which unknown values are left out and not written as null. This does not extend to the
// objects within it.
struct fields fields_omitting_nulls(struct fields fields);

// A key that is null or missing reads as NAN, -1, false or NULL, and those are written as null (false as
// false). Numbers are never negative.
void field_number(struct fields fields, const char *key, double *number);
// The same, but a missing key reads as `implied`.
void field_number_or(struct fields fields, const char *key, double *number, double implied);
void field_integer(struct fields fields, const char *key, int *integer);
void field_flag(struct fields fields, const char *key, bool *flag);
void field_text(struct fields fields, const char *key, char **text);
// The same for a text that intern_text() keeps.
void field_interned_text(struct fields fields, const char *key, const char **text);
// A list that ends with NULL.
void field_texts(struct fields fields, const char *key, char ***texts);
// An index into `names`.
void field_choice(struct fields fields, const char *key, int *choice, const char *const names[], int count);
// The value under `key`, and [low, high] under `range_key`.
void field_estimate(struct fields fields, const char *key, const char *range_key, struct estimate *estimate);

struct fields field_object(struct fields fields, const char *key);
// After writing an inner object: makes it null if all of its values are.
void field_collapse(struct fields fields, const char *key);

// A list of objects. When writing, it gets `count` of them, and an empty list is left out.
struct field_list {
	struct fields owner;
	json_t *items;
	size_t count;
};

struct field_list field_list(struct fields fields, const char *key, size_t count);
struct fields field_item(struct field_list list, size_t index);
