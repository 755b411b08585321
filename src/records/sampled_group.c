#include "records/sampled_group.h"

#include <math.h>

#include "records/from_samples.h"
#include "records/tuning.h"

// A share p of F flops, found by n samples, has the variance F^2 p (1 - p) / n. A doubt is F p / sqrt(n).
static double flop_variance(const struct sampled_group *group)
{
	static const double rounding = 1e-9;
	double rest = group->function_doubt - group->doubt;
	return group->flop_variance + (rest > rounding * group->function_doubt ? group->doubt * rest : 0);
}

void sampled_group_add(struct sampled_group *group, const struct sampled_row *sampled)
{
	if (group->function != sampled->row->key.function) {
		group->flop_variance = flop_variance(group);
		group->function = sampled->row->key.function;
		group->function_doubt = sampled->function_doubt;
		group->doubt = 0;
	}
	group->doubt += sampled->row->flop_doubt;
	group_add(&group->group, sampled->row, sampled->facts);
}

struct counts sampled_group_estimate(const struct sampled_group *group, const struct run_facts *facts)
{
	struct counts counts = estimate_part(&group->group, facts);
	if (facts->sampled) {
		widen_for_cut_stacks(&counts, facts->sampled);
		return counts;
	}
	double flops = counts.flops.value,
	       doubt = round(STANDARD_ERRORS * sqrt(fmax(flop_variance(group), 0)));
	counts.flops = (struct estimate){flops, fmax(flops - doubt, 0), flops + doubt};
	return counts;
}
