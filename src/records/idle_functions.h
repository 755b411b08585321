// A large program runs tens of thousands of functions a few times each. Naming those would take most of the
// time of its report, which lists none of them.
#pragma once

#include "records/call_paths.h"
#include "records/code.h"

// Adds their rows to those of NO_FUNCTION, and takes them out of the table's list. No row may be added later.
void idle_functions_fold(struct recording *recording, const struct code *code,
			 const struct call_paths *paths);
