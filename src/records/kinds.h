// The kinds of work and time that records tell apart. Freestanding: the instrumenting runtime includes it
// too.
#pragma once

#include "model/kinds.h"

// The fast version of the program's code only counts its runs. The traced one also feeds the cache models.
enum version { VERSION_FAST, VERSION_TRACED, VERSION_COUNT };

enum direction { DIRECTION_READ, DIRECTION_WRITTEN, DIRECTION_COUNT };

// What a thread spends CPU time on. The first two are the versions. Translating stands for all that the
// runtime does besides simulating.
enum activity {
	ACTIVITY_FAST = VERSION_FAST,
	ACTIVITY_TRACED = VERSION_TRACED,
	ACTIVITY_SIMULATING,
	ACTIVITY_TRANSLATING,
	ACTIVITY_SPINNING,
	ACTIVITY_COUNT
};

// Which cache models saw a piece of work.
enum coverage {
	COVERAGE_LAST, // the last cache's did, or it had nothing to learn
	COVERAGE_ALL,  // those of L1 and L2 did too
	COVERAGE_NONE, // none did, since the work was being timed
	COVERAGE_COUNT
};

// Where control can go after a block, within its function. A call goes on.
enum block_exit {
	BLOCK_COUNTS_UNITS, // not a block of its own: it counts the lanes or elements of one instruction
	BLOCK_GOES_ON,
	BLOCK_JUMPS,
	BLOCK_BRANCHES,
	BLOCK_SWITCHES,
	BLOCK_RETURNS,
};

// Where some of a program's memory came from.
enum origin {
	ORIGIN_UNKNOWN,
	ORIGIN_CALL,     // to malloc, mmap or the like
	ORIGIN_HEAP,     // an allocator's memory, outside the blocks that were followed
	ORIGIN_VARIABLE, // a static one
	ORIGIN_IMAGE,    // the rest of an executable or library
	ORIGIN_FILE,
	ORIGIN_STACK,
	ORIGIN_COUNT
};

// A context is a set of open regions. This is the empty one.
enum { ROOT_CONTEXT = 0 };

// A call path is a chain of calls. This one is empty, or unknown.
enum { NO_PATH = 0 };

// What a call path adds to its parent. The calls come first, outermost to innermost.
enum path_step {
	PATH_CALL,        // an inner call
	PATH_SCRIPT_LINE, // an inner line of Python; these make paths of their own
	PATH_SCRIPT,      // such a path, of the script that the thread is running
	PATH_STARTER,     // the path of the thread that started this one
	PATH_STEP_COUNT,
};

enum { FLOP_KINDS = PRECISION_COUNT * WIDTH_COUNT * OPERATION_COUNT };

static inline int flop_kind(enum precision precision, enum width width, enum operation operation)
{
	return (precision * WIDTH_COUNT + width) * OPERATION_COUNT + operation;
}

// Only vectors and tiles count as integer work, so the scalar width has no kinds.
enum { VECTOR_WIDTHS = WIDTH_COUNT - WIDTH_128, INTEGER_KINDS = ELEMENT_COUNT * VECTOR_WIDTHS };

static inline int integer_kind(enum element element, enum width width)
{
	return element * VECTOR_WIDTHS + (width - WIDTH_128);
}
