// The few figures of the core that a programmer can use. The machine file has all of them.
#include "report/machine.h"

#include <math.h>

#include "util/util.h"
#include "words/figure.h"

static void print_instructions(FILE *out, const struct core *core)
{
	static const struct {
		const char *name;
		enum op_class class;
	} shown[] = {{"add", OP_FP_ADD}, {"mul", OP_FP_MULTIPLY}, {"fma", OP_FP_FMA}, {"div", OP_DIVIDE_64}};
	fputs("  Cycles for one fp64:", out);
	for (size_t i = 0; i < ARRAY_LENGTH(shown); i++) {
		double latency = core->ops[shown[i].class][WIDTH_SCALAR].latency;
		if (!isnan(latency))
			fprintf(out, "%s %s %.0f", i ? "," : "", shown[i].name, latency);
	}
	fprintf(out, ". A mispredicted branch costs %.0f.\n", core->mispredict);
}

static void print_loads(FILE *out, const struct core *core)
{
	const struct miss_cost *l3 = &core->misses[LEVEL_L3], *dram = &core->misses[LEVEL_DRAM];
	fprintf(out, "  Cycles for one load: L1 %.0f, L2 %.0f", core->ops[OP_LOAD][WIDTH_SCALAR].latency,
		core->misses[LEVEL_L2].latency);
	if (!isnan(l3->latency))
		fprintf(out, ", L3 %.0f", l3->latency);
	fprintf(out, ", DRAM %.0f (%.0f ns), with up to %.0f in flight.\n", dram->latency,
		dram->latency / core->ghz, dram->latency / dram->load_gap);
	fprintf(out, "  The TLBs hold about %.0f and %.0f small pages, and a page walk adds %.0f cycles.\n",
		core->first_tlb_pages, core->second_tlb_pages, core->near_walk.latency);
}

static void print_events(FILE *out, const struct core *core)
{
	fprintf(out, "  A page fault takes %.0f ns and a system call %.0f ns.", core->page_fault / core->ghz,
		core->system_call / core->ghz);
	if (!isnan(core->line_move))
		fprintf(out, " A line moves between cores in %.0f ns.", core->line_move / core->ghz);
	fputc('\n', out);
}

void report_core(FILE *out, const struct core *core)
{
	if (!core_is_known(core))
		return;
	fprintf(out, "\nOne core: %s GHz, %.1f instructions a cycle, a window of %.0f\n",
		figure(core->ghz).text, core->issue_width, core->window);
	print_instructions(out, core);
	print_loads(out, core);
	print_events(out, core);
}
