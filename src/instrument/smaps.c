#include "instrument/smaps.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static bool starts_with(const char *line, const char *key)
{
	return strncmp(line, key, strlen(key)) == 0;
}

static uint64_t bytes_under(const char *line, const char *key)
{
	return starts_with(line, key) ? strtoull(line + strlen(key), NULL, 10) << 10 : 0;
}

static void add_detail(struct smaps_entry *entry, const char *line)
{
	static const char *const huge_keys[] = {
		"AnonHugePages:", "ShmemPmdMapped:", "FilePmdMapped:", "Shared_Hugetlb:", "Private_Hugetlb:"};
	entry->resident_bytes += bytes_under(line, "Rss:");
	entry->anonymous_bytes += bytes_under(line, "Anonymous:");
	for (size_t i = 0; i < ARRAY_LENGTH(huge_keys); i++)
		entry->huge_bytes += bytes_under(line, huge_keys[i]);
	if (!starts_with(line, "VmFlags:"))
		return;
	entry->is_executable = strstr(line, " ex");
	entry->is_scratch = strstr(line, " nr") && strstr(line, " dd");
}

// `rest` is a mapping's first line after the dash: END PERMISSIONS OFFSET DEVICE INODE PATH.
static struct smaps_entry entry_from(uint64_t start, const char *rest)
{
	enum { WORDS_BEFORE_INODE = 4 };
	struct smaps_entry entry = {.start = start, .end = strtoull(rest, NULL, 16)};
	for (int word = 0; rest && word < WORDS_BEFORE_INODE; word++)
		rest = strchr(rest + 1, ' ');
	entry.inode = rest ? strtoull(rest, NULL, 10) : 0;
	return entry;
}

struct smaps smaps_parse(FILE *file)
{
	struct smaps smaps = {0};
	char *line = NULL, *rest;
	for (size_t size = 0; getline(&line, &size, file) > 0;) {
		uint64_t start = strtoull(line, &rest, 16);
		if (*rest == '-') {
			smaps.items = xgrow(smaps.items, smaps.count, sizeof(*smaps.items));
			smaps.items[smaps.count++] = entry_from(start, rest + 1);
		} else if (smaps.count) {
			add_detail(&smaps.items[smaps.count - 1], line);
		}
	}
	free(line);
	return smaps;
}

struct smaps smaps_read(int pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/smaps", pid);
	FILE *file = fopen(path, "re");
	if (!file)
		return (struct smaps){0};
	struct smaps smaps = smaps_parse(file);
	fclose(file);
	return smaps;
}
