// Names the sites of arrays. Those of one name and place are one array.
#pragma once

#include "records/array_sites.h"
#include "records/frames.h"

// Reading lines takes time, so only so many sites get names of their own: those with the most traffic, and
// then the largest. The rest are OTHER_ARRAYS. This reorders the sites.
void array_names_find(struct array_sites *sites, struct frames *frames);
