// A function that ends by jumping to another leaves no frame. It shows as a call that names one function and
// leads to another, and the jumps that ran tell the way between them.
#pragma once

#include "records/code.h"

enum { MOST_TAIL_CALLS = 4 };

// Lists the jumps from `called` on to `reached`, and returns how many there are. Where a function has several
// that may lead there, its address is 0.
int tail_calls_find(const struct code *code, uint32_t called, uint32_t reached,
		    struct code_address jumps[MOST_TAIL_CALLS]);
