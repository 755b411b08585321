#include "records/array_names.h"

#include <stdlib.h>
#include <string.h>

#include "records/allocation_lines.h"
#include "util/permanent.h"
#include "util/util.h"

enum { MOST_NAMED_SITES = 1000 };

// Takes over `name`.
static void give_name(struct array_site *site, enum array_kind kind, char *name)
{
	site->kind = kind;
	site->name = (struct array_name){intern_text(name), NULL, -1};
	free(name);
}

static void name_static_data(struct array_site *site, struct frames *frames)
{
	struct module *module = &site->key.owner->module;
	char *name =
		site->key.origin == ORIGIN_VARIABLE ? module_variable_name(module, site->key.which) : NULL;
	if (!name) {
		give_name(site, ARRAY_STATIC, xasprintf("[data of %s]", basename(module->path)));
		return;
	}
	give_name(site, ARRAY_STATIC, name);
	struct source *source = site->lines > 0 && own_code_may_be_in(&frames->own, module->path)
					? module_source(module, true)
					: NULL;
	if (!source)
		return;
	struct source_place place = source_of_variable(source, site->key.which);
	site->name.file = intern_text(place.file);
	site->name.line = place.line;
	free(place.file);
}

static void name_by_origin(struct array_site *site, struct frames *frames)
{
	switch (site->key.origin) {
	case ORIGIN_VARIABLE:
	case ORIGIN_IMAGE:
		name_static_data(site, frames);
		break;
	case ORIGIN_FILE:
		give_name(site, ARRAY_FILE,
			  xstrdup(site->key.file[0] ? basename(site->key.file) : "[mapped files]"));
		site->name.file = site->key.file[0] ? site->key.file : NULL;
		break;
	case ORIGIN_HEAP:
		give_name(site, ARRAY_HEAP, xstrdup("[heap]"));
		break;
	case ORIGIN_STACK:
		give_name(site, ARRAY_STACK, xstrdup("[stack]"));
		break;
	default:
		give_name(site, ARRAY_UNKNOWN, xstrdup("[unknown]"));
		break;
	}
}

static int weightiest_first(const void *left, const void *right)
{
	const struct array_site *a = *(struct array_site *const *)left,
				*b = *(struct array_site *const *)right;
	if (a->lines != b->lines)
		return a->lines < b->lines ? 1 : -1;
	return (a->largest_peak < b->largest_peak) - (a->largest_peak > b->largest_peak);
}

void array_names_find(struct array_sites *sites, struct frames *frames)
{
	qsort(sites->items, sites->count, sizeof(struct array_site *), weightiest_first);
	struct array_site *calls[MOST_NAMED_SITES];
	size_t call_count = 0;
	for (size_t i = 0; i < sites->count; i++) {
		struct array_site *site = sites->items[i];
		enum origin origin = site->key.origin;
		if (i >= MOST_NAMED_SITES && (origin == ORIGIN_CALL || origin == ORIGIN_VARIABLE)) {
			give_name(site, ARRAY_UNKNOWN, xstrdup(OTHER_ARRAYS));
			continue;
		}
		name_by_origin(site, frames);
		if (origin == ORIGIN_CALL)
			calls[call_count++] = site;
	}
	allocation_lines_find(calls, call_count, frames);
}
