// Small helpers for all host-side code.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// rlprof's exit status for its own errors, as with env(1).
enum { EXIT_RLPROF_ERROR = 125 };

// Prints "rlprof: MESSAGE" on stderr as one printable line, whatever the arguments hold. A message names the
// cause and ends with the next step.
// NOLINTNEXTLINE(readability-redundant-declaration): cmocka has one of this name, from which ours is hidden.
void print_error(const char *format, ...) __attribute__((format(printf, 1, 2), visibility("hidden")));

// Returns what another allocator returned, or says that memory ran out and exits.
void *exit_if_null(void *allocation) __attribute__((returns_nonnull));

// These exit with EXIT_RLPROF_ERROR when memory runs out. The caller frees the result.
// NOLINTBEGIN(readability-redundant-declaration): libiberty has its own of these names, which ours replace.
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xcalloc_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
// Makes room for one more item in an array that holds `count`, and has only ever grown by this function.
void *xgrow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvasprintf(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));
// NOLINTEND(readability-redundant-declaration)
// Accepts NULL, which it returns.
char *text_copy(const char *text);
// Adds an item that the tree does not have yet, as tsearch() does.
void xtsearch(void *item, void **root, int (*compare)(const void *, const void *));
// For lists that end with NULL. Both accept NULL.
char **texts_copy(char *const texts[]);
void texts_free(char **texts);
FILE *xopen_memstream(char **text, size_t *size) __attribute__((returns_nonnull));

// Writes all of the bytes, even to a non-blocking pipe. Returns -1 with errno set.
int write_all(int fd, const void *bytes, size_t size);

double monotonic_seconds(void);
double thread_cpu_seconds(void);
