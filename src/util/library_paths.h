// Tells other people's code by its path alone.
#pragma once

#include <stdbool.h>

// For a source file, a script, a library or an executable.
bool path_is_of_library(const char *path);
