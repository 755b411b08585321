#include "pmu/platform.h"

#include <dirent.h>
#include <glob.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "util/jsonio.h"
#include "util/this_host.h"
#include "util/util.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

static __attribute__((format(printf, 1, 0))) char *read_text(const char *path_format, va_list arguments)
{
	char *inner_path = xvasprintf(path_format, arguments);
	char *path = xasprintf("%s%s", sysroot(), inner_path);
	FILE *file = fopen(path, "re");
	free(path);
	free(inner_path);
	if (!file)
		return NULL;
	char *text = NULL;
	size_t capacity = 0;
	ssize_t length = getdelim(&text, &capacity, '\0', file);
	fclose(file);
	if (length <= 0) {
		free(text);
		return NULL;
	}
	if (text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

char *platform_text(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *text = read_text(path_format, arguments);
	va_end(arguments);
	return text;
}

long platform_number(long if_missing, const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *text = read_text(path_format, arguments);
	va_end(arguments);
	long number = text ? strtol(text, NULL, 0) : if_missing;
	free(text);
	return number;
}

hwloc_bitmap_t platform_cpus(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *text = read_text(path_format, arguments);
	va_end(arguments);
	if (!text)
		return NULL;
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	hwloc_bitmap_list_sscanf(cpus, text);
	free(text);
	return cpus;
}

static int compile_pattern(regex_t *compiled, const char *pattern)
{
	char *anchored = xasprintf("^(%s)$", pattern);
	int error = regcomp(compiled, anchored, REG_EXTENDED | REG_ICASE | REG_NOSUB);
	free(anchored);
	return error ? -1 : 0;
}

int pattern_matches(const char *pattern, const char *text)
{
	regex_t compiled;
	if (compile_pattern(&compiled, pattern) < 0)
		return -1;
	int matches = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return matches;
}

char **platform_find_pmus(const char *pattern)
{
	regex_t compiled;
	if (compile_pattern(&compiled, pattern) < 0)
		return xcalloc(1, sizeof(char *));
	char *directory = xasprintf("%s" PMU_DIRECTORY, sysroot());
	struct dirent **entries = NULL;
	int entry_count = scandir(directory, &entries, NULL, versionsort);
	char **names = xcalloc(entry_count + 2, sizeof(char *));
	for (int i = 0, found = 0; i < entry_count; i++) {
		if (regexec(&compiled, entries[i]->d_name, 0, NULL, 0) == 0)
			names[found++] = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	free(directory);
	regfree(&compiled);
	return names;
}

void platform_free_names(char **names)
{
	for (char **name = names; *name; name++)
		free(*name);
	free(names);
}

static void find_paths(const char *inner_pattern, glob_t *found)
{
	char *pattern = xasprintf("%s%s", sysroot(), inner_pattern);
	*found = (glob_t){0};
	glob(pattern, GLOB_BRACE, NULL, found);
	free(pattern);
}

int platform_core_pmu_count(void)
{
	glob_t found;
	find_paths(PMU_DIRECTORY "/{cpu,cpu_*,armv[89]*}", &found);
	int count = (int)found.gl_pathc;
	globfree(&found);
	return count;
}

#if defined(__x86_64__)
// /proc/cpuinfo has the same facts, but some kernels sleep for 10 ms when it is opened.
static char *own_cpu_id(void)
{
	unsigned vendor[4] = {0}, signature, ignored;
	__cpuid(0, ignored, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, ignored, ignored, ignored);
	unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	unsigned model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	return xasprintf("%s-%02X-%02X-%X", (const char *)vendor, family, model, signature & 0xf);
}
#else
static char *own_cpu_id(void)
{
	return xstrdup("unknown");
}
#endif

char *platform_cpu_id(void)
{
	char *replayed = *sysroot() ? platform_text("/cpu_id") : NULL;
	if (replayed)
		return replayed;
	long midr = platform_number(0, CPU_DIRECTORY "/cpu0/regs/identification/midr_el1");
	return midr ? xasprintf("Arm-%02lX-%03lX", midr >> 24 & 0xff, midr >> 4 & 0xfff) : own_cpu_id();
}

struct cache_sizes platform_caches(int cpu)
{
	size_t by_level[4] = {0};
	for (int index = 0;; index++) {
		long level = platform_number(0, CPU_DIRECTORY "/cpu%d/cache/index%d/level", cpu, index);
		if (level < 1 || level > 3)
			break;
		// The size is in KiB, and a level's data cache is listed before its instruction cache.
		if (!by_level[level])
			by_level[level] = 1024 * platform_number(0, CPU_DIRECTORY "/cpu%d/cache/index%d/size",
								 cpu, index);
	}
	return (struct cache_sizes){by_level[1], by_level[2], by_level[3]};
}

bool platform_has_smt(void)
{
	return platform_number(1, CPU_DIRECTORY "/smt/active");
}

bool platform_has_nmi_watchdog(void)
{
	return platform_number(0, "/proc/sys/kernel/nmi_watchdog");
}

bool platform_has_seccomp_filter(void)
{
	char *status = platform_text("/proc/self/status");
	bool filtered = status && strstr(status, "Seccomp:\t2");
	free(status);
	return filtered;
}

int platform_vector_granules(void)
{
	int own = *sysroot() ? -1 : prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
	long bytes = own > 0 ? own & PR_SVE_VL_LEN_MASK
			     : platform_number(16, "/proc/sys/abi/sve_default_vector_length");
	return (int)(bytes / 16);
}

json_t *platform_snapshot(void)
{
	static const char *const patterns[] = {
		PMU_DIRECTORY "/*/{type,cpus,cpumask}",
		PMU_DIRECTORY "/{cpu*,arm*,*imc*,*arb*,amd_*,nvidia_scf*}/format/*",
		PMU_DIRECTORY "/{*imc*,nvidia_scf*}/events/*",
		CPU_DIRECTORY "/smt/active",
		CPU_DIRECTORY "/cpu0/cache/index*/{level,size}",
		CPU_DIRECTORY "/cpu[0-9]*/topology/core_siblings_list",
		"/proc/sys/kernel/{osrelease,perf_event_paranoid,nmi_watchdog}",
		"/proc/sys/abi/sve_default_vector_length",
	};
	json_t *files = json_object();
	for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
		glob_t found;
		find_paths(patterns[i], &found);
		for (size_t j = 0; j < found.gl_pathc; j++) {
			const char *path = found.gl_pathv[j] + strlen(sysroot());
			char *text = platform_text("%s", path);
			json_object_set_new(files, path, jsonio_string(text ? text : ""));
			free(text);
		}
		globfree(&found);
	}
	char *cpu_id = platform_cpu_id();
	json_object_set_new(files, "/cpu_id", jsonio_string(cpu_id));
	free(cpu_id);
	json_object_set_new(files, "/proc/self/status",
			    json_string(platform_has_seccomp_filter() ? "Seccomp:\t2" : "Seccomp:\t0"));
	return files;
}
