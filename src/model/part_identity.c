#include "model/part_identity.h"

#include <stdlib.h>

#include "util/key_index.h"
#include "util/util.h"

char *part_identity(const struct part *part, enum part_kind kind, enum part_scope scope)
{
	if (kind == PART_LINE || (kind == PART_LOOP && part->line > 0))
		return xasprintf("line %d of %s", part->line, part->file ?: "");
	if (kind == PART_LOOP)
		return xasprintf("address %.0f", part->address);
	if (kind == PART_REGION)
		return xasprintf("region %s", part->name);
	const char *home = part->is_python ? part->file : part->module;
	return xasprintf("function %s\n%s", part->name, scope == SAME_BUILD && home ? home : "");
}

const struct part **parts_counterparts(const struct parts *parts, const struct parts *others,
				       enum part_kind kind)
{
	json_t *indices = NULL;
	for (size_t i = 0; i < others->count; i++) {
		char *identity = part_identity(&others->items[i], kind, SAME_BUILD);
		key_index(&indices, identity, i);
		free(identity);
	}
	const struct part **counterparts = xcalloc(parts->count, sizeof(struct part *));
	for (size_t i = 0; i < parts->count; i++) {
		char *identity = part_identity(&parts->items[i], kind, SAME_BUILD);
		size_t index = key_index(&indices, identity, others->count);
		counterparts[i] = index < others->count ? &others->items[index] : NULL;
		free(identity);
	}
	json_decref(indices);
	return counterparts;
}
