// A file that the user asked for: checked before any work is done, and written in one piece after it.
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output;

// Checks that `pattern` can be written, and changes nothing yet. "-" is stdout; %r, %h, %p and %% expand to
// the rank, the host, rlprof's process ID and a percent sign. Returns NULL after a message.
struct output *output_open(const char *pattern);
struct output *output_open_stderr(void);
// A new, empty output for the same file. Returns NULL for NULL, and for anything but a file that is replaced.
struct output *output_reopen_file(const struct output *output);

// Makes a closed pipe no error: a reader such as head(1) leaves when it has all that it wants.
void output_let_reader_leave(struct output *output);

// The path that a pattern stands for. The caller frees it.
char *output_expand(const char *pattern);
// Whether it has a field, such as %r for the letter r. "%%r" has none.
bool output_pattern_has(const char *pattern, char letter);

// Where to write the contents. They stay in memory until the commit, so writes need no checks.
FILE *output_stream(struct output *output);

// A regular file is replaced atomically, through any symbolic links; a pipe, a device or an inherited
// descriptor is written to. Returns -1 after a message.
int output_commit(struct output *output);
// For contents that a failed commit must not lose.
void output_copy_to_stderr(const struct output *output);

// Whether a commit would replace the file at `path`, or the file that `other` writes.
bool output_replaces(const struct output *output, const char *path);
bool output_collides(const struct output *output, const struct output *other);

bool output_is_stdout(const struct output *output);
// -1 for a file that is to be replaced.
int output_descriptor(const struct output *output);

// Accepts NULL. An output that was not committed leaves no trace.
void output_free(struct output *output);

// Replaces the file at exactly `path` atomically. Returns -1 with errno set, and prints nothing.
int replace_file(const char *path, const void *bytes, size_t size);
