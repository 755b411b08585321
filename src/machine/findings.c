#include "machine/findings.h"

#include <math.h>

#include "machine/host.h"

static void raise_compute(struct roofs *roofs, struct compute_roof roof)
{
	const struct compute_roof *old =
		roofs_find_compute(roofs, roof.threads, roof.precision, roof.width, roof.mix);
	if (roof.gflops > (old ? old->gflops : 0))
		roofs_set_compute(roofs, roof);
}

// A disturbed sample is better than no roof, whose lack would have every run measure again.
static void raise_integer(struct roofs *roofs, int threads, const struct integer_kernel *kernel,
			  const struct best_rates *rates)
{
	const struct integer_roof *old = roofs_find_integer(roofs, threads, kernel->element, kernel->width);
	double gops = best_rates_top(rates) / 1e9;
	if (gops > (old ? old->gops : 0))
		roofs_set_integer(roofs, (struct integer_roof){threads, kernel->element, kernel->width, gops,
							       best_rates_spread(rates)});
}

static void raise_memory(struct roofs *roofs, struct memory_roof roof)
{
	const struct memory_roof *old = roofs_find_memory(roofs, roof.threads, roof.level, roof.access);
	if (roof.gb_per_s > (old ? old->gb_per_s : 0))
		roofs_set_memory(roofs, roof);
}

// Data from further out passes through a cache too, so the cache's roof is at least as high. It measures
// lower when neighbours in other VMs leave it too little room.
static void order_levels(struct roofs *roofs, int threads)
{
	for (int access = 0; access < ACCESS_COUNT; access++) {
		double outer = 0;
		for (int level = LEVEL_DRAM; level > LEVEL_L1; level--) {
			const struct memory_roof *found = roofs_find_memory(roofs, threads, level, access);
			if (!found)
				continue;
			struct memory_roof roof = *found;
			outer = roof.gb_per_s = fmax(roof.gb_per_s, outer);
			roofs_set_memory(roofs, roof);
		}
	}
}

// The largest working set that is read nearer to the speed of L3 than of DRAM; 0 if a quarter of L3 fits, or
// if the two are too alike to tell.
static double usable_last_cache(const struct survey *survey, const struct roofs *roofs)
{
	const struct memory_roof *l3 = roofs_find_memory(roofs, 1, LEVEL_L3, ACCESS_READ);
	const struct memory_roof *dram = roofs_find_memory(roofs, 1, LEVEL_DRAM, ACCESS_READ);
	if (!l3 || !dram || l3->gb_per_s < 1.3 * dram->gb_per_s)
		return 0;
	double fitting = l3->working_set, tried = 0;
	for (size_t i = 0; i < survey->plan.benchmark_count; i++) {
		const struct benchmark *benchmark = &survey->plan.benchmarks[i];
		if (benchmark->kind != BENCHMARK_CAPACITY)
			continue;
		tried = fmax(tried, benchmark->capacity);
		if (best_rates_top(&survey->rates[i]) / 1e9 > sqrt(l3->gb_per_s * dram->gb_per_s))
			fitting = fmax(fitting, benchmark->capacity);
	}
	return fitting < tried / 2 ? fitting : 0;
}

// A core starts a whole number of instructions a cycle, or one every other cycle where it splits them. The
// measured number falls a little short of that, or well short if wide vectors lower the clock.
static double flops_per_cycle(const struct roofs *roofs, const struct roof_conditions *conditions)
{
	double most = NAN;
	for (int width = 0; width < WIDTH_TILE; width++) {
		const struct compute_roof *roof =
			roofs_find_compute(roofs, conditions->threads, PRECISION_FP64, width, MIX_FMA);
		int flops = 2 * LANES(PRECISION_FP64, width);
		if (!roof) {
			roof = roofs_find_compute(roofs, conditions->threads, PRECISION_FP64, width,
						  MIX_MUL_ADD);
			flops /= 2;
		}
		if (!roof)
			continue;
		double instructions = 0.9 * roof->gflops / conditions->ghz / conditions->cores / flops;
		most = fmax(most, flops * (instructions <= 0.5 ? 0.5 : ceil(instructions)));
	}
	return most;
}

// Returns the clock. With `only_undisturbed`, benchmarks that never had all their CPUs at once are left out.
static double record_benchmarks(const struct survey *survey, bool only_undisturbed, struct roofs *roofs)
{
	const struct benchmark_plan *plan = &survey->plan;
	double ghz = NAN;
	for (size_t i = 0; i < plan->benchmark_count; i++) {
		const struct benchmark *benchmark = &plan->benchmarks[i];
		const struct best_rates *rates = &survey->rates[i];
		const struct arithmetic_kernel *kernel = benchmark->arithmetic;
		enum access access = benchmark->stream ? benchmark->stream->access : ACCESS_TRIAD;
		double rate = (only_undisturbed ? rates->best[0] : best_rates_top(rates)) / 1e9;
		if (benchmark->kind == BENCHMARK_CLOCK && rate > 0)
			ghz = rate / plan->threads;
		else if (benchmark->kind == BENCHMARK_ARITHMETIC)
			raise_compute(roofs,
				      (struct compute_roof){plan->threads, kernel->precision, kernel->width,
							    kernel->mix, rate, best_rates_spread(rates)});
		else if (benchmark->kind == BENCHMARK_INTEGER)
			raise_integer(roofs, plan->threads, benchmark->integer, rates);
		else if (benchmark->kind == BENCHMARK_STREAM || benchmark->kind == BENCHMARK_PRODUCTS)
			raise_memory(roofs, (struct memory_roof){plan->threads, benchmark->level, access,
								 rate, best_rates_spread(rates),
								 plan_working_set(plan, benchmark->level)});
	}
	return ghz;
}

static void record_survey(const struct survey *survey, bool busy, struct roofs *roofs)
{
	const struct benchmark_plan *plan = &survey->plan;
	const struct roof_conditions *found = roofs_find_conditions(roofs, plan->threads);
	struct roof_conditions old = found ? *found : (struct roof_conditions){.ghz = NAN, .busy = true};
	if (old.busy && !busy) {
		roofs_remove(roofs, plan->threads);
		old.ghz = NAN;
	}
	double ghz = record_benchmarks(survey, !old.busy, roofs);
	order_levels(roofs, plan->threads);
	if (plan->threads == 1 && !busy)
		roofs->usable_last_cache = usable_last_cache(survey, roofs);

	struct roof_conditions conditions = {.threads = plan->threads,
					     .cores = plan->cores,
					     .ghz = fmax(ghz, old.ghz),
					     .measured_at = host_time(),
					     .measurements = old.measurements + 1,
					     .busy = busy && old.busy,
					     .cramped = plan->cramped};
	conditions.flops_per_cycle = flops_per_cycle(roofs, &conditions);
	roofs_set_conditions(roofs, conditions);
}

void findings_record(const struct survey *surveys, int count, double cpu_quota, struct roofs *roofs)
{
	// If any survey was disturbed, all count as busy. Another task may leave the one-thread survey its
	// CPU, and still take cache and bandwidth from it.
	const double quiet_cpu_share = 0.85;
	bool busy = false;
	for (int i = 0; i < count; i++)
		busy |= surveys[i].cpu_share < quiet_cpu_share * fmin(1, cpu_quota / surveys[i].plan.threads);
	for (int i = 0; i < count; i++)
		record_survey(&surveys[i], busy, roofs);
}

void findings_raise_to_sweep(const struct survey *survey, struct roofs *roofs)
{
	record_benchmarks(survey, true, roofs);
	order_levels(roofs, survey->plan.threads);
}

void findings_record_sweep(const struct survey *survey, const struct roofs *roofs, struct sweep *sweep)
{
	const struct benchmark_plan *plan = &survey->plan;
	for (size_t i = 0; i < plan->benchmark_count; i += PREFETCH_COUNT) {
		double gb_per_s = 0;
		for (enum prefetch prefetch = 0; prefetch < PREFETCH_COUNT; prefetch++)
			gb_per_s = fmax(gb_per_s, best_rates_top(&survey->rates[i + prefetch]) / 1e9);
		if (gb_per_s > 0)
			sweep_add(sweep, roofs, plan->threads, plan->streams->width(),
				  plan->benchmarks[i].multiplies, gb_per_s);
	}
}
