// The named parts of a run: functions, their loops, callers, lines and regions.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/counts.h"
#include "model/point.h"

// Stands for all functions that are too small to list, and for time that no sample placed.
#define OTHER_FUNCTIONS "[other]"

// A function's point is its own work, and a loop's is part of its function's. A region's includes all that it
// calls, and so does a *caller*'s, which is a function too. A *line* of the user's own code has the work of
// the libraries that it calls, and its name is that of its function. A backend fills in `point.counts`, and
// result_place() the rest of the point. Unknown is NULL, -1 or NAN. A part owns all that it points to. Its
// texts are the user's, and may hold any bytes.
struct part {
	char *name;         // a loop has one only if it was inlined: that of the function it came from
	char *module;       // the path of the executable or library
	char **other_names; // of a function whose code several share; NULL, or a list that ends with NULL
	char *file;
	int line;
	double address; // of a loop, as the linker gave it
	double calls;   // of a region
	bool is_python; // of a caller or a line
	char *kernel,
		*kernel_module; // of a line: the busiest function beneath it, unless that is its own code
	char *source_checksum;  // of a line: that of its whole file when the program ran
	struct point point;
	struct parts loops; // of a function
};

// Appends a part of which only the name, which may be NULL, is known. The pointer holds until the next
// addition.
struct part *parts_add(struct parts *parts, const char *name);
struct parts parts_copy(const struct parts *parts);
void parts_release(struct parts *parts);
void part_release(struct part *part);

struct counts parts_sum(const struct parts *parts);
// The part's disassembly, or NULL if it has none or if it really belongs to one of the part's loops.
const struct disassembly *part_own_disassembly(const struct part *part);
// Takes away what was modelled or measured on one machine, to place the parts on another.
void parts_forget_causes(struct parts *parts);

// Puts the longest first, in the lists of loops too.
void parts_sort(struct parts *parts);
void parts_place(struct parts *parts, bool incomplete, const struct roofs *roofs);
// Gives the parts that were saved without their roofs the ones that match them. Their verdicts stay as saved.
void parts_restore_roofs(struct parts *parts, const struct roofs *roofs);

// Every part, in a list that ends with NULL, for the caller to free.
const struct part **parts_list(const struct parts *parts);
// The parts that the user means by a name or a glob; see names.h. Only the closest kind of match counts.
// Returns a list that ends with NULL, for the caller to free.
const struct part **parts_matching(const struct parts *parts, const char *pattern);

enum part_kind { PART_FUNCTION, PART_LOOP, PART_REGION, PART_CALLER, PART_LINE };

json_t *part_to_json(const struct part *part, enum part_kind kind);
json_t *parts_to_json(const struct parts *parts, enum part_kind kind);
// Reads the list that `owner` has under `key`. Returns NULL, or else says which value is wrong, as in
// `"flops" in row 3 of "functions"`, for the caller to free. The caller releases `parts` either way.
char *parts_from_json(const json_t *owner, const char *key, enum part_kind kind, struct parts *parts);
