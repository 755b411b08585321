// The extents of functions, as .eh_frame gives them. Stripping keeps that section, since exceptions need it.
#pragma once

#include <gelf.h>
#include <stdint.h>

// Calls `visit` for each function, in no particular order. A library's call stubs are left out.
void frame_ranges_visit(Elf *elf, void (*visit)(uint64_t start, uint64_t end, void *context), void *context);
