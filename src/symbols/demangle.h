// From a linker's symbol to the name in the source.
#pragma once

// The symbol alone does not tell these from C.
enum dialect { DIALECT_PLAIN, DIALECT_FORTRAN, DIALECT_GO };

// Clones and OpenMP bodies get the name of their function. The caller frees the result.
char *demangle(const char *symbol, enum dialect dialect);
