#include "report/joint.h"

#include <math.h>

#include "model/joint.h"
#include "words/append.h"
#include "words/figure.h"

static const char *verdict_on_dram(const struct result *result)
{
	const struct joint *joint = &result->joint;
	if (result->dram_source == DRAM_FROM_SIMULATION)
		return "The simulation is believed, since the counters' figure is too uncertain to correct "
		       "it.";
	if (result->job.member_count > 0)
		return "Each rank chose between the two. Functions and phases keep their simulated bytes.";
	if (!joint_dram_differs(joint))
		return "They agree within their ranges, and the total has the measured bytes.";
	if (joint->dram_source == DRAM_FROM_UNCORE)
		return "They differ, and the counters are believed: they see the real caches and the "
		       "kernel's traffic. Functions and phases keep their simulated bytes.";
	return "They differ, and the counters are believed: they see the real caches. Functions and phases "
	       "keep their simulated bytes.";
}

static void describe_dram(char **text, const struct result *result)
{
	const struct joint *joint = &result->joint;
	if (isnan(joint->measured.dram_bytes.value)) {
		append(text, "%s",
		       result->dram_source == DRAM_FROM_SIMULATION
			       ? "The counters gave no DRAM bytes for this run, so the simulation is "
				 "believed."
			       : "The counters gave DRAM bytes for only some ranks. The others are "
				 "simulated.");
		return;
	}
	bool only_reads = joint_saw_only_reads(joint);
	double simulated =
		only_reads ? joint->simulated.traffic[LEVEL_DRAM].read : joint->simulated.dram_bytes.value;
	append(text, "%s of DRAM %s measured, %s simulated. ",
	       figure_bytes(joint->measured.dram_bytes.value).text, only_reads ? "reads" : "traffic",
	       figure_bytes(simulated).text);
	if (result->flop_source == FLOPS_FROM_PMU)
		append(text,
		       "Some code ran untranslated, so the counters are believed, and give the whole total.");
	else
		append(text, "%s", verdict_on_dram(result));
}

void describe_joint_run(char **text, const struct result *result)
{
	const struct joint *joint = &result->joint;
	if (!joint_exists(joint))
		return;
	describe_dram(text, result);
	if (result->flop_source == FLOPS_FROM_INSTRUMENT && joint_flops_differ(joint))
		append(text, " The counters saw %s, but the translator's %s is exact and is believed.",
		       figure_with_unit(joint->measured.flops.value, "Flop").text,
		       figure_with_unit(joint->simulated.flops.value, "Flop").text);
}
