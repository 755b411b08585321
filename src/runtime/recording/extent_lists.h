// Changes the lists of extents (runtime/shared/extents.h). Hold the lock.
#pragma once

#include "runtime/shared/extents.h"

// The first extent that has any of the addresses, or NULL.
struct extent *extents_first_in(struct extents *extents, enum extent_list list, uint64_t start, uint64_t end);
// It must overlap none of the list. Returns false if there is no room.
bool extents_insert(struct extents *extents, enum extent_list list, struct extent extent);
void extents_remove(struct extents *extents, enum extent_list list, struct extent *extent);
