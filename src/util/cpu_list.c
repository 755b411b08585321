#include "util/cpu_list.h"

#include <stdbool.h>
#include <string.h>

// A list may come from a user's file, and hwloc would spend gigabytes on a huge or negative number.
static bool has_small_numbers(const char *list)
{
	enum { MOST_DIGITS = 5 };
	for (const char *at = list; *at; at++)
		if (strspn(at, "0123456789") > MOST_DIGITS || !strchr("0123456789,-", *at) ||
		    (*at == '-' && (at == list || strchr(",-", at[-1]))))
			return false;
	return true;
}

hwloc_bitmap_t cpu_list_parse(const char *list)
{
	if (!list || !*list || !has_small_numbers(list))
		return NULL;
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	if (hwloc_bitmap_list_sscanf(cpus, list) == 0)
		return cpus;
	hwloc_bitmap_free(cpus);
	return NULL;
}

int cpu_list_count(const char *list)
{
	hwloc_bitmap_t cpus = cpu_list_parse(list);
	int count = cpus ? hwloc_bitmap_weight(cpus) : -1;
	hwloc_bitmap_free(cpus);
	return count;
}
