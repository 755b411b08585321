// Distributions ship Zydis only as a shared library, and the runtime has no dynamic loader: the program's
// own belongs to the program. So the runtime maps Zydis itself, and defines the calls that it needs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Zydis may change any register that its distribution's compiler flags allow, and needs a valid %fs. These
// put the program's state aside and back. Every call into Zydis does so itself, but they nest, so a pair
// around several calls pays only once. Hold the runtime's lock.
void zydis_library_enter(void);
void zydis_library_leave(void);
