// Divides the DRAM bytes of a recording among arrays. The bytes of each loop are estimated as ever, and its
// arrays share them as they share the sampled lines that missed there.
#pragma once

#include "records/array_sites.h"
#include "records/frames.h"
#include "records/pieces.h"

// Names the sites, lists the arrays, and gives each row its `arrays`. The rows' traffic must be complete.
void arrays_describe(struct array_list *arrays, struct array_sites *sites, struct frames *frames,
		     struct recording *recording);

struct main_arrays main_arrays_of_pieces(const struct piece pieces[], size_t count,
					 const struct run_facts *facts);
