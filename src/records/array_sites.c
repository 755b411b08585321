#include "records/array_sites.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static int compare_sites(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct site_key));
}

struct array_site *array_sites_add(struct array_sites *sites, struct site_key key)
{
	struct array_site **found = tfind(&key, &sites->index, compare_sites);
	if (found)
		return *found;
	struct array_site *site = xcalloc(1, sizeof(*site));
	*site = (struct array_site){.key = key, .first_serial = UINT32_MAX};
	xtsearch(site, &sites->index, compare_sites);
	sites->items = xgrow(sites->items, sites->count, sizeof(struct array_site *));
	return sites->items[sites->count++] = site;
}

static int compare_traffic(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct site_traffic, lines));
}

struct site_traffic *array_sites_add_traffic(struct array_sites *sites, struct site_traffic key)
{
	struct site_traffic **found = tfind(&key, &sites->traffic_index, compare_traffic);
	if (found)
		return *found;
	struct site_traffic *traffic = xcalloc(1, sizeof(*traffic));
	*traffic = key;
	xtsearch(traffic, &sites->traffic_index, compare_traffic);
	sites->traffic = xgrow(sites->traffic, sites->traffic_count, sizeof(struct site_traffic *));
	return sites->traffic[sites->traffic_count++] = traffic;
}

void array_sites_add_peak(struct array_sites *sites, struct array_site *site, uint32_t serial,
			  struct site_peak peak)
{
	while (sites->serial_count <= serial) {
		sites->by_serial = xgrow(sites->by_serial, sites->serial_count, sizeof(struct array_site *));
		sites->by_serial[sites->serial_count++] = NULL;
	}
	sites->by_serial[serial] = site;
	if (serial < site->first_serial)
		site->first_serial = serial;
	site->largest_peak = fmax(site->largest_peak, peak.bytes);
	site->peaks = xgrow(site->peaks, site->peak_count, sizeof(peak));
	site->peaks[site->peak_count++] = peak;
}

struct array_site *array_sites_with_serial(struct array_sites *sites, uint64_t serial)
{
	struct array_site *site = serial < sites->serial_count ? sites->by_serial[serial] : NULL;
	return site ?: array_sites_add(sites, (struct site_key){.origin = ORIGIN_UNKNOWN});
}

void array_sites_complete(struct array_sites *sites)
{
	array_sites_add(sites, (struct site_key){.origin = ORIGIN_UNKNOWN});
	for (size_t i = 0; i < sites->traffic_count; i++) {
		struct site_traffic *traffic = sites->traffic[i];
		traffic->site = traffic->site ?: array_sites_with_serial(sites, traffic->serial);
		traffic->site->lines += traffic->lines[DIRECTION_READ] + traffic->lines[DIRECTION_WRITTEN];
	}
}

static void free_site(void *item)
{
	struct array_site *site = item;
	free(site->peaks);
	free(site);
}

void array_sites_release(struct array_sites *sites)
{
	tdestroy(sites->index, free_site);
	tdestroy(sites->traffic_index, free);
	free(sites->items);
	free(sites->traffic);
	free(sites->by_serial);
	free(sites->of_loops);
	*sites = (struct array_sites){0};
}
