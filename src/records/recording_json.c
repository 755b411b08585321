#include "records/recording_json.h"

#include "util/util.h"

// A run of doubles within a struct. A list of them ends with a NULL name.
struct figures {
	const char *name;
	size_t offset, count;
};

#define FIGURES(type, member)                                                                      \
	{                                                                                          \
#member, offsetof(type, member), sizeof(((type *)NULL)->member) / (sizeof(double)) \
	}

// NOLINTBEGIN(bugprone-sizeof-expression): the structs hold only doubles
static const struct figures row_figures[] = {FIGURES(struct row, work.flops),
					     FIGURES(struct row, work.int_ops),
					     FIGURES(struct row, work.loaded),
					     FIGURES(struct row, work.stored),
					     FIGURES(struct row, work.nontemporal),
					     FIGURES(struct row, versions),
					     FIGURES(struct row, seldom),
					     FIGURES(struct row, paces),
					     FIGURES(struct row, kernel),
					     FIGURES(struct row, spinning_instructions),
					     FIGURES(struct row, blocks),
					     FIGURES(struct row, exposure),
					     FIGURES(struct row, lines),
					     FIGURES(struct row, unwritten_lines),
					     FIGURES(struct row, marginal_lines),
					     {0}};
static const struct figures context_figures[] = {FIGURES(struct context, cpu_seconds), {0}};
static const struct figures fact_figures[] = {FIGURES(struct run_facts, wall_seconds),
					      FIGURES(struct run_facts, busy_seconds),
					      FIGURES(struct run_facts, issue_slot_seconds),
					      FIGURES(struct run_facts, line_bytes),
					      FIGURES(struct run_facts, last_cache_lines),
					      FIGURES(struct run_facts, last_cache_ways),
					      FIGURES(struct run_facts, trial_misses),
					      FIGURES(struct run_facts, trial_reuses),
					      FIGURES(struct run_facts, untraced_bytes),
					      FIGURES(struct run_facts, sample_seconds),
					      {0}};
// NOLINTEND(bugprone-sizeof-expression)

// Zeros at the end of each run are left out.
static json_t *with_figures(json_t *json, const struct figures *figures, const void *object)
{
	for (; figures->name; figures++) {
		const double *values = (const double *)((const char *)object + figures->offset);
		size_t count = figures->count;
		while (count && values[count - 1] == 0)
			count--;
		if (count)
			json_object_set_new(json, figures->name, json_array());
		for (size_t i = 0; i < count; i++)
			json_array_append_new(json_object_get(json, figures->name), json_real(values[i]));
	}
	return json;
}

static void read_figures(const json_t *json, const struct figures *figures, void *object)
{
	for (; figures->name; figures++) {
		double *values = (double *)((char *)object + figures->offset);
		for (size_t i = 0; i < figures->count; i++)
			values[i] +=
				json_number_value(json_array_get(json_object_get(json, figures->name), i));
	}
}

json_t *recording_to_json(const struct recording *recording)
{
	json_t *rows = json_array(), *contexts = json_array();
	for (size_t i = 0; i < recording->context_count; i++) {
		const struct context *context = &recording->contexts[i];
		json_t *key = json_pack("{s:i,s:i}", "parent", context->parent, "region", context->region);
		json_array_append_new(contexts, with_figures(key, context_figures, context));
	}
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		json_t *key = json_pack("{s:i,s:i,s:I}", "context", row->key.context, "function",
					row->key.function, "loop", (json_int_t)row->key.loop);
		json_array_append_new(rows, with_figures(key, row_figures, row));
	}
	return json_pack("{s:o,s:o,s:o}", "facts",
			 with_figures(json_object(), fact_figures, &recording->facts), "contexts", contexts,
			 "rows", rows);
}

static json_int_t integer_at(const json_t *json, const char *name)
{
	return json_integer_value(json_object_get(json, name));
}

void recording_from_json(struct recording *recording, const json_t *json)
{
	size_t index;
	const json_t *item;
	read_figures(json_object_get(json, "facts"), fact_figures, &recording->facts);
	recording_root_context(recording);
	json_array_foreach(json_object_get(json, "contexts"), index, item)
	{
		uint32_t number = index ? recording_context(recording, integer_at(item, "parent"),
							    integer_at(item, "region"))
					: ROOT_CONTEXT;
		read_figures(item, context_figures, &recording->contexts[number]);
	}
	json_array_foreach(json_object_get(json, "rows"), index, item)
	{
		struct row_key key = {integer_at(item, "context"), integer_at(item, "function"),
				      integer_at(item, "loop"), NO_PATH};
		read_figures(item, row_figures, recording_row(recording, key));
	}
}
