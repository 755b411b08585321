#include "samples.h"

#include "model/joint.h"

static const double flops = 1e9, reads = 3e9, writes = 1e9, core_gb_per_s = 10;

// A triad whose simulated bytes are known to 4%, and which counters watched without error.
static struct measurement watched_triad(enum dram_source source)
{
	struct measurement run = sample_run(1, flops, reads + writes);
	run.total.dram_bytes = (struct estimate){4e9, 3.84e9, 4.16e9};
	run.total.traffic[LEVEL_DRAM] = (struct traffic){reads, writes};
	run.total.traffic[LEVEL_L3].written = 2 * writes;
	run.joint.dram_source = source;
	struct counts *measured = &run.joint.measured;
	counts_init(measured);
	measured->flops = exactly(flops);
	measured->dram_bytes = exactly(source == DRAM_FROM_UNCORE ? reads + writes : reads);
	measured->traffic[LEVEL_DRAM] = (struct traffic){reads, source == DRAM_FROM_UNCORE ? writes : NAN};
	return run;
}

static struct measurement triad_with_reads(struct estimate measured)
{
	struct measurement run = watched_triad(DRAM_FROM_CORE_EVENTS);
	run.joint.measured.dram_bytes = measured;
	run.joint.measured.traffic[LEVEL_DRAM].read = measured.value;
	return run;
}

// Returns the total's DRAM bytes.
static struct estimate settle(struct measurement run, enum dram_source expected)
{
	struct result result;
	result_init(&result, (char *[]){"triad", NULL}, &run);
	joint_settle(&result, core_gb_per_s);
	assert_int_equal(result.dram_source, expected);
	struct estimate bytes = result.total.counts.dram_bytes;
	result_release(&result);
	return bytes;
}

static void test_precise_counters_give_the_total(void **state __attribute__((unused)))
{
	struct measurement run = watched_triad(DRAM_FROM_UNCORE);
	run.joint.translator_seconds = 0.05;
	assert_near(settle(run, DRAM_FROM_UNCORE).low, 3.5e9);
	run = triad_with_reads(exactly(3.1e9));
	assert_near(settle(run, DRAM_FROM_CORE_EVENTS_AND_SIMULATION).value, 4.1e9);
}

static void test_vague_counters_must_contradict_the_simulation(void **state __attribute__((unused)))
{
	// The self-test saw 0.72 times the truth.
	struct estimate biased = {0.72 * reads, 0.72 * reads, reads};
	assert_near(settle(triad_with_reads(biased), DRAM_FROM_SIMULATION).value, 4e9);
	settle(triad_with_reads(estimate_scaled(biased, 2)), DRAM_FROM_CORE_EVENTS_AND_SIMULATION);
}

static void test_counters_that_stopped_are_not_believed(void **state __attribute__((unused)))
{
	settle(triad_with_reads((struct estimate){0, 0, 64}), DRAM_FROM_SIMULATION);
	struct measurement run = triad_with_reads(exactly(reads / 2));
	settle(run, DRAM_FROM_CORE_EVENTS_AND_SIMULATION);
	run.joint.measured.flops = exactly(flops / 2);
	settle(run, DRAM_FROM_SIMULATION);
}

static void test_simulated_writes_are_doubted_with_the_simulated_reads(void **state __attribute__((unused)))
{
	struct estimate cached = settle(triad_with_reads(exactly(1e8)), DRAM_FROM_CORE_EVENTS_AND_SIMULATION);
	assert_near(cached.low, 1e8);
	assert_near(cached.value, 1.1e9);
	struct estimate evicted =
		settle(triad_with_reads(exactly(9e9)), DRAM_FROM_CORE_EVENTS_AND_SIMULATION);
	assert_near(evicted.value, 10e9);
	assert_near(evicted.high, 12.04e9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_precise_counters_give_the_total),
		cmocka_unit_test(test_vague_counters_must_contradict_the_simulation),
		cmocka_unit_test(test_counters_that_stopped_are_not_believed),
		cmocka_unit_test(test_simulated_writes_are_doubted_with_the_simulated_reads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
