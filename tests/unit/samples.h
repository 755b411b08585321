// Round-numbered counts and roofs for the tests of the model and its reports.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "model/parts.h"
#include "model/roofs.h"
#include "util/util.h"

#define assert_near(got, want) assert_true(fabs((got) - (want)) <= 1e-9 * fabs((double)(want)))

// One thread: 5 GFlop/s scalar, 20 in vectors, and 200, 100, 50 and 10 GB/s. Four threads have four times
// that.
static inline struct roofs sample_roofs(void)
{
	static const double gb_per_s[LEVEL_COUNT] = {200, 100, 50, 10};
	struct roofs roofs = {.cpu = xstrdup("Sample CPU"), .caches = {32 << 10, 1 << 20, 32 << 20}};
	for (int threads = 1; threads <= 4; threads *= 4) {
		roofs_set_compute(&roofs, (struct compute_roof){.threads = threads,
								.width = WIDTH_SCALAR,
								.mix = MIX_FMA,
								.gflops = 5.0 * threads});
		roofs_set_compute(&roofs, (struct compute_roof){.threads = threads,
								.width = WIDTH_256,
								.mix = MIX_FMA,
								.gflops = 20.0 * threads});
		for (enum level level = 0; level < LEVEL_COUNT; level++)
			roofs_set_memory(&roofs, (struct memory_roof){.threads = threads,
								      .level = level,
								      .gb_per_s = gb_per_s[level] * threads});
	}
	return roofs;
}

static inline void set_flops(struct counts *counts, double flops, enum precision precision, enum width width)
{
	memset(counts->flops_by_precision, 0, sizeof(counts->flops_by_precision));
	memset(counts->flops_by_width, 0, sizeof(counts->flops_by_width));
	memset(counts->flops_by_operation, 0, sizeof(counts->flops_by_operation));
	counts->flops = exactly(flops);
	counts->flops_by_precision[precision] = counts->flops_by_width[precision][width] = flops;
	counts->flops_by_operation[precision][width][OPERATION_FMA] = flops;
}

// One busy thread that does vector FMAs on doubles, and reads every byte from DRAM.
static inline struct measurement sample_run(double seconds, double flops, double bytes)
{
	struct measurement run = {.flop_source = FLOPS_FROM_INSTRUMENT,
				  .dram_source = DRAM_FROM_SIMULATION,
				  .simulated_caches = {32 << 10, 1 << 20, 32 << 20},
				  .user_seconds = seconds};
	run.total.seconds = exactly(seconds);
	run.total.working_seconds = seconds;
	set_flops(&run.total, flops, PRECISION_FP64, WIDTH_256);
	run.total.dram_bytes = (struct estimate){bytes, bytes, fmax(bytes, 64)};
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		run.total.traffic[level].read = bytes;
	return run;
}

static inline struct part *add_function(struct measurement *run, const char *name, double seconds,
					double flops, double bytes)
{
	struct part *function = parts_add(&run->functions, name);
	function->point.counts = sample_run(seconds, flops, bytes).total;
	counts_add(&run->total, &function->point.counts);
	return function;
}

// The model gives the measured time, and the cause would save this share of it. The evidence is the caller's
// to fill in.
static inline struct evidence *add_cause(struct counts *counts, enum cause cause, double share)
{
	struct causes *causes = &counts->causes;
	struct evidence *evidence = evidence_new();
	causes->modelled_work = causes->replayed_work = counts->working_seconds;
	causes->saved[cause] = share;
	causes->evidence[cause] = evidence;
	if (cause < FIRST_CORE_CAUSE)
		causes->perfect_memory = fmax(causes->perfect_memory, share);
	else if (cause < FIRST_MEASURED_CAUSE)
		causes->perfect_core = fmax(causes->perfect_core, share);
	return evidence;
}
