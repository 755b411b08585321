#include "model/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// What compilers append to the copies and pieces that they make of a function.
static const char *const clone_marks[] = {
	"constprop",    "isra",
	"part",         "cold",
	"clone",        "lto_priv",
	"localalias",   "simdclone",
	"_omp_fn",      "_loopfn",
	"llvm",         "__uniq",
	"omp_outlined", "omp_outlined_debug__",
	"omp_par",      "resolver",
	"default",      "unswitched",
	"specialized",  "_omp_cpyfn",
};

static bool starts_clone_suffix(const char *dot)
{
	size_t length = strcspn(dot + 1, ".");
	for (size_t i = 0; i < ARRAY_LENGTH(clone_marks); i++)
		if (strlen(clone_marks[i]) == length && strncmp(dot + 1, clone_marks[i], length) == 0)
			return true;
	return false;
}

char *name_without_clone_suffix(const char *name)
{
	char *copy = xstrdup(name);
	char *end = strstr(copy, " [clone ");
	for (char *dot = strchr(copy, '.'); dot && !end; dot = strchr(dot + 1, '.'))
		if (dot > copy && starts_clone_suffix(dot))
			end = dot;
	if (end)
		*end = '\0';
	return copy;
}

char *name_without_parameters(const char *name)
{
	char *copy = xstrdup(name);
	char *last = strrchr(copy, ')');
	// Only `const`, `volatile` and `&` may follow the parameters.
	if (!last || last[1 + strspn(last + 1, " &constvlaie")] != '\0')
		return copy;
	int depth = 0;
	for (char *at = last; at > copy; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0) {
			*at = '\0';
			break;
		}
	}
	return copy;
}

// Debug information has "operator=<T>", where a demangler puts a space before the arguments.
static size_t operator_length(const char *sign)
{
	size_t length = strspn(sign, "<>=-");
	return length > 1 && sign[length - 1] == '<' && sign[length - 2] != '<' ? length - 1 : length;
}

char *name_without_templates(const char *name)
{
	static const char keyword[] = "operator";
	char *copy = xstrdup(name), *to = copy;
	int depth = 0;
	for (const char *from = name; *from;) {
		if (depth == 0 && strncmp(from, keyword, strlen(keyword)) == 0) {
			size_t length = strlen(keyword) + operator_length(from + strlen(keyword));
			to = mempcpy(to, from, length);
			from += length;
			continue;
		}
		depth += *from == '<' && from > name; // Rust has "<Type as Trait>::method"
		if (depth == 0)
			*to++ = *from;
		depth -= *from == '>' && depth > 0;
		from++;
	}
	*to = '\0';
	return copy;
}

static enum name_match closer(enum name_match a, enum name_match b)
{
	return a > b ? a : b;
}

// Tries the name, and then what follows each "::" in front of its parameters and template arguments.
static enum name_match match_form(const char *form, const char *pattern, enum name_match if_equal)
{
	enum name_match match = MATCH_NONE;
	for (const char *rest = form; rest;) {
		if (strcmp(rest, pattern) == 0)
			return rest == form ? if_equal : MATCH_UNQUALIFIED;
		if (fnmatch(pattern, rest, 0) == 0)
			match = MATCH_GLOB;
		const char *scope_end = strstr(rest, "::");
		bool is_scope =
			scope_end && (*rest == '(' || strcspn(rest, "(<") > (size_t)(scope_end - rest));
		rest = is_scope ? scope_end + 2 : NULL;
	}
	return match;
}

static bool is_fortran_symbol_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	return strncasecmp(symbol, name, length) == 0 && strcmp(symbol + length, "_") == 0;
}

// A library's name ends before ".so", and before a tag such as ".cpython-311-x86_64-linux-gnu". A memory file
// is called "memfd:NAME (deleted)".
static int stem_length(const char *file_name)
{
	const char *end = strstr(file_name, " (deleted)") ?: file_name + strlen(file_name);
	if (strstr(file_name, ".so"))
		for (end = strchr(file_name, '.'); !isalpha((unsigned char)end[1]);)
			end = strchr(end + 1, '.');
	return (int)(end - file_name);
}

char *name_by_address(const char *file_name, uint64_t address)
{
	return xasprintf("%.*s+0x%" PRIx64, stem_length(file_name), file_name, address);
}

static bool names_a_file(const char *name)
{
	return name[0] == '[' && name[strlen(name) - 1] == ']';
}

// Points to the "+" in a name that name_by_address() made, or returns NULL.
static const char *address_suffix(const char *name)
{
	const char *plus = strrchr(name, '+');
	return plus && strncmp(plus, "+0x", 3) == 0 && !plus[3 + strspn(plus + 3, "0123456789abcdef")] ? plus
												       : NULL;
}

char *name_in_any_build(const char *name)
{
	if (address_suffix(name))
		return xasprintf("%.*s+*", (int)(address_suffix(name) - name), name);
	if (!names_a_file(name) || strcmp(name, GENERATED_FUNCTIONS) == 0)
		return xstrdup(name);
	char *file_name = xasprintf("%.*s", (int)strlen(name) - 2, name + 1);
	char *general = xasprintf("%.*s+*", stem_length(file_name), file_name);
	free(file_name);
	return general;
}

// "[libm.so.6]" means all of that file's code that has no symbol.
static bool is_unnamed_code_of(const char *name, const char *pattern)
{
	if (!names_a_file(pattern) || !address_suffix(name))
		return false;
	char *own = name_in_any_build(name), *wanted = name_in_any_build(pattern);
	bool is_same = strcmp(own, wanted) == 0;
	free(own);
	free(wanted);
	return is_same;
}

enum name_match name_match(const char *name, const char *pattern)
{
	if (strcmp(name, pattern) == 0 || is_unnamed_code_of(name, pattern))
		return MATCH_WHOLE;
	if (is_fortran_symbol_of(pattern, name) || is_fortran_symbol_of(name, pattern))
		return MATCH_UNQUALIFIED;
	char *wanted = name_without_clone_suffix(pattern), *whole = name_without_clone_suffix(name);
	char *bare = name_without_parameters(whole), *plain = name_without_templates(bare);
	enum name_match match = match_form(whole, wanted, MATCH_WHOLE);
	match = closer(match, match_form(bare, wanted, MATCH_WHOLE));
	match = closer(match, match_form(plain, wanted, MATCH_UNQUALIFIED));
	free(plain);
	free(bare);
	free(whole);
	free(wanted);
	return match;
}

enum name_match name_match_any(const char *name, char *const other_names[], const char *pattern)
{
	enum name_match match = name_match(name, pattern);
	for (size_t i = 0; other_names && other_names[i]; i++)
		match = closer(match, name_match(other_names[i], pattern));
	return match;
}
