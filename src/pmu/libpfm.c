#include "pmu/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <unistd.h>

#include "util/util.h"

#define FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

// The tables choose the events, so libpfm must encode for CPUs that it does not detect. It takes that setting
// only from the environment, where the user's own LIBPFM_FORCE_PMU must not reach it.
static int start(void *library)
{
	static char *settings[] = {"LIBPFM_ENCODE_INACTIVE=1", NULL};
	char **users_environment = environ;
	environ = settings;
	int status = FUNCTION(library, pfm_initialize)();
	environ = users_environment;
	return status;
}

// libpfm's type and exclude bits are wrong for hybrid and uncore PMUs, and its raw core codes hold control
// bits.
static int ask(void *library, const char *name, bool uncore, struct encoding *encoding)
{
	__typeof__(&pfm_get_os_event_encoding) encode = FUNCTION(library, pfm_get_os_event_encoding);
	if (uncore) {
		pfm_pmu_encode_arg_t raw = {.codes = encoding->config,
					    .count = ARRAY_LENGTH(encoding->config),
					    .size = sizeof(raw)};
		return encode(name, PFM_PLM3, PFM_OS_NONE, &raw);
	}
	struct perf_event_attr attributes = {0};
	pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof(request)};
	int status = encode(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	encoding->config[0] = attributes.config;
	encoding->config[1] = attributes.config1;
	return status;
}

const char *libpfm_encode(const char *name, bool uncore, struct encoding *encoding)
{
	// Loaded on first use: relocating its tables takes over a millisecond, and most runs have no PMU.
	static void *library;
	if (!library && !(library = dlopen("libpfm.so.4", RTLD_LAZY)))
		return dlerror();
	int status = start(library);
	if (status == PFM_SUCCESS)
		status = ask(library, name, uncore, encoding);
	return status == PFM_SUCCESS ? NULL : FUNCTION(library, pfm_strerror)(status);
}
