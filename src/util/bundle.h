// In the tarball, rlprof runs on a dynamic loader and a C library of its own. The user's LD_PRELOAD and the
// like are meant for the profiled program and the system's C library, so packaging/starter.c hides them from
// that loader by putting a prefix before their names.
#pragma once

#define HIDDEN_VARIABLE_PREFIX "RLPROF_HIDDEN_"

// Takes the prefix off again, in place, which leaves the environment exactly as the user gave it.
void bundle_restore_environment(char **environment);
