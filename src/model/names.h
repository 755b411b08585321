// What users may call a function.
#pragma once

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
