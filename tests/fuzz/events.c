// The input is an event table, as --events reads it.
#include <stdlib.h>

#include "fuzz.h"
#include "pmu/table.h"
#include "util/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpus[] = {"AuthenticAMD-19-01-1", "GenuineIntel-6-55-4",
					   "GenuineIntel-6-97-2"};
	input_file(data, size);
	struct event_table table;
	free(table_load(&table, input_directory(), cpus[size % ARRAY_LENGTH(cpus)]));
	table_release(&table);
	return 0;
}
