// Who wrote a piece of code, which decides what the user can change.
#pragma once

#include "model/result.h"

// A Python line that imports modules has this as its `kernel`.
#define IMPORT_KERNEL "[import]"

enum authorship {
	CODE_OF_USER,
	CODE_OF_LIBRARY,
	CODE_UNDER_PYTHON,  // a library's, called from the user's Python line
	CODE_OF_INTERPRETER // which runs such a line
};

// `file`, which may be NULL, is that of the instruction in question. It may have been inlined from a library.
enum authorship authorship_in_function(const struct result *result, const struct part *function,
				       const char *file);
// Who wrote the code that does most of the line's work.
enum authorship authorship_beneath(const struct part *line);

// Whether one of the result's lines has a hundredth of the time. Only the source of such lines is ever read.
bool line_is_hot(const struct result *result, const struct part *line);
// `line` may be NULL.
bool line_is_import(const struct part *line);
