// What was recorded of the arrays of all processes. A *site* is the memory of one origin: a call path that
// allocates, a static variable and so on. array_names.h decides which sites are one array.
#pragma once

#include "model/array_list.h"
#include "records/code.h"

// The most that one process held of a site, and when. The clock is the same for all.
struct site_peak {
	double bytes;
	uint64_t from, until;
};

struct site_key {
	uint64_t origin;
	uint64_t which;            // the call path, or the linker's address of a variable
	struct code_module *owner; // of static data
	const char *file;          // that is mapped; see util/permanent.h
};

struct array_site {
	struct site_key key;
	uint32_t first_serial; // orders sites by when they first allocated
	struct site_peak *peaks;
	size_t peak_count;
	double lines; // that missed, in all
	double largest_peak;

	// array_names_find() fills in these.
	struct array_name name;
	const char *function;
	enum array_kind kind;

	size_t array; // the same for all sites of one name, once their traffic has been divided
};

// The sampled lines of one site that missed in one loop, or in a function outside its loops.
struct site_traffic {
	uint64_t function, loop;
	// A fork child knows what it inherited only by its serial, since its parent may be harvested later.
	struct array_site *site;
	uint64_t serial;
	double lines[DIRECTION_COUNT];
};

// Starts as all zeros.
struct array_sites {
	struct array_site **items;
	size_t count;
	struct site_traffic **traffic;
	size_t traffic_count;
	struct array_site **by_serial;
	size_t serial_count;
	struct main_arrays *of_loops; // which rows point into
	void *index, *traffic_index;
};

// These find or add. What they return stays where it is.
struct array_site *array_sites_add(struct array_sites *sites, struct site_key key);
struct site_traffic *array_sites_add_traffic(struct array_sites *sites, struct site_traffic key);

void array_sites_add_peak(struct array_sites *sites, struct array_site *site, uint32_t serial,
			  struct site_peak peak);
// Once all processes have been added: the site that has this serial, or else that of ORIGIN_UNKNOWN.
struct array_site *array_sites_with_serial(struct array_sites *sites, uint64_t serial);
// Likewise: gives all traffic its site, and all sites their lines.
void array_sites_complete(struct array_sites *sites);
void array_sites_release(struct array_sites *sites);
