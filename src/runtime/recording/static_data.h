// Reads from an executable's or library's symbols what arrays.h needs to know while the program runs: where
// its large variables lie, and where its allocators start.
#pragma once

#include <stdint.h>

// The code at `offset` in the file has just been mapped at `start`. Hold the lock.
void static_data_note_file(int fd, uint64_t size, uint16_t mapping, uintptr_t start, uint64_t offset);
