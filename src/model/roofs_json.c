// The machine file, format 1. docs/formats.md describes it.
#include "model/roofs.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "util/jsonio.h"
#include "util/util.h"

enum { FORMAT = 1, MOST_ROWS = 50000, MOST_THREADS = 1 << 20 };

static json_t *positive_or_null(double number)
{
	return jsonio_number(number > 0 ? number : NAN);
}

static json_t *compute_to_json(const struct compute_roof *roof)
{
	return json_pack("{si ss si ss so so}", "threads", roof->threads, "precision",
			 roof_precision_names[roof->precision], "width", roof_width_bits[roof->width], "mix",
			 roof_mix_names[roof->mix], "gflops", jsonio_number(roof->gflops), "spread",
			 jsonio_number(roof->spread));
}

static json_t *integer_to_json(const struct integer_roof *roof)
{
	return json_pack("{si ss si so so}", "threads", roof->threads, "element",
			 roof_element_names[roof->element], "width", roof_width_bits[roof->width], "gops",
			 jsonio_number(roof->gops), "spread", jsonio_number(roof->spread));
}

static json_t *memory_to_json(const struct memory_roof *roof)
{
	return json_pack("{si ss ss so so so}", "threads", roof->threads, "level",
			 roof_level_names[roof->level], "access", roof_access_names[roof->access], "gb_per_s",
			 jsonio_number(roof->gb_per_s), "spread", jsonio_number(roof->spread), "working_set",
			 positive_or_null(roof->working_set));
}

static json_t *conditions_to_json(const struct roof_conditions *conditions)
{
	json_t *json = json_pack("{si so}", "threads", conditions->threads, "cores",
				 positive_or_null(conditions->cores));
	json_object_set_new(json, "ghz", jsonio_number(conditions->ghz));
	json_object_set_new(json, "flops_per_cycle", jsonio_number(conditions->flops_per_cycle));
	json_object_set_new(json, "theoretical_gflops",
			    positive_or_null(roofs_theoretical_gflops(conditions)));
	json_object_set_new(json, "measured_at", positive_or_null(conditions->measured_at));
	json_object_set_new(json, "measurements", json_integer(conditions->measurements));
	json_object_set_new(json, "busy", json_boolean(conditions->busy));
	json_object_set_new(json, "cramped", json_boolean(conditions->cramped));
	return json;
}

json_t *roofs_to_json(const struct roofs *roofs)
{
	json_t *compute = json_array(), *integer = json_array(), *memory = json_array(),
	       *conditions = json_array();
	for (size_t i = 0; i < roofs->compute_count; i++)
		json_array_append_new(compute, compute_to_json(&roofs->compute[i]));
	for (size_t i = 0; i < roofs->integer_count; i++)
		json_array_append_new(integer, integer_to_json(&roofs->integer[i]));
	for (size_t i = 0; i < roofs->memory_count; i++)
		json_array_append_new(memory, memory_to_json(&roofs->memory[i]));
	for (size_t i = 0; i < roofs->conditions_count; i++)
		json_array_append_new(conditions, conditions_to_json(&roofs->conditions[i]));
	json_t *caches =
		json_pack("{so so so so}", "l1", positive_or_null(roofs->caches.l1), "l2",
			  positive_or_null(roofs->caches.l2), "l3", positive_or_null(roofs->caches.l3),
			  "l3_usable", positive_or_null(roofs->usable_last_cache));
	return json_pack("{si so sb so so so so so so*}", "format", FORMAT, "cpu", jsonio_string(roofs->cpu),
			 "on_paper", roofs->on_paper, "caches", caches, "conditions", conditions, "compute",
			 compute, "integer", integer, "memory", memory, "core", core_to_json(&roofs->core));
}

// Reads the keys of one object after another, and keeps the first problem.
struct roofs_reader {
	const json_t *object;
	const char *table; // NULL outside of one
	size_t row;
	char *problem;
};

static void complain(struct roofs_reader *reader, const char *key, const char *expected)
{
	if (reader->problem)
		return;
	reader->problem = reader->table ? xasprintf("\"%s\" in row %zu of \"%s\" must be %s", key,
						    reader->row + 1, reader->table, expected)
					: xasprintf("\"%s\" must be %s", key, expected);
}

// The bounds keep every product and quotient of roofs finite.
static double read_positive(struct roofs_reader *reader, const char *key)
{
	double number = jsonio_number_value(json_object_get(reader->object, key));
	if (!(number >= 1e-15 && number <= 1e15))
		complain(reader, key, "a positive number, at most 1e15");
	return number;
}

// NAN if it is absent or null.
static double read_optional(struct roofs_reader *reader, const char *key)
{
	const json_t *value = json_object_get(reader->object, key);
	double number = jsonio_number_value(value);
	if (number >= 0 && number <= 1e15)
		return number;
	if (value && !json_is_null(value))
		complain(reader, key, "null, or a number from 0 to 1e15");
	return NAN;
}

static int read_threads(struct roofs_reader *reader)
{
	double threads = jsonio_number_value(json_object_get(reader->object, "threads"));
	if (threads >= 1 && threads <= MOST_THREADS && threads == floor(threads))
		return (int)threads;
	complain(reader, "threads", "a whole number from 1 to 1048576");
	return 1;
}

static int read_optional_count(struct roofs_reader *reader, const char *key)
{
	return (int)fmin(MOST_THREADS, fmax(0, read_optional(reader, key)));
}

static bool read_flag(struct roofs_reader *reader, const char *key)
{
	const json_t *value = json_object_get(reader->object, key);
	if (value && !json_is_boolean(value) && !json_is_null(value))
		complain(reader, key, "true or false");
	return json_is_true(value);
}

static int read_name(struct roofs_reader *reader, const char *key, const char *const *names, int count)
{
	const char *name = json_string_value(json_object_get(reader->object, key));
	for (int i = 0; name && i < count; i++)
		if (strcasecmp(name, names[i]) == 0)
			return i;

	char *choices;
	size_t size;
	FILE *text = xopen_memstream(&choices, &size);
	for (int i = 0; i < count; i++)
		fprintf(text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
	fclose(text);
	complain(reader, key, choices);
	free(choices);
	return 0;
}

static enum width read_width(struct roofs_reader *reader)
{
	double bits = jsonio_number_value(json_object_get(reader->object, "width"));
	for (int width = 0; width < WIDTH_COUNT; width++)
		if (bits == roof_width_bits[width])
			return width;
	complain(reader, "width", "0, 128, 256, 512 or 8192");
	return WIDTH_SCALAR;
}

static void read_compute(struct roofs_reader *reader, void *entry)
{
	struct compute_roof *roof = entry;
	roof->threads = read_threads(reader);
	roof->precision = read_name(reader, "precision", roof_precision_names, PRECISION_COUNT);
	roof->width = read_width(reader);
	roof->mix = read_name(reader, "mix", roof_mix_names, MIX_COUNT);
	roof->gflops = read_positive(reader, "gflops");
	roof->spread = read_optional(reader, "spread");
}

static void read_integer(struct roofs_reader *reader, void *entry)
{
	struct integer_roof *roof = entry;
	roof->threads = read_threads(reader);
	roof->element = read_name(reader, "element", roof_element_names, ELEMENT_COUNT);
	roof->width = read_width(reader);
	if (roof->width == WIDTH_SCALAR)
		complain(reader, "width", "128, 256, 512 or 8192");
	roof->gops = read_positive(reader, "gops");
	roof->spread = read_optional(reader, "spread");
}

static void read_memory(struct roofs_reader *reader, void *entry)
{
	struct memory_roof *roof = entry;
	roof->threads = read_threads(reader);
	roof->level = read_name(reader, "level", roof_level_names, LEVEL_COUNT);
	roof->access = read_name(reader, "access", roof_access_names, ACCESS_COUNT);
	roof->gb_per_s = read_positive(reader, "gb_per_s");
	roof->spread = read_optional(reader, "spread");
	roof->working_set = read_optional(reader, "working_set");
}

static void read_conditions(struct roofs_reader *reader, void *entry)
{
	struct roof_conditions *conditions = entry;
	conditions->threads = read_threads(reader);
	conditions->cores = read_optional_count(reader, "cores");
	conditions->ghz = read_optional(reader, "ghz");
	conditions->flops_per_cycle = read_optional(reader, "flops_per_cycle");
	conditions->measured_at = fmax(0, read_optional(reader, "measured_at"));
	conditions->measurements = read_optional_count(reader, "measurements");
	conditions->busy = read_flag(reader, "busy");
	conditions->cramped = read_flag(reader, "cramped");
}

static void *read_table(struct roofs_reader *reader, const char *name,
			void (*read_row)(struct roofs_reader *, void *), size_t entry_size, size_t *count)
{
	const json_t *rows = json_object_get(reader->object, name);
	if (!json_is_array(rows) || json_array_size(rows) > MOST_ROWS) {
		complain(reader, name, "a list of at most 50000 rows");
		return NULL;
	}
	*count = json_array_size(rows);
	char *entries = xcalloc(*count, entry_size);
	struct roofs_reader row = {.table = name, .problem = reader->problem};
	for (; row.row < *count && !row.problem; row.row++) {
		row.object = json_array_get(rows, row.row);
		read_row(&row, entries + row.row * entry_size);
	}
	reader->problem = row.problem;
	return entries;
}

static void read_caches(struct roofs_reader *reader, struct roofs *roofs)
{
	struct roofs_reader caches = {json_object_get(reader->object, "caches"), .problem = reader->problem};
	roofs->caches.l1 = (size_t)fmax(0, read_optional(&caches, "l1"));
	roofs->caches.l2 = (size_t)fmax(0, read_optional(&caches, "l2"));
	roofs->caches.l3 = (size_t)fmax(0, read_optional(&caches, "l3"));
	roofs->usable_last_cache = fmax(0, read_optional(&caches, "l3_usable"));
	reader->problem = caches.problem;
}

char *roofs_from_json(const json_t *json, struct roofs *roofs)
{
	*roofs = (struct roofs){0};
	double format = jsonio_number_value(json_object_get(json, "format"));
	if (format > FORMAT)
		return xasprintf("it has format %g, which needs a newer rlprof", format);

	struct roofs_reader reader = {.object = json};
	if (format != FORMAT)
		complain(&reader, "format", "1");
	const char *cpu = json_string_value(json_object_get(json, "cpu"));
	roofs->cpu = cpu && *cpu ? xstrdup(cpu) : NULL;
	roofs->on_paper = read_flag(&reader, "on_paper");
	read_caches(&reader, roofs);
	roofs->compute =
		read_table(&reader, "compute", read_compute, sizeof(*roofs->compute), &roofs->compute_count);
	roofs->memory =
		read_table(&reader, "memory", read_memory, sizeof(*roofs->memory), &roofs->memory_count);
	if (json_object_get(json, "integer"))
		roofs->integer = read_table(&reader, "integer", read_integer, sizeof(*roofs->integer),
					    &roofs->integer_count);
	if (json_object_get(json, "conditions"))
		roofs->conditions = read_table(&reader, "conditions", read_conditions,
					       sizeof(*roofs->conditions), &roofs->conditions_count);
	if (!reader.problem)
		reader.problem = core_from_json(json_object_get(json, "core"), &roofs->core);
	if (reader.problem)
		roofs_release(roofs);
	return reader.problem;
}
