#include <math.h>

#include "model/timeline.h"

static void step_fields(struct fields fields, struct part *step)
{
	field_text(fields, "function", &step->name);
	point_fields(fields, &step->point, WITHOUT_ROOFS);
}

// A step's start follows from the steps before it, and is not read back.
json_t *timeline_to_json(const struct parts *timeline)
{
	json_t *list = json_array();
	double start = 0;
	for (size_t i = 0; i < timeline->count; i++) {
		struct fields fields = {.object = json_object(), .writing = true};
		struct part view = timeline->items[i];
		field_number(fields, "start", &(double){round(start * 1e6) / 1e6});
		step_fields(fields, &view);
		json_array_append_new(list, fields.object);
		start += fmax(view.point.counts.seconds.value, 0);
	}
	return list;
}

const char *timeline_from_json(const json_t *json, struct parts *timeline)
{
	enum { MOST_READ_STEPS = 1000 };
	if (json && !json_is_null(json) && (!json_is_array(json) || json_array_size(json) > MOST_READ_STEPS))
		return "timeline";
	const char *bad_key = NULL;
	for (size_t i = 0; i < json_array_size(json) && !bad_key; i++) {
		json_t *object = json_array_get(json, i);
		if (!json_is_object(object))
			return "timeline";
		step_fields((struct fields){.object = object, .bad_key = &bad_key},
			    parts_add(timeline, NULL));
	}
	return bad_key;
}
