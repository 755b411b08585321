// What Linux says about this machine. $RLPROF_SYSROOT names a directory that stands in for / in all of it, so
// that another machine's files can be replayed.
#pragma once

#include <hwloc/bitmap.h>
#include <jansson.h>
#include <stdbool.h>

#include "model/counts.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

// A file's text without its last newline, or NULL. The caller frees it.
char *platform_text(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
long platform_number(long if_missing, const char *path_format, ...) __attribute__((format(printf, 2, 3)));
// A file that lists CPUs, as in "0-3,8", or NULL. The caller frees it.
hwloc_bitmap_t platform_cpus(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

// The names of the PMUs that match a pattern, in natural order and ending with NULL.
char **platform_find_pmus(const char *pattern);
void platform_free_names(char **names);
// One for each kind of core, and none where the PMU is absent or hidden.
int platform_core_pmu_count(void);

// "GenuineIntel-06-8F-8" (family, model, stepping) or "Arm-41-D4F" (implementer, part). The caller frees it.
char *platform_cpu_id(void);
struct cache_sizes platform_caches(int cpu);
bool platform_has_smt(void);
bool platform_has_nmi_watchdog(void);
bool platform_has_seccomp_filter(void);
// The SVE vector length of new programs, in units of 128 bits; 1 without SVE.
int platform_vector_granules(void);

// An object with the text of each file that describes the counters, by its path.
json_t *platform_snapshot(void);

// Whether all of `text` matches an extended regular expression, in any letter case; -1 if that is malformed.
int pattern_matches(const char *pattern, const char *text);
