#include "instrument/huge_pages.h"

// A process that has ended has no mappings, and what was known of it stands.
void huge_pages_find(struct huge_pages *pages, struct smaps smaps)
{
	if (!smaps.count)
		return;
	*pages = (struct huge_pages){.is_known = true};
	for (const struct smaps_entry *entry = smaps.items; entry < smaps.items + smaps.count; entry++) {
		if (2 * entry->huge_bytes <= entry->resident_bytes || pages->count == MOST_HUGE_RANGES)
			continue;
		pages->ranges[pages->count].start = entry->start;
		pages->ranges[pages->count++].end = entry->end;
	}
}

bool huge_pages_hold(const struct huge_pages *pages, uint64_t address)
{
	for (int i = 0; i < pages->count; i++)
		if (address >= pages->ranges[i].start && address < pages->ranges[i].end)
			return true;
	return false;
}
