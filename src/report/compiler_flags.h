// What DW_AT_producer says of how code was compiled.
#pragma once

#include <stdbool.h>

// Each is true only if the flags were recorded and lack it. GCC records them, and Clang does with
// -grecord-command-line.
struct missing_flags {
	bool optimisation; // any at all
	bool o3;
	bool march;        // a CPU's name, which is also how GCC records -march=native
	bool wide_vectors; // -mprefer-vector-width=512
	bool fast_math;    // or another flag that lets sums be reordered
	bool vectoriser;   // it was turned off
};

// `producer` may be NULL.
struct missing_flags missing_flags_of(const char *producer);
