// Which file each piece of code was mapped from, so that rlprof can name it. Hold the lock.
#pragma once

#include "runtime/shared/session_file.h"

// `fd` is the program's own descriptor, or -1 for the vDSO.
void code_files_mapped(uintptr_t start, uintptr_t bytes, int fd, uint64_t offset);
void code_files_unmapped(uintptr_t start, uintptr_t bytes);
void code_files_moved(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes);

// For the address of code that is about to run: an index into process_data.mappings, or NO_MAPPING.
uint16_t code_files_mapping_at(uintptr_t address);

void code_files_copy_to_child(struct process_record *record, struct process_data *data);
