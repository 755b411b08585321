#include "cli/cost_machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/this_host.h"
#include "util/util.h"

// The model needs only the core and one thread's bandwidths. Those are rounded so that a file holds them
// whole.
static struct roofs needed_part(const struct roofs *roofs)
{
	struct roofs part = {.cpu = roofs->cpu ? xstrdup(roofs->cpu) : NULL, .core = roofs->core};
	for (const struct memory_roof *roof = roofs->memory; roof < roofs->memory + roofs->memory_count;
	     roof++)
		if (roof->threads == 1)
			roofs_set_memory(&part,
					 (struct memory_roof){1, roof->level, roof->access,
							      round(roof->gb_per_s * 100) / 100, NAN, NAN});
	// Look-ups learn from the compute roofs which numbers of threads there are. With none, bytes would be
	// free.
	for (size_t i = 0; i < roofs->compute_count && part.compute_count == 0; i++)
		if (roofs->compute[i].threads == 1)
			roofs_set_compute(&part, roofs->compute[i]);
	return part;
}

struct roofs cost_machine_for(const struct gating *gating, const struct roofs *own)
{
	const struct roofs *recorded = &gating->baseline.result.cost_machine;
	if (!gating->update && !gates_name_cost(&gating->gates))
		return (struct roofs){0};
	return needed_part(gating->has_baseline && core_is_known(&recorded->core) ? recorded : own);
}

int cost_machine_check(const struct gating *gating, const struct roofs *machine, bool uses_counters)
{
	if (!gates_name_cost(&gating->gates) || (!uses_counters && core_is_known(&machine->core)))
		return 0;
	if (uses_counters)
		print_error("a gate names the cost, which hardware counters do not give; use --backend "
			    "instrument, or gate on flops and dram_bytes");
	else
		print_error("a gate names the cost, and the machine's figures have no \"core\"; leave out "
			    "--machine, or save the file again with 'rlprof machine --json'");
	return -1;
}

// The file lists the settings, with the chosen one in brackets.
static char *huge_page_setting(void)
{
	char *path = xasprintf("%s/sys/kernel/mm/transparent_hugepage/enabled", sysroot()),
	     setting[16] = "never";
	FILE *file = fopen(path, "re");
	char line[64] = "";
	if (file && fgets(line, sizeof(line), file) && strchr(line, '['))
		sscanf(strchr(line, '['), "[%15[a-z]", setting);
	if (file)
		fclose(file);
	free(path);
	return xstrdup(setting);
}

void cost_machine_describe(struct result *result, const struct roofs *machine)
{
	result->cost_machine = roofs_copy(machine);
	result->huge_pages = huge_page_setting();
}
