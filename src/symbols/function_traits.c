#include "symbols/function_traits.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

enum { DEEPEST_BLOCK = 32 };

// Past typedefs and qualifiers. Returns false for void.
static bool find_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

static int result_of(Dwarf_Die *function)
{
	Dwarf_Die type, target;
	if (!find_type(function, &type))
		return RESULT_OTHER;
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
		return find_type(&type, &target) ? RESULT_OBJECT : RESULT_RAW_MEMORY;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_array_type:
		return RESULT_OBJECT;
	default:
		return RESULT_OTHER;
	}
}

// Fortran's names are in lower case here, however they were written.
static bool has_name(Dwarf_Die *die, const char *name, size_t length)
{
	const char *own = dwarf_diename(die);
	return own && strlen(own) == length && strncasecmp(own, name, length) == 0;
}

// Looks among the parameters, and among the variables of all blocks.
// NOLINTNEXTLINE(misc-no-recursion)
static bool find_declared(Dwarf_Die *scope, const char *name, size_t length, Dwarf_Die *found, int depth)
{
	Dwarf_Die die;
	for (int status = dwarf_child(scope, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if ((tag == DW_TAG_formal_parameter || tag == DW_TAG_variable) &&
		    has_name(&die, name, length)) {
			*found = die;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth < DEEPEST_BLOCK &&
		    find_declared(&die, name, length, found, depth + 1))
			return true;
	}
	return false;
}

uint64_t variable_fixed_address(Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *steps;
	size_t count;
	Dwarf_Addr address;
	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) != 0 ||
	    count != 1)
		return 0;
	if (steps->atom == DW_OP_addr)
		return steps->number;
	bool is_indexed = steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index;
	return is_indexed && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
			       dwarf_formaddr(&indexed, &address) == 0
		       ? address
		       : 0;
}

static int role_of(Dwarf_Die *function, const char *variable)
{
	Dwarf_Die found;
	bool is_method = find_declared(function, "this", strlen("this"), &found, 0);
	if (!variable)
		return is_method && result_of(function) == RESULT_OTHER ? VARIABLE_OF_CALLER : VARIABLE_LOCAL;
	size_t length = strcspn(variable, ".-[(%");
	if (!find_declared(function, variable, length, &found, 0))
		return is_method ? VARIABLE_OF_CALLER : VARIABLE_OTHER;
	if (variable_fixed_address(&found))
		return VARIABLE_OTHER;
	// In `p = realloc(p, size); return p;` the parameter is only a copy.
	bool is_copy = !variable[length] && result_of(function) != RESULT_OTHER;
	return dwarf_tag(&found) == DW_TAG_formal_parameter && !is_copy ? VARIABLE_OF_CALLER : VARIABLE_LOCAL;
}

// An inlined copy may lack variables that its original has.
struct function_traits function_traits_of(Dwarf_Die *function, const char *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Die original = *function;
	dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &original);
	return (struct function_traits){result_of(&original), role_of(&original, variable)};
}
