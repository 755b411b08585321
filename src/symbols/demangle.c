#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares it again
#include <ctype.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> // as on Fedora
#endif
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "util/util.h"

// A procedure in a module, as gfortran, Intel's compilers and flang write it.
static char *fortran_module_procedure(const char *symbol, enum dialect dialect)
{
	static const struct {
		const char *prefix, *separator;
	} schemes[] = {{"__", "_MOD_"}, {"_QM", "P"}, {"", "_mp_"}};
	for (size_t i = 0; i < ARRAY_LENGTH(schemes); i++) {
		size_t prefix = strlen(schemes[i].prefix);
		if (strncmp(symbol, schemes[i].prefix, prefix) != 0 ||
		    (!prefix && dialect != DIALECT_FORTRAN))
			continue;
		const char *module = symbol + prefix, *separator = strstr(module, schemes[i].separator);
		if (separator)
			return xasprintf("%.*s::%s", (int)(separator - module), module,
					 separator + strlen(schemes[i].separator));
	}
	return NULL;
}

static bool has_fortran_underscore(const char *symbol)
{
	size_t length = strspn(symbol, "abcdefghijklmnopqrstuvwxyz0123456789_");
	return islower((unsigned char)symbol[0]) && !symbol[length] && symbol[length - 1] == '_';
}

char *demangle(const char *symbol, enum dialect dialect)
{
	if (dialect == DIALECT_GO)
		return xstrdup(symbol);
	char *plain = name_without_clone_suffix(symbol);
	plain[strcspn(plain, "@")] = '\0'; // a symbol version
	// Rust first: its older symbols are valid C++ ones too.
	char *name = rust_demangle(plain, DMGL_NO_OPTS);
	if (!name)
		name = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	if (name) {
		free(plain);
		plain = name_without_clone_suffix(name);
		free(name);
		return plain;
	}
	// No name in C or Fortran has a dot, so what follows one is the compiler's.
	if (plain[0] != '.')
		plain[strcspn(plain, ".")] = '\0';
	if (dialect == DIALECT_FORTRAN && has_fortran_underscore(plain))
		plain[strlen(plain) - 1] = '\0';
	name = fortran_module_procedure(plain, dialect);
	if (!name)
		return plain;
	free(plain);
	return name;
}
