// A file of the user's source code, read whole.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct source_file {
	char *text; // with no zero byte within it
	uint64_t modified_ns;
	char checksum[sizeof("0123456789abcdef")]; // 64-bit FNV-1a
};

// Returns false unless the path is absolute, and names a regular text file of at most 16 MiB.
bool source_file_read(const char *path, struct source_file *file);
void source_file_release(struct source_file *file);

// The line, counted from 1, without the white space around it. NULL if there is none. The caller frees it.
char *source_file_line(const struct source_file *file, int line);
