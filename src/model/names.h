// What users may call a function.
#pragma once

#include <stdint.h>

// The module of code that came from no file, and the function that stands for what has no name in it.
#define GENERATED_MODULE "generated code"
#define GENERATED_FUNCTIONS "[" GENERATED_MODULE "]"

// From the loosest to the closest. The examples are for "md::Pair<2>::compute(int) const".
enum name_match {
	MATCH_NONE,
	MATCH_GLOB,        // "*Pair*", "comp*"
	MATCH_UNQUALIFIED, // "compute", "Pair::compute", "md::Pair::compute"
	MATCH_WHOLE,       // all of it, or "md::Pair<2>::compute"
};

// A clone, such as "f.constprop.0", counts as "f". So does Fortran's "f_".
enum name_match name_match(const char *name, const char *pattern);

// These return a string for the caller to free.
char *name_without_clone_suffix(const char *name);
char *name_without_parameters(const char *name);
char *name_without_templates(const char *name);

// The closest match of `name` and of `other_names`, which is NULL or a list that ends with NULL.
enum name_match name_match_any(const char *name, char *const other_names[], const char *pattern);

// What a function without a symbol is called: "libm+0x3a10" in the file "libm.so.6". The caller frees it.
char *name_by_address(const char *file_name, uint64_t address);
// An address holds only for one build. This returns "libm+*" for both "libm+0x3a10" and "[libm.so.6]", and a
// copy of any other name.
char *name_in_any_build(const char *name);
