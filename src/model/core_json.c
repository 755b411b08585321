// The object "core" of a machine file. docs/formats.md describes it.
#include "model/core.h"

#include <math.h>

#include "util/jsonio.h"
#include "util/util.h"

static json_t *group_to_fill(json_t *json, const char *group)
{
	if (!group)
		return json;
	if (!json_object_get(json, group))
		json_object_set_new(json, group, json_object());
	return json_object_get(json, group);
}

json_t *core_to_json(const struct core *core)
{
	if (!core_is_known(core))
		return NULL;
	struct core_figure figures[MOST_CORE_FIGURES];
	size_t count = core_list_figures(figures);
	json_t *json = json_object();
	for (const struct core_figure *figure = figures; figure < figures + count; figure++)
		json_object_set_new(group_to_fill(json, figure->group), figure->name,
				    jsonio_number(core_get(core, figure)));
	return json;
}

static char *read_figure(const json_t *json, const struct core_figure *figure, struct core *core)
{
	const json_t *group = figure->group ? json_object_get(json, figure->group) : json;
	if (group && !json_is_null(group) && !json_is_object(group))
		return xasprintf("\"%s\" in \"core\" must be an object", figure->group);

	const json_t *value = json_object_get(group, figure->name);
	double number = jsonio_number_value(value);
	bool is_absent = !value || json_is_null(value);
	if (is_absent ? figure->required : !(number >= figure->least && number <= figure->most))
		return xasprintf("\"%s%s%s\" in \"core\" must be %sa number from %.10g to %.10g",
				 figure->group ?: "", figure->group ? "." : "", figure->name,
				 figure->required ? "" : "null, or ", figure->least, figure->most);
	core_set(core, figure, number);
	return NULL;
}

char *core_from_json(const json_t *json, struct core *core)
{
	*core = core_unknown();
	if (!json || json_is_null(json))
		return NULL;
	if (!json_is_object(json))
		return xstrdup("\"core\" must be an object");

	struct core_figure figures[MOST_CORE_FIGURES];
	size_t count = core_list_figures(figures);
	char *problem = NULL;
	for (size_t i = 0; i < count && !problem; i++)
		problem = read_figure(json, &figures[i], core);
	if (problem)
		*core = core_unknown();
	return problem;
}
