#include "model/array_list.h"
#include "model/causes_json.h"
#include "model/fields.h"
#include "model/parts.h"

const char *const part_list_keys[PART_KIND_COUNT] = {
	[PART_FUNCTION] = "functions", [PART_LOOP] = "loops", [PART_REGION] = "regions",
	[PART_CALLER] = "callers",     [PART_LINE] = "lines",
};

static void part_fields(struct fields fields, enum part_kind kind, struct part *part)
{
	field_text(fields, kind == PART_LINE ? "function" : "name", &part->name);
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

const char *parts_from_json(const json_t *json, enum part_kind kind, struct parts *parts)
{
	if (json && !json_is_null(json) && !json_is_array(json))
		return part_list_keys[kind];
	const char *bad_key = NULL;
	for (size_t i = 0; i < json_array_size(json) && !bad_key; i++) {
		json_t *object = json_array_get(json, i);
		if (!json_is_object(object))
			return part_list_keys[kind];
		struct part *part = parts_add(parts, NULL);
		part_fields((struct fields){.object = object, .bad_key = &bad_key}, kind, part);
		if (!bad_key && !part->name && kind != PART_LOOP)
			bad_key = "name";
		if (!bad_key && kind == PART_FUNCTION)
			bad_key = parts_from_json(json_object_get(object, "loops"), PART_LOOP, &part->loops);
	}
	return bad_key;
}
// NOLINTEND(misc-no-recursion)
