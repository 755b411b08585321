#include "model/fields.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/jsonio.h"
#include "util/permanent.h"
#include "util/util.h"

static json_t *get(struct fields fields, const char *key)
{
	json_t *value = json_object_get(fields.object, key);
	return json_is_null(value) ? NULL : value;
}

// Keys are the program's own ASCII.
static void put(struct fields fields, const char *key, json_t *value)
{
	if (!fields.omits_nulls || !json_is_null(value))
		json_object_set_new_nocheck(fields.object, key, value);
}

struct fields fields_omitting_nulls(struct fields fields)
{
	fields.omits_nulls = true;
	return fields;
}

static void require(struct fields fields, const char *key, bool valid)
{
	if (!valid && get(fields, key) && !*fields.bad_key)
		*fields.bad_key = key;
}

void field_number_or(struct fields fields, const char *key, double *number, double implied)
{
	if (fields.writing) {
		put(fields, key, *number >= 0 ? jsonio_number(*number) : json_null());
		return;
	}
	const json_t *value = json_object_get(fields.object, key);
	*number = value ? jsonio_number_value(value) : implied;
	require(fields, key, !value || *number >= 0);
}

void field_number(struct fields fields, const char *key, double *number)
{
	field_number_or(fields, key, number, NAN);
}

void field_integer(struct fields fields, const char *key, int *integer)
{
	double number = fields.writing && *integer >= 0 ? (double)*integer : NAN;
	field_number(fields, key, &number);
	if (fields.writing)
		return;
	bool fits = number >= 0 && number <= INT_MAX && number == trunc(number);
	*integer = fits ? (int)number : -1;
	require(fields, key, fits);
}

void field_flag(struct fields fields, const char *key, bool *flag)
{
	if (fields.writing) {
		put(fields, key, json_boolean(*flag));
		return;
	}
	const json_t *value = get(fields, key);
	*flag = json_is_true(value);
	require(fields, key, json_is_boolean(value));
}

void field_text(struct fields fields, const char *key, char **text)
{
	if (fields.writing) {
		put(fields, key, jsonio_string(*text));
		return;
	}
	const char *value = json_string_value(get(fields, key));
	*text = value ? xstrdup(value) : NULL;
	require(fields, key, value);
}

void field_interned_text(struct fields fields, const char *key, const char **text)
{
	char *copy = (char *)*text;
	field_text(fields, key, &copy);
	if (!fields.writing) {
		*text = intern_text(copy);
		free(copy);
	}
}

void field_texts(struct fields fields, const char *key, char ***texts)
{
	if (fields.writing) {
		json_t *list = json_array();
		for (char **text = *texts; *text; text++)
			json_array_append_new(list, jsonio_string(*text));
		put(fields, key, list);
		return;
	}
	const json_t *list = get(fields, key);
	require(fields, key, json_is_array(list));
	*texts = xcalloc(json_array_size(list) + 1, sizeof(char *));
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *value = json_string_value(json_array_get(list, i));
		require(fields, key, value);
		(*texts)[i] = xstrdup(value ? value : "");
	}
}

void field_choice(struct fields fields, const char *key, int *choice, const char *const names[], int count)
{
	if (fields.writing) {
		put(fields, key, jsonio_string(*choice < 0 ? NULL : names[*choice]));
		return;
	}
	const char *name = json_string_value(get(fields, key));
	*choice = -1;
	for (int i = 0; name && i < count; i++)
		if (names[i] && strcmp(name, names[i]) == 0)
			*choice = i;
	require(fields, key, *choice >= 0);
}

void field_estimate(struct fields fields, const char *key, const char *range_key, struct estimate *estimate)
{
	field_number(fields, key, &estimate->value);
	if (fields.writing) {
		json_t *range = json_null();
		if (isfinite(estimate->low) && isfinite(estimate->high))
			range = json_pack("[oo]", jsonio_number(estimate->low),
					  jsonio_number(estimate->high));
		put(fields, range_key, range);
		return;
	}
	const json_t *range = get(fields, range_key);
	estimate->low = jsonio_number_value(json_array_get(range, 0));
	estimate->high = jsonio_number_value(json_array_get(range, 1));
	require(fields, range_key, estimate->low >= 0 && estimate->low <= estimate->high);
}

struct fields field_object(struct fields fields, const char *key)
{
	if (fields.writing)
		put(fields, key, json_object());
	json_t *inner = get(fields, key);
	if (!fields.writing)
		require(fields, key, json_is_object(inner));
	fields.object = inner;
	fields.omits_nulls = false;
	return fields;
}

void field_collapse(struct fields fields, const char *key)
{
	if (!fields.writing)
		return;
	const char *inner_key;
	json_t *value;
	json_object_foreach(get(fields, key), inner_key, value) if (!json_is_null(value)) return;
	put(fields, key, json_null());
}

struct field_list field_list(struct fields fields, const char *key, size_t count)
{
	if (fields.writing && count > 0) {
		json_t *items = json_array();
		for (size_t i = 0; i < count; i++)
			json_array_append_new(items, json_object());
		put(fields, key, items);
	}
	json_t *items = get(fields, key);
	if (!fields.writing) {
		require(fields, key, json_is_array(items));
		for (size_t i = 0; i < json_array_size(items); i++)
			require(fields, key, json_is_object(json_array_get(items, i)));
	}
	return (struct field_list){fields, items, json_array_size(items)};
}

struct fields field_item(struct field_list list, size_t index)
{
	struct fields item = list.owner;
	item.object = json_array_get(list.items, index);
	item.omits_nulls = false;
	return item;
}
