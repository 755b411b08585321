#include "cli/cache_option.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static const double smallest_cache = 0x1p12, largest_cache = 0x1p32;

// Reads a size such as 48K, 1.25M or 32MiB, and moves *text past it.
static double parse_size(const char **text)
{
	static const char suffixes[] = "KMG";
	char *end;
	double size = strtod(*text, &end);
	if (end == *text)
		return NAN;
	end += strspn(end, " ");
	const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
	if (suffix) {
		size *= pow(1024, (double)(suffix - suffixes + 1));
		end += end[1] == 'i' || end[1] == 'I' ? 2 : 1;
	}
	if (*end == 'B' || *end == 'b')
		end++;
	*text = end + strspn(end, " ");
	return size;
}

static bool are_in_range(const double sizes[3])
{
	double last = sizes[2] == 0 ? sizes[1] : sizes[2];
	return sizes[0] >= smallest_cache && sizes[1] >= sizes[0] && last >= sizes[1] &&
	       last <= largest_cache;
}

bool cache_sizes_valid(struct cache_sizes caches)
{
	return are_in_range((double[]){(double)caches.l1, (double)caches.l2, (double)caches.l3});
}

int parse_cache_sizes(const char *text, struct cache_sizes *caches)
{
	double sizes[3];
	const char *rest = text;
	for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
		sizes[i] = parse_size(&rest);
		if (isnan(sizes[i]) || *rest++ != (i + 1 < ARRAY_LENGTH(sizes) ? ',' : '\0')) {
			print_error("--cache '%s' is not three sizes; write L1,L2,L3, such as 32K,1M,32M",
				    text);
			return -1;
		}
	}
	if (!are_in_range(sizes)) {
		print_error(
			"--cache '%s' is out of range; give sizes that rise from at least 4K to at most 4G, "
			"with 0 for no L3",
			text);
		return -1;
	}
	*caches = (struct cache_sizes){(size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]};
	return 0;
}
