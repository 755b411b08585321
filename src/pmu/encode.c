#include "pmu/encode.h"

#include <stdlib.h>
#include <string.h>

#include "pmu/libpfm.h"
#include "pmu/platform.h"
#include "util/util.h"

bool encode_field(const char *format, uint64_t value, struct encoding *encoding)
{
	static const char *const prefixes[] = {"config:", "config1:", "config2:"};
	size_t word = 0;
	while (strncmp(format, prefixes[word], strlen(prefixes[word])) != 0)
		if (++word == ARRAY_LENGTH(prefixes))
			return false;
	hwloc_bitmap_t bits = hwloc_bitmap_alloc();
	hwloc_bitmap_list_sscanf(bits, format + strlen(prefixes[word]));
	for (int bit = 0; bit < 64; bit++) {
		if (hwloc_bitmap_isset(bits, bit)) {
			encoding->config[word] |= (value & 1) << bit;
			value >>= 1;
		}
	}
	hwloc_bitmap_free(bits);
	return value == 0;
}

// `term` is "name=value", or "name" for a value of 1.
static bool encode_term(char *term, const struct pmu_event *event, const char *pmu, struct encoding *encoding)
{
	const char *name = strsep(&term, "=");
	char *end = NULL;
	uint64_t value = term ? strtoull(term, &end, 0) : 1;
	if (term && (end == term || *end))
		return false;
	if (strcmp(name, "event") == 0)
		value += event->event_offset;
	char *format = platform_text(PMU_DIRECTORY "/%s/format/%s", pmu, name);
	bool fits = format && encode_field(format, value, encoding);
	free(format);
	return fits;
}

static bool encode_terms(const struct pmu_event *event, const char *pmu, struct encoding *encoding)
{
	char *terms = xstrdup(event->terms), *rest;
	char *term = strtok_r(terms, ", ", &rest);
	while (term && encode_term(term, event, pmu, encoding))
		term = strtok_r(NULL, ", ", &rest);
	bool all_fit = !term;
	free(terms);
	return all_fit;
}

int encode_event(const struct pmu_event *event, const char *pmu, bool uncore, struct encoding *encoding,
		 struct failure *failure)
{
	long type = platform_number(-1, PMU_DIRECTORY "/%s/type", pmu);
	if (type < 0)
		return failure_set(failure, FAILURE_NO_PMU, NULL, "the type of the PMU %s cannot be read",
				   pmu);
	*encoding = (struct encoding){.type = type};
	if (event->terms) {
		if (encode_terms(event, pmu, encoding))
			return 0;
		return failure_set(failure, FAILURE_NO_EVENT, "use a newer kernel",
				   "the fields of the PMU %s cannot hold %s", pmu, event->terms);
	}
	const char *problem = strstr(event->name, "::") ? libpfm_encode(event->name, uncore, encoding) : "";
	if (!problem)
		return 0;
	if (!event->has_config)
		return failure_set(failure, FAILURE_NO_EVENT,
				   "install a newer libpfm4, or give the event a config",
				   "libpfm cannot encode %s: %s", event->name, problem);
	*encoding = (struct encoding){.type = type, .config = {event->config, event->config1}};
	return 0;
}
