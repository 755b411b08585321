#include "model/position.h"

#include <math.h>

static struct position among_flops(const struct point *point)
{
	return (struct position){.amount = point->counts.flops,
				 .rate = point->gflops,
				 .roof_rate = point->roof_gflops,
				 .arithmetic_roof = point->resources[RESOURCE_FP].roof,
				 .peak_rate = point->peak_gflops,
				 .intensity = point->intensity,
				 .core_intensity = point->core_intensity,
				 .ridge_intensity = point->ridge_intensity,
				 .at_least = point->intensity_at_least,
				 .at_most = point->intensity_at_most};
}

static struct position among_integers(const struct point *point)
{
	const struct counts *counts = &point->counts;
	double roof = point->resources[RESOURCE_INT].roof;
	struct traffic core = counts->traffic[LEVEL_L1];
	return (struct position){.amount = exactly(counts->int_ops),
				 .rate = point->int_gops,
				 .roof_rate = point->int_gops / point->fraction_of_roof,
				 .arithmetic_roof = roof,
				 .peak_rate = point->peak_int_gops,
				 .intensity = point->int_intensity,
				 .core_intensity = counts->int_ops / (core.read + core.written),
				 .ridge_intensity = roof / point->resources[RESOURCE_DRAM].roof,
				 .at_least = counts->int_ops > 0 && counts->dram_bytes.value == 0};
}

static struct position of_instructions(const struct point *point)
{
	bool was_timed = !isnan(point->gflops);
	double instructions = point->counts.instructions;
	return (struct position){.amount = exactly(instructions),
				 .rate = was_timed ? instructions / 1e9 / point->counts.seconds.value : NAN,
				 .roof_rate = NAN,
				 .arithmetic_roof = NAN,
				 .peak_rate = NAN,
				 .intensity = NAN,
				 .core_intensity = NAN,
				 .ridge_intensity = NAN};
}

struct position position_on(const struct point *point, enum arithmetic_kind kind)
{
	if (kind == ARITHMETIC_FP)
		return among_flops(point);
	return kind == ARITHMETIC_INT ? among_integers(point) : of_instructions(point);
}

struct position position_of(const struct point *point)
{
	return position_on(point, arithmetic_of(&point->counts));
}

double position_instructions_per_cycle(const struct point *point, const struct roofs *roofs)
{
	const struct roof_conditions *conditions =
		roofs_find_conditions(roofs, point->roof_threads)
			?: roofs_find_conditions(roofs, roofs_most_threads(roofs));
	if (!conditions || !(conditions->measured_at > 0))
		return NAN;
	double cycles = point->counts.working_seconds * conditions->ghz * 1e9;
	return cycles > 0 ? point->counts.instructions / cycles : NAN;
}
