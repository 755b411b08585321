// Where each version of CPython keeps what a walk of its frames needs, in bytes. The offsets are those that
// its headers give for a build with the GIL.
#pragma once

#include <stdint.h>

struct python_layout {
	// From the runtime's state to a thread's. From 3.13 on, the interpreter itself lists the first three.
	int first_interpreter, next_interpreter, first_thread, thread_id;
	// The innermost frame is at `thread_frame`, or else at `c_frame` in the struct that this points to.
	int thread_frame, c_frame;
	int frame_previous, frame_code, frame_instruction, frame_owner;
	int code_file, code_name, code_first_line, code_line_table, code_instructions;
	int ascii_text, wide_text;
};

enum { NO_FIELD = -1, OLDEST_PYTHON = 10, NEWEST_PYTHON = 14 };

// These are the same in every version.
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, STRING_STATE = 32, BYTES_DATA = 32, NEXT_THREAD = 8 };

// Within _Py_DebugOffsets, with which the runtime's state starts from 3.13 on.
enum {
	FIRST_PYTHON_WITH_OFFSETS = 13,
	OFFSETS_FREE_THREADED = 16,
	OFFSETS_FIRST_INTERPRETER = 40,
	OFFSETS_NEXT_INTERPRETER = 64,
	OFFSETS_FIRST_THREAD = 72,
};

// clang-format off
static const struct python_layout python_layouts[NEWEST_PYTHON + 1] = {
	//      to a thread          to a frame      frame                    code                         text
	[10] = {32, 0,  8, 176,      24, NO_FIELD,   24, 32, 96, NO_FIELD,    104, 112, 40, 120, NO_FIELD, 48, 72},
	[11] = {40, 0, 16, 152,      56, 8,          48, 32, 56, 69,          112, 128, 72, 136, 184,      48, 72},
	[12] = {40, 0, 72, 136,      56, 0,           8,  0, 56, 70,          112, 128, 68, 136, 192,      40, 56},
	[13] = { 0, 0,  0, 152,      72, NO_FIELD,    8,  0, 56, 70,          112, 128, 68, 136, 200,      40, 56},
	[14] = { 0, 0,  0, 152,      72, NO_FIELD,    8,  0, 56, 74,          112, 128, 68, 136, 208,      40, 56},
};
// clang-format on
