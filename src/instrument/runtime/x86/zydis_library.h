// Distributions ship Zydis only as a shared library, and the runtime has no dynamic loader: the program's
// own belongs to the program. So the runtime maps Zydis itself, and defines the calls that it needs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool zydis_library_load(int session_fd, bool has_fsgsbase);

uintptr_t read_fs_base(void);
