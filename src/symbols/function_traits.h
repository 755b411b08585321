// What a function's DWARF says about whom the memory is for that it allocates.
#pragma once

#include <elfutils/libdw.h>

// All zeros says nothing.
struct function_traits {
	enum {
		RESULT_OTHER,      // nothing, or a number
		RESULT_RAW_MEMORY, // void *
		RESULT_OBJECT,     // any other pointer, a structure or an array
	} result;
	enum {
		VARIABLE_OTHER,     // it is static or global
		VARIABLE_LOCAL,     // or there is none
		VARIABLE_OF_CALLER, // it is reached through a parameter, or is a member of `this`
	} variable;
};

// `variable` is an expression such as "grid->rows[i]", or NULL.
struct function_traits function_traits_of(Dwarf_Die *function, const char *variable);

// The address of a static variable, as the linker gave it, or 0 for any other.
uint64_t variable_fixed_address(Dwarf_Die *variable);
