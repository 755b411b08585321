#include "instrument/huge_pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

struct huge_page_mapping {
	uint64_t start, end, resident_kb, huge_kb;
};

static void add_mapping(struct huge_pages *pages, const struct huge_page_mapping *mapping)
{
	if (2 * mapping->huge_kb <= mapping->resident_kb || pages->count == MOST_HUGE_RANGES)
		return;
	pages->ranges[pages->count].start = mapping->start;
	pages->ranges[pages->count++].end = mapping->end;
}

static uint64_t amount_under(const char *line, const char *key)
{
	return strncmp(line, key, strlen(key)) == 0 ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static void add_amounts(struct huge_page_mapping *mapping, const char *line)
{
	static const char *const huge_keys[] = {
		"AnonHugePages:", "ShmemPmdMapped:", "FilePmdMapped:", "Shared_Hugetlb:", "Private_Hugetlb:"};
	mapping->resident_kb += amount_under(line, "Rss:");
	for (size_t i = 0; i < ARRAY_LENGTH(huge_keys); i++)
		mapping->huge_kb += amount_under(line, huge_keys[i]);
}

// A process that has ended has no mappings, and what was known of it stands.
void huge_pages_read(struct huge_pages *pages, FILE *smaps)
{
	struct huge_pages found = {0};
	struct huge_page_mapping mapping = {0};
	char *line = NULL, *rest;
	for (size_t size = 0; getline(&line, &size, smaps) > 0;) {
		uint64_t start = strtoull(line, &rest, 16);
		if (*rest != '-') {
			add_amounts(&mapping, line);
			continue;
		}
		add_mapping(&found, &mapping);
		mapping = (struct huge_page_mapping){.start = start, .end = strtoull(rest + 1, NULL, 16)};
		found.is_known = true;
	}
	add_mapping(&found, &mapping);
	free(line);
	if (found.is_known)
		*pages = found;
}

bool huge_pages_hold(const struct huge_pages *pages, uint64_t address)
{
	for (int i = 0; i < pages->count; i++)
		if (address >= pages->ranges[i].start && address < pages->ranges[i].end)
			return true;
	return false;
}
