#include <stdlib.h>

#include "model/array_list.h"
#include "model/causes_json.h"
#include "model/fields.h"
#include "model/parts.h"
#include "util/util.h"

static const char *name_key(enum part_kind kind)
{
	return kind == PART_LINE ? "function" : "name";
}

static void part_fields(struct fields fields, enum part_kind kind, struct part *part)
{
	field_text(fields, name_key(kind), &part->name);
	if (kind == PART_REGION) {
		field_number(fields, "calls", &part->calls);
	} else {
		if (kind == PART_FUNCTION || kind == PART_CALLER)
			field_text(fields, "module", &part->module);
		if (fields.writing ? part->other_names != NULL
				   : json_object_get(fields.object, "other_names") != NULL)
			field_texts(fields, "other_names", &part->other_names);
		field_text(fields, "file", &part->file);
		field_integer(fields, "line", &part->line);
		if (kind == PART_LOOP)
			field_number(fields, "address", &part->address);
	}
	if (kind == PART_CALLER || kind == PART_LINE)
		field_flag(fields, "python", &part->is_python);
	if (kind == PART_LINE) {
		field_text(fields, "kernel", &part->kernel);
		field_text(fields, "kernel_module", &part->kernel_module);
		field_text(fields, "source_checksum", &part->source_checksum);
	}
	point_fields(fields, &part->point, kind == PART_REGION ? WITH_ROOFS : WITHOUT_ROOFS);
	main_arrays_fields(fields, &part->point.counts.arrays);
	if (kind == PART_FUNCTION || kind == PART_LOOP) {
		part->point.counts.causes.disassembly = part_own_disassembly(part);
		disassembly_field(fields, &part->point.counts.causes.disassembly);
	}
}

// NOLINTBEGIN(misc-no-recursion): loops have no loops
json_t *part_to_json(const struct part *part, enum part_kind kind)
{
	json_t *json = json_object();
	struct part view = *part;
	part_fields((struct fields){.object = json, .writing = true}, kind, &view);
	if (kind == PART_FUNCTION)
		json_object_set_new(json, "loops", parts_to_json(&part->loops, PART_LOOP));
	return json;
}

json_t *parts_to_json(const struct parts *parts, enum part_kind kind)
{
	json_t *list = json_array();
	for (size_t i = 0; i < parts->count; i++)
		json_array_append_new(list, part_to_json(&parts->items[i], kind));
	return list;
}

// Returns as parts_from_json() does, for one row.
static char *read_part(json_t *json, enum part_kind kind, struct part *part)
{
	const char *bad_key = NULL;
	part_fields((struct fields){.object = json, .bad_key = &bad_key}, kind, part);
	if (!bad_key && !part->name && kind != PART_LOOP)
		bad_key = name_key(kind);
	if (bad_key)
		return xasprintf("\"%s\"", bad_key);
	return kind == PART_FUNCTION ? parts_from_json(json, "loops", PART_LOOP, &part->loops) : NULL;
}

char *parts_from_json(const json_t *owner, const char *key, enum part_kind kind, struct parts *parts)
{
	const json_t *list = json_object_get(owner, key);
	if (list && !json_is_null(list) && !json_is_array(list))
		return xasprintf("\"%s\"", key);
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *row = json_array_get(list, i);
		if (!json_is_object(row))
			return xasprintf("row %zu of \"%s\"", i + 1, key);
		char *within = read_part(row, kind, parts_add(parts, NULL));
		if (within) {
			char *where = xasprintf("%s in row %zu of \"%s\"", within, i + 1, key);
			free(within);
			return where;
		}
	}
	return NULL;
}
// NOLINTEND(misc-no-recursion)
