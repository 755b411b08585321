// Decides whether two functions, loops or regions are the same part.
#pragma once

#include "model/parts.h"

enum part_scope {
	SAME_BUILD, // runs or ranks of one program
	ANY_BUILD,  // versions of a program, whose files often have different names
};

// A key that is equal for the same part, for the caller to free. A function is its name and, within one
// build, its module, or in Python its file. A region is its name, and a line is its file and number. Among
// the loops of one function, a loop is its source line, since the compiler makes several of one; without a
// line it is its address.
char *part_identity(const struct part *part, enum part_kind kind, enum part_scope scope);

// For each of `parts`, the same part in `others`, which are of the same build, or NULL. The caller frees the
// list.
const struct part **parts_counterparts(const struct parts *parts, const struct parts *others,
				       enum part_kind kind);
