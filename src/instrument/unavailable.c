// In place of the backend, on architectures that have no translator.
#include "instrument/instrument.h"

#include "util/util.h"

const char *instrument_unavailable(void)
{
	return "counting by instrumentation needs an x86-64 machine";
}

const char *instrument_cannot_take_over(void)
{
	return instrument_unavailable();
}

const char *instrument_find_isa(const char *text __attribute__((unused)))
{
	print_error("%s; drop --isa", instrument_unavailable());
	return NULL;
}

int instrument_run(char *const argv[] __attribute__((unused)),
		   const struct instrument_options *options __attribute__((unused)),
		   struct launch_outcome *outcome __attribute__((unused)),
		   struct measurement *measurement __attribute__((unused)))
{
	print_error("%s; use --backend pmu", instrument_unavailable());
	return EXIT_RLPROF_ERROR;
}
