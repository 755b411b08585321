#include "pmu/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/roofs.h"
#include "pmu/platform.h"
#include "pmu/table_files.h"
#include "util/util.h"

const char *const quantity_names[QUANTITY_COUNT] = {"flops",   "fp32_instructions", "dram_read", "dram_write",
						    "dram",    "l2_read",           "l2_write",  "l3_read",
						    "l3_write"};
const char *const role_names[ROLE_COUNT] = {
	"flops", "flops_by_precision", "fp32_instructions", "uncore", "dram", "caches"};

enum { MOST_NESTING = 8, MOST_EVENTS = 256, MOST_COUNTERS = 64 };

struct table_reader {
	json_t *catalogue;
	struct event_table *table;
	char *error;
};

// The entry that is being read, for messages.
struct place {
	const json_t *entry;
	const char *name;
};

static __attribute__((format(printf, 3, 4))) int reject(struct table_reader *reader, struct place place,
							const char *format, ...)
{
	const char *file = json_string_value(json_object_get(place.entry, "file"));
	va_list arguments;
	va_start(arguments, format);
	char *problem = xvasprintf(format, arguments);
	va_end(arguments);
	reader->error = xasprintf("%s, in \"%s\": %s", file ? file : "built-in events", place.name, problem);
	free(problem);
	return -1;
}

static int look_up(struct table_reader *reader, struct place from, const char *section, const json_t *name,
		   struct place *found)
{
	if (!json_is_string(name))
		return reject(reader, from, "one of \"%s\" must be named by a string", section);
	found->name = json_string_value(name);
	found->entry = json_object_get(json_object_get(reader->catalogue, section), found->name);
	return found->entry ? 0 : reject(reader, from, "no file has \"%s\" in \"%s\"", found->name, section);
}

static int index_of(const char *name, const char *const names[], int count)
{
	int index = 0;
	while (index < count && !(name && strcasecmp(name, names[index]) == 0))
		index++;
	return index;
}

static enum width width_of(int bits)
{
	for (enum width width = WIDTH_SCALAR; width <= WIDTH_512; width++)
		if (roof_width_bits[width] == bits)
			return width;
	return WIDTH_COUNT;
}

static bool parse_code(const char *text, uint64_t *code)
{
	if (!text)
		return true;
	char *end;
	errno = 0;
	*code = strtoull(text, &end, 16);
	return strncasecmp(text, "0x", 2) == 0 && !*end && !errno;
}

static bool role_takes(enum role role, enum quantity quantity)
{
	if (role == ROLE_FLOPS || role == ROLE_FLOPS_BY_PRECISION)
		return quantity == QUANTITY_FLOPS;
	if (role == ROLE_FP32_INSTRUCTIONS)
		return quantity == QUANTITY_FP32_INSTRUCTIONS;
	if (role == ROLE_CACHE)
		return quantity >= QUANTITY_L2_READ;
	return quantity >= QUANTITY_DRAM_READ && quantity <= QUANTITY_DRAM;
}

static const char *event_fault(const struct pmu_event *event, const struct event_set *set)
{
	if (event->quantity == QUANTITY_COUNT)
		return "\"counts\" must be flops, fp32_instructions, dram, or dram, l2 or l3 with _read or "
		       "_write";
	if (!role_takes(set->role, event->quantity))
		return "what it counts does not suit the place where its set is used";
	if (set->role == ROLE_CACHE && set->event_count && set->events[0].quantity != event->quantity)
		return "all events of a cache set must count the same thing";
	if (set->role == ROLE_FP32_INSTRUCTIONS && (set->event_count || event->weight != 1))
		return "fp32 instructions must be one event of weight 1";
	if (set->role == ROLE_FLOPS_BY_PRECISION && event->precision == PRECISION_COUNT)
		return "it needs a \"precision\"";
	if (event->width != WIDTH_COUNT && event->precision == PRECISION_COUNT)
		return "a \"width\" needs a \"precision\"";
	if (event->terms ? event->has_config : !event->has_config && !strstr(event->name, "::"))
		return "it needs either \"config\" or \"terms\", or a libpfm name such as skx::EVENT:UMASK";
	if (event->weight == 0 || event->counters < 1 || event->counters > 2)
		return "\"weight\" must not be 0, and \"counters\" must be 1 or 2";
	return NULL;
}

static int read_event(struct table_reader *reader, struct place place, json_t *json, struct event_set *set)
{
	struct pmu_event event = {.counters = 1};
	const char *config = NULL, *config1 = NULL, *counts, *precision = NULL;
	int bits = -1, per_128_bits = false, channels = 1, step = 0;
	json_error_t problem;
	if (json_unpack_ex(json, &problem, JSON_STRICT, "{s:s s?s s?s s?s s?i s?i s:s s:F s?b s?i s?s s?i}",
			   "name", &event.name, "config", &config, "config1", &config1, "terms", &event.terms,
			   "channels", &channels, "event_step", &step, "counts", &counts, "weight",
			   &event.weight, "per_128_bits", &per_128_bits, "counters", &event.counters,
			   "precision", &precision, "width", &bits) < 0)
		return reject(reader, place, "event %s: %s", event.name ? event.name : "without a name",
			      problem.text);
	event.has_config = config;
	event.per_128_bits = per_128_bits;
	event.quantity = index_of(counts, quantity_names, QUANTITY_COUNT);
	event.precision = index_of(precision, roof_precision_names, PRECISION_COUNT);
	event.width = width_of(bits);

	const char *fault = event_fault(&event, set);
	if (!parse_code(config, &event.config) || !parse_code(config1, &event.config1))
		fault = "a config must be hexadecimal text, such as \"0x01c7\"";
	if ((precision && event.precision == PRECISION_COUNT) || (bits != -1 && event.width == WIDTH_COUNT))
		fault = "\"precision\" must be fp64, fp32, fp16 or bf16, and \"width\" 0, 128, 256 or 512";
	if (channels < 1 || (channels > 1 && (!event.terms || step < 1)))
		fault = "\"channels\" must be positive, and needs \"terms\" and \"event_step\"";
	if (fault)
		return reject(reader, place, "event %s: %s", event.name, fault);
	if (set->event_count + channels > MOST_EVENTS)
		return reject(reader, place, "a set can hold at most %d events", MOST_EVENTS);

	set->events = xreallocarray(set->events, set->event_count + channels, sizeof(event));
	for (int channel = 0; channel < channels; channel++, event.event_offset += step)
		set->events[set->event_count++] = event;
	return 0;
}

static bool is_list(const json_t *json)
{
	return !json || json_is_array(json);
}

static int read_set(struct table_reader *reader, struct place place, struct event_set *set, int depth)
{
	json_t *included = NULL, *events = NULL;
	const char *source, *file, *pmu = NULL, *fix = NULL;
	int upper_bound = false, system_cache = false;
	json_error_t problem;
	if (json_unpack_ex((json_t *)place.entry, &problem, JSON_STRICT, "{s:s s?s s?s s?s s?b s?b s?o s?o}",
			   "source", &source, "file", &file, "pmu", &pmu, "fix", &fix, "upper_bound",
			   &upper_bound, "system_cache", &system_cache, "include", &included, "events",
			   &events) < 0)
		return reject(reader, place, "%s", problem.text);
	if (!is_list(included) || !is_list(events) || !(json_array_size(included) + json_array_size(events)))
		return reject(reader, place, "it needs a list of \"events\", or of sets to \"include\"");
	if (depth > MOST_NESTING)
		return reject(reader, place, "\"include\" goes in a circle");
	struct place inner = {0};
	for (size_t i = 0; i < json_array_size(included); i++)
		if (look_up(reader, place, "sets", json_array_get(included, i), &inner) < 0 ||
		    read_set(reader, inner, set, depth + 1) < 0)
			return -1;
	for (size_t i = 0; i < json_array_size(events); i++)
		if (read_event(reader, place, json_array_get(events, i), set) < 0)
			return -1;
	set->pmu = pmu ? pmu : set->pmu;
	set->fix = fix ? fix : set->fix;
	set->upper_bound |= upper_bound;
	set->system_cache |= system_cache;
	return 0;
}

static int add_set(struct table_reader *reader, struct place from, const json_t *name, enum role role,
		   int core)
{
	struct place place = {0};
	if (look_up(reader, from, "sets", name, &place) < 0)
		return -1;
	struct event_table *table = reader->table;
	table->sets = xreallocarray(table->sets, table->set_count + 1, sizeof(*table->sets));
	struct event_set *set = &table->sets[table->set_count++];
	*set = (struct event_set){.name = place.name, .role = role, .core = core};
	if (read_set(reader, place, set, 0) < 0)
		return -1;
	if (role == ROLE_UNCORE && (!set->pmu || pattern_matches(set->pmu, "") < 0))
		return reject(reader, place, "an uncore set needs a regular expression as its \"pmu\"");
	bool is_dram = role == ROLE_UNCORE || role == ROLE_CORE_DRAM;
	if (is_dram && !event_set_counts(set, QUANTITY_DRAM_READ) && !event_set_counts(set, QUANTITY_DRAM))
		return reject(reader, place, "it must count dram_read or dram");
	return 0;
}

// `names` is one name, a list of them, null or NULL.
static int add_sets(struct table_reader *reader, struct place from, const json_t *names, enum role role,
		    int core)
{
	if (!names || json_is_null(names))
		return 0;
	if (!json_is_array(names))
		return add_set(reader, from, names, role, core);
	for (size_t i = 0; i < json_array_size(names); i++)
		if (add_set(reader, from, json_array_get(names, i), role, core) < 0)
			return -1;
	return 0;
}

// Gives a core's entry the keys that it lacks from the core that it is "like".
static int inherit(struct table_reader *reader, struct place place, int depth)
{
	const json_t *like = json_object_get(place.entry, "like");
	struct place parent = {0};
	if (!like)
		return 0;
	if (depth > MOST_NESTING)
		return reject(reader, place, "\"like\" goes in a circle");
	if (look_up(reader, place, "cores", like, &parent) < 0 || inherit(reader, parent, depth + 1) < 0)
		return -1;
	return json_object_update_missing((json_t *)place.entry, (json_t *)parent.entry);
}

static int add_core(struct table_reader *reader, struct place place)
{
	if (inherit(reader, place, 0) < 0)
		return -1;
	int index = reader->table->core_count++, dead = false;
	struct core_type *core = &reader->table->cores[index];
	json_t *sets[ROLE_COUNT] = {0}, *ignored;
	json_error_t problem;
	if (json_unpack_ex((json_t *)place.entry, &problem, JSON_STRICT,
			   "{s?o s?o s:s s?s s:i s?i s?i s?b s?o s?o s?o s?o s?o}", "file", &ignored, "like",
			   &ignored, "pmu", &core->pmu, "note", &core->note, "counters", &core->counters,
			   "counters_without_smt", &core->counters_without_smt, "watchdog_counters",
			   &core->watchdog_counters, "dead_counters_without_smt", &dead, "flops",
			   &sets[ROLE_FLOPS], "flops_by_precision", &sets[ROLE_FLOPS_BY_PRECISION],
			   "fp32_instructions", &sets[ROLE_FP32_INSTRUCTIONS], "dram", &sets[ROLE_CORE_DRAM],
			   "caches", &sets[ROLE_CACHE]) < 0)
		return reject(reader, place, "%s", problem.text);
	core->name = place.name;
	core->dead_counters_without_smt = dead;
	if (core->counters_without_smt < core->counters)
		core->counters_without_smt = core->counters;
	if (core->watchdog_counters < 0 || core->counters <= core->watchdog_counters ||
	    core->counters_without_smt > MOST_COUNTERS)
		return reject(reader, place, "it must have from 1 to %d counters besides the watchdog's",
			      MOST_COUNTERS);
	if (pattern_matches(core->pmu, "") < 0)
		return reject(reader, place, "\"pmu\" is not a regular expression");
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (add_sets(reader, place, sets[role], role, index) < 0)
			return -1;
	return 0;
}

static int read_cpu(struct table_reader *reader, json_t *json)
{
	struct place place = {json, "cpus"}, core = {0};
	json_t *cores, *uncore = NULL;
	const char *id, *file;
	json_error_t problem;
	if (json_unpack_ex(json, &problem, JSON_STRICT, "{s:s s:s s?s s:o s?o}", "name", &place.name, "id",
			   &id, "file", &file, "cores", &cores, "uncore", &uncore) < 0)
		return reject(reader, place, "%s", problem.text);
	if (pattern_matches(id, "") < 0 || strchr(id, ' '))
		return reject(reader, place, "\"id\" must be a regular expression without spaces");
	if (json_array_size(cores) < 1 || json_array_size(cores) > MOST_CORE_TYPES)
		return reject(reader, place, "\"cores\" must list from 1 to %d names", MOST_CORE_TYPES);
	reader->table->name = place.name;
	for (size_t i = 0; i < json_array_size(cores); i++)
		if (look_up(reader, place, "cores", json_array_get(cores, i), &core) < 0 ||
		    add_core(reader, core) < 0)
			return -1;
	return add_sets(reader, place, uncore, ROLE_UNCORE, -1);
}

// A mistake in a user's file is reported on any machine, not only on the CPU that it describes.
static char *check_user_cpus(json_t *catalogue)
{
	const json_t *cpus = json_object_get(catalogue, "cpus");
	for (size_t i = 0; i < json_array_size(cpus); i++) {
		json_t *cpu = json_array_get(cpus, i);
		struct table_reader reader = {catalogue, &(struct event_table){0}, NULL};
		if (json_object_get(cpu, "file"))
			read_cpu(&reader, cpu);
		table_release(reader.table);
		if (reader.error)
			return reader.error;
	}
	return NULL;
}

char *table_load(struct event_table *table, const char *directory, const char *cpu_id)
{
	*table = (struct event_table){.strings = json_object()};
	struct table_reader reader = {table->strings, table, table_files_read(table->strings, directory)};
	if (!reader.error)
		reader.error = check_user_cpus(reader.catalogue);
	const json_t *cpus = json_object_get(reader.catalogue, "cpus");
	for (size_t i = 0; !reader.error && !table->name && i < json_array_size(cpus); i++) {
		const char *id = json_string_value(json_object_get(json_array_get(cpus, i), "id"));
		if (!id || pattern_matches(id, cpu_id))
			read_cpu(&reader, json_array_get(cpus, i));
	}
	return reader.error;
}

void table_release(struct event_table *table)
{
	for (size_t i = 0; i < table->set_count; i++)
		free(table->sets[i].events);
	free(table->sets);
	json_decref(table->strings);
	*table = (struct event_table){0};
}

bool event_set_counts(const struct event_set *set, enum quantity quantity)
{
	for (size_t i = 0; i < set->event_count; i++)
		if (set->events[i].quantity == quantity)
			return true;
	return false;
}
