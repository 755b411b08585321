// Placement and plans, on machines that hwloc makes up.
#include "samples.h"

#include "machine/allotment.h"
#include "machine/survey.h"

#define MIB (1024.0 * 1024)
#define PLENTY 1e12

// Two sockets of 96 cores, as with EPYC 9654; two of 56, as with Xeon 8480+; and an Arm server without L3.
#define EPYC "pack:2 [numa] l3:12(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 pu:2"
#define XEON "pack:2 [numa] l3:1(size=110100480) l2:56(size=2097152) l1d:1(size=49152) core:1 pu:2"
#define ARM "pack:1 [numa] l2:80(size=1048576) l1d:1(size=65536) core:1 pu:1"
#define LAPTOP "pack:1 [numa] l3:1(size=8388608) l2:4(size=262144) l1d:1(size=32768) core:1 pu:2"
#define NO_CACHES "pack:1 core:4 pu:1"

static void allow(struct allotment *allotment, int first, int last)
{
	cpu_set_t allowed;
	CPU_ZERO(&allowed);
	for (int cpu = first; cpu <= last; cpu++)
		CPU_SET(cpu, &allowed);
	topology_release(&allotment->placement);
	allotment->placement = topology_placement(&allotment->whole, &allowed, sizeof(allowed));
	allotment->most_threads = allotment->placement.count;
}

static struct allotment whole_machine(const char *description)
{
	struct allotment allotment = {.cpu_name = xstrdup("Sample CPU"), .memory = PLENTY};
	assert_true(topology_discover(description, &allotment.whole));
	allow(&allotment, 0, allotment.whole.count - 1);
	return allotment;
}

static struct benchmark_plan plan_for(const char *description, int threads, double memory)
{
	struct allotment allotment = whole_machine(description);
	struct benchmark_plan plan =
		plan_threads(&allotment.placement, threads ? threads : allotment.most_threads, memory);
	plan_add_roof_benchmarks(&plan);
	allotment_release(&allotment);
	return plan;
}

static int benchmarks_at(const struct benchmark_plan *plan, enum level level)
{
	int count = 0;
	for (size_t i = 0; i < plan->benchmark_count; i++)
		count += plan->benchmarks[i].kind == BENCHMARK_STREAM && plan->benchmarks[i].level == level;
	return count;
}

static void threads_spread_over_nodes_caches_and_cores(void **state)
{
	(void)state;
	struct allotment epyc = whole_machine(EPYC);
	assert_int_equal(epyc.placement.count, 384);
	assert_int_equal(topology_instances(&epyc.placement, 2, SHARED_NODE), 2);
	assert_int_equal(topology_instances(&epyc.placement, 24, SHARED_L3), 24);
	assert_int_equal(topology_instances(&epyc.placement, 192, SHARED_CORE), 192);
	assert_int_equal(topology_instances(&epyc.placement, 384, SHARED_CORE), 192);
	allotment_release(&epyc);
}

static void threads_keep_to_the_cpu_set(void **state)
{
	(void)state;
	struct allotment epyc = whole_machine(EPYC);
	allow(&epyc, 14, 17);
	static const int expected[] = {14, 16, 15, 17};
	assert_int_equal(epyc.placement.count, ARRAY_LENGTH(expected));
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
		assert_int_equal(epyc.placement.cpus[i].number, expected[i]);
	allotment_release(&epyc);
}

static void fast_cores_come_before_slow_ones_and_second_threads_last(void **state)
{
	(void)state;
	struct allotment hybrid = whole_machine(LAPTOP);
	for (int cpu = 0; cpu < 4; cpu++)
		hybrid.whole.cpus[cpu].slowness = 1;
	allow(&hybrid, 0, 7);
	static const int expected[] = {4, 6, 0, 2, 5, 7, 1, 3};
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
		assert_int_equal(hybrid.placement.cpus[i].number, expected[i]);
	allotment_release(&hybrid);
}

static void check_working_sets(const struct topology *placement, int threads)
{
	struct benchmark_plan plan = plan_threads(placement, threads, PLENTY);
	const struct logical_cpu *cpu = &placement->cpus[0];
	double room[LEVEL_DRAM];
	for (int level = 0; level < LEVEL_DRAM; level++)
		room[level] = (double)cpu->size[SHARED_L1 + level] /
			      topology_sharers(placement, threads, cpu, SHARED_L1 + level);
	const size_t *set = plan.slots[0].working_set;
	assert_true(set[LEVEL_L1] > 0 && set[LEVEL_L1] < room[LEVEL_L1]);
	assert_true(set[LEVEL_L2] >= 3 * room[LEVEL_L1] && set[LEVEL_L2] <= room[LEVEL_L2] / 2);
	assert_true(set[LEVEL_L3] > 1.4 * room[LEVEL_L2] && set[LEVEL_L3] < room[LEVEL_L2] + room[LEVEL_L3]);
	double last_caches = (double)cpu->size[SHARED_L3] * topology_instances(placement, threads, SHARED_L3);
	assert_true(plan_working_set(&plan, LEVEL_DRAM) >= 3.9 * last_caches);
	assert_false(plan.cramped);
	plan_release(&plan);
}

static void each_working_set_fits_its_level_and_not_the_one_above(void **state)
{
	(void)state;
	static const char *const machines[] = {EPYC, XEON, LAPTOP};
	for (size_t i = 0; i < ARRAY_LENGTH(machines); i++) {
		struct allotment machine = whole_machine(machines[i]);
		for (int threads = machine.most_threads; threads > 0; threads = threads * 2 / 3)
			check_working_sets(&machine.placement, threads);
		allotment_release(&machine);
	}
}

static void first_use_takes_under_20_seconds_on_the_largest_machines(void **state)
{
	(void)state;
	static const char *const machines[] = {EPYC, XEON, ARM};
	for (size_t i = 0; i < ARRAY_LENGTH(machines); i++) {
		struct benchmark_plan one = plan_for(machines[i], 1, PLENTY),
				      all = plan_for(machines[i], 0, PLENTY);
		double seconds = survey_longest_seconds(&one) + survey_longest_seconds(&all);
		assert_true(seconds < 20);
		plan_release(&one);
		plan_release(&all);
	}
}

static void a_missing_level_gets_no_roof(void **state)
{
	(void)state;
	struct benchmark_plan arm = plan_for(ARM, 0, PLENTY), unknown = plan_for(NO_CACHES, 0, PLENTY);
	assert_true(benchmarks_at(&arm, LEVEL_L2) > 0 && benchmarks_at(&arm, LEVEL_L3) == 0);
	assert_true(benchmarks_at(&unknown, LEVEL_L1) == 0 && benchmarks_at(&unknown, LEVEL_DRAM) > 0);
	// Its buffers must overflow whatever cache the machine has not reported, such as a Xeon's.
	assert_true(plan_working_set(&unknown, LEVEL_DRAM) > 2 * 105 * MIB);
	plan_release(&arm);
	plan_release(&unknown);
}

static void buffers_stay_within_a_small_memory_limit(void **state)
{
	(void)state;
	for (int mib = 8; mib <= 512; mib *= 2) {
		struct benchmark_plan plan = plan_for(EPYC, 4, mib * MIB);
		assert_true(plan_working_set(&plan, LEVEL_DRAM) <= mib * MIB);
		assert_true(plan.slots[0].working_set[LEVEL_L3] <= plan.slots[0].working_set[LEVEL_DRAM]);
		assert_int_equal(plan.cramped, mib < 3 * 4 * 33);
		plan_release(&plan);
	}
}

static uint64_t key_for(const char *description, int first, int last)
{
	struct allotment allotment = whole_machine(description);
	allow(&allotment, first, last);
	uint64_t key = allotment_key(&allotment);
	allotment_release(&allotment);
	return key;
}

static void cpu_sets_of_one_shape_share_their_roofs(void **state)
{
	(void)state;
	uint64_t one_core = key_for(EPYC, 0, 1);
	assert_true(one_core == key_for(EPYC, 200, 201));
	assert_true(one_core != key_for(EPYC, 1, 2));
	assert_true(one_core != key_for(EPYC, 0, 0));
	assert_true(one_core != key_for(XEON, 0, 1));
	assert_true(key_for(EPYC, 1, 2) != key_for(EPYC, 15, 16));
}

static void other_cpus_quotas_and_scarce_memory_have_roofs_of_their_own(void **state)
{
	(void)state;
	struct allotment laptop = whole_machine(LAPTOP), renamed = laptop, throttled = laptop,
			 scarce = laptop, less = laptop;
	renamed.cpu_name = "Other CPU";
	throttled.most_threads = 2;
	scarce.memory = 16 * MIB;
	less.memory = PLENTY / 2;
	uint64_t key = allotment_key(&laptop);
	assert_true(key != allotment_key(&renamed) && key != allotment_key(&throttled) &&
		    key != allotment_key(&scarce));
	assert_true(key == allotment_key(&less));
	allotment_release(&laptop);
}

static void a_saved_topology_comes_back_whole_or_not_at_all(void **state)
{
	(void)state;
	struct allotment xeon = whole_machine(XEON);
	json_t *json = topology_to_json(&xeon.whole);
	struct topology loaded;
	assert_true(topology_from_json(json, &loaded));
	assert_int_equal(loaded.count, xeon.whole.count);
	assert_int_equal(loaded.instance_limit, xeon.whole.instance_limit);
	assert_memory_equal(loaded.cpus, xeon.whole.cpus, loaded.count * sizeof(*loaded.cpus));
	topology_release(&loaded);

	json_array_set_new(json_array_get(json, 7), 2, json_integer(-1));
	assert_false(topology_from_json(json, &loaded));
	assert_false(topology_from_json(NULL, &loaded));
	json_decref(json);
	allotment_release(&xeon);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_spread_over_nodes_caches_and_cores),
		cmocka_unit_test(threads_keep_to_the_cpu_set),
		cmocka_unit_test(fast_cores_come_before_slow_ones_and_second_threads_last),
		cmocka_unit_test(each_working_set_fits_its_level_and_not_the_one_above),
		cmocka_unit_test(first_use_takes_under_20_seconds_on_the_largest_machines),
		cmocka_unit_test(a_missing_level_gets_no_roof),
		cmocka_unit_test(buffers_stay_within_a_small_memory_limit),
		cmocka_unit_test(cpu_sets_of_one_shape_share_their_roofs),
		cmocka_unit_test(other_cpus_quotas_and_scarce_memory_have_roofs_of_their_own),
		cmocka_unit_test(a_saved_topology_comes_back_whole_or_not_at_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
