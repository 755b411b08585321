// The arithmetic of the PMU backend: scaling, planning, encoding, and the self-test's verdict.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include <cmocka.h>

#include "pmu/plan.h"
#include "pmu/platform.h"
#include "pmu/scaling.h"
#include "pmu/table.h"
#include "pmu/trial.h"
#include "pmu/uncore.h"

static unsigned short seed[3] = {1, 2, 3};

static int random_between(int low, int high)
{
	return low + (int)(erand48(seed) * (high - low + 1));
}

static void exact_scaled_and_never_ran_stay_apart(void **state)
{
	(void)state;
	struct estimate exact = scale_reading((struct reading){70, 1000, 1000}, 1);
	assert_true(exact.value == 70 && exact.low == 70 && exact.high == 70);
	struct estimate scaled = scale_reading((struct reading){70, 1000, 250}, 1);
	assert_true(scaled.value == 280 && scaled.low >= 70 && scaled.low < 280 && scaled.high > 280);
	assert_true(isnan(scale_reading((struct reading){0, 1000, 0}, 1).value));
	assert_true(
		scale_reading((struct reading){UINT64_C(1) << 62, UINT64_C(1) << 50, UINT64_C(1) << 49}, 1)
			.value == 0x1p63);
}

// Programs of random phases, of which a counter sees every second, third or fourth turn of 4 ms.
static void the_range_of_a_scaled_count_holds_the_truth(void **state)
{
	(void)state;
	enum { PROGRAMS = 1000, TURN_NANOSECONDS = 4000000 };
	int held = 0;
	for (int program = 0; program < PROGRAMS; program++) {
		int turns = random_between(4, 500), groups = random_between(2, 4),
		    own_turn = random_between(0, groups - 1);
		int phase_length = random_between(1, 30), rate = 1000;
		struct reading reading = {0};
		double truth = 0;
		for (int turn = 0; turn < turns; turn++) {
			if (random_between(1, phase_length) == 1)
				rate = random_between(0, 1) * random_between(1, 2000);
			truth += rate;
			reading.enabled += TURN_NANOSECONDS;
			if (turn % groups == own_turn) {
				reading.running += TURN_NANOSECONDS;
				reading.count += rate;
			}
		}
		struct estimate estimate = scale_reading(reading, turns * 0.004);
		held += estimate.low <= truth && truth <= estimate.high;
	}
	assert_in_range(held, 0.9 * PROGRAMS, PROGRAMS);
}

static void a_negative_weight_swaps_the_ends_of_a_range(void **state)
{
	(void)state;
	struct estimate sum = exactly(100);
	estimate_add(&sum, -2, (struct estimate){10, 5, 60});
	assert_true(sum.value == 80 && sum.low == -20 && sum.high == 90);
	assert_true(estimate_not_negative(sum).low == 0);
	assert_true(isnan(estimate_not_negative(exactly(NAN)).value));
}

static struct counters made_of(const struct pmu_event *event, int count)
{
	struct counters counters = {0};
	while (count-- > 0)
		counters_append(&counters, &(struct counter){.event = event, .cpu = -1, .fd = -1});
	return counters;
}

static void assert_groups_fit(const struct counter_plan *plan, int counters)
{
	int groups = 0, used = 0;
	for (size_t i = 0; i < plan->counters.count; i++) {
		const struct counter *counter = &plan->counters.items[i];
		groups += !counter->joins_group;
		used = counter->event->counters + (counter->joins_group ? used : 0);
		assert_in_range(used, 1, counters);
	}
	assert_int_equal(groups, plan->group_count);
}

static void samples_take_the_room_of_whole_sets_of_cache_events_alone(void **state)
{
	(void)state;
	const struct pmu_event wide = {.counters = 2}, narrow = {.counters = 1};
	const struct event_set flops = {.role = ROLE_FLOPS}, fills = {.role = ROLE_CACHE},
			       writes = {.role = ROLE_CACHE};
	struct counter counters[] = {{.event = &wide, .set = &flops},
				     {.event = &narrow, .set = &fills},
				     {.event = &narrow, .set = &writes},
				     {.event = &narrow, .set = &writes}};
	// By the number of counters that the PMU has, from 5.
	const struct sampling_room rooms[] = {{2, 1}, {2, 1}, {4, 1}, {4, 1}, {4, 2}};
	for (int available = 5; available <= 9; available++) {
		struct sampling_room room = plan_room_for_samples(&(struct counter_plan){
			.counters = {.items = counters, .count = 4}, .available = available});
		assert_int_equal(room.kept, rooms[available - 5].kept);
		assert_int_equal(room.at_once, rooms[available - 5].at_once);
	}
	assert_int_equal(
		plan_room_for_samples(
			&(struct counter_plan){.counters = {.items = counters, .count = 1}, .available = 3})
			.at_once,
		0);
}

static void plans_fit_and_extras_never_add_a_group(void **state)
{
	(void)state;
	for (int round = 0; round < 2000; round++) {
		struct pmu_event flop = {.counters = random_between(1, 2)}, other = {.counters = 1};
		struct counters sets[] = {
			made_of(&flop, random_between(1, 5)), made_of(&other, random_between(1, 3)),
			made_of(&flop, random_between(5, 8)), made_of(&other, random_between(1, 3))};
		struct plan_request request = {.counters = random_between(1, 10),
					       .can_multiplex = random_between(0, 1),
					       .flops = &sets[0],
					       .dram = &sets[1]};
		int needed = flop.counters * (request.can_multiplex ? 1 : (int)sets[0].count);
		struct counter_plan bare = {0}, full = {0};
		assert_int_equal(plan_make(&request, &bare), needed <= request.counters);
		request.flops_by_precision = &sets[2];
		request.caches[QUANTITY_L2_READ] = request.caches[QUANTITY_L2_WRITE] = &sets[3];
		plan_make(&request, &full);
		assert_groups_fit(&full, request.counters);
		assert_int_equal(full.group_count, bare.group_count);
		assert_true(request.can_multiplex ? full.has_dram || !full.group_count
						  : full.group_count <= 1);
		counters_release(&bare.counters);
		counters_release(&full.counters);
		for (size_t i = 0; i < sizeof(sets) / sizeof(sets[0]); i++)
			counters_release(&sets[i]);
	}
}

static void split_fields_take_their_bits_in_order(void **state)
{
	(void)state;
	for (int round = 0; round < 500; round++) {
		uint64_t value = random_between(0, (1 << 15) - 1);
		struct encoding encoding = {0};
		assert_int_equal(encode_field("config:0-7,32-35,59-60", value, &encoding), value < 1 << 14);
		assert_int_equal(encoding.config[0],
				 (value & 0xff) | (value >> 8 & 0xf) << 32 | (value >> 12 & 3) << 59);
	}
	struct encoding encoding = {0};
	assert_true(encode_field("config1:0-63", UINT64_MAX, &encoding) &&
		    encode_field("config2:5", 1, &encoding));
	assert_true(encoding.config[0] == 0 && encoding.config[1] == UINT64_MAX && encoding.config[2] == 32);
	assert_false(encode_field("flags:0-7", 1, &encoding));
}

static enum failure_cause verdict_on(double counted)
{
	struct trials made = {0}, loaded;
	trials_add(&made, "the flops", 1000, counted, 0.95, 1.05);
	json_t *json = trials_to_json(&made);
	assert_true(trials_from_json(json, &loaded));
	json_decref(json);
	struct failure failure = {0};
	trials_judge(&loaded, NULL, &failure);
	return failure.cause;
}

static void saved_trials_pass_only_the_right_count(void **state)
{
	(void)state;
	assert_int_equal(verdict_on(1016), FAILURE_NONE);
	assert_int_equal(verdict_on(0), FAILURE_SELF_TEST);
	assert_int_equal(verdict_on(500), FAILURE_SELF_TEST);
	assert_int_equal(verdict_on(3000), FAILURE_SELF_TEST);
	assert_int_equal(verdict_on(NAN), FAILURE_NEVER_RAN);
}

static void the_vector_length_is_that_of_the_cpu(void **state)
{
	(void)state;
	uint64_t bytes = 16;
#if defined(__aarch64__)
	if (getauxval(AT_HWCAP) & HWCAP_SVE)
		__asm__(".arch_extension sve\n\tcntb %0" : "=r"(bytes));
#endif
	assert_int_equal(platform_vector_granules(), bytes / 16);
}

static void idle_traffic_covers_the_channels_that_had_no_turn(void **state)
{
	(void)state;
	const struct pmu_event read = {.quantity = QUANTITY_DRAM_READ},
			       write = {.quantity = QUANTITY_DRAM_WRITE};
	const struct reading whole_window = {10, 2000000, 2000000}, half_window = {15, 2000000, 1000000};
	const struct reading no_turn = {0, 2000000, 0};
	struct counter channels[] = {
		{.event = &read, .weight = 64, .recent = whole_window},
		{.event = &read, .weight = 64, .recent = half_window},
		{.event = &read, .weight = 64, .recent = no_turn},
		{.event = &write, .weight = 64, .recent = no_turn},
	};
	// The two that ran saw 5,000 and 15,000 lines a second.
	struct idle_traffic idle =
		uncore_idle_traffic(&(struct counters){.items = channels, .count = 4}, NULL);
	assert_int_equal(lround(idle.bytes_per_second[QUANTITY_DRAM_READ]), 3 * 10000 * 64);
	assert_int_equal(lround(idle.bytes_per_second[QUANTITY_DRAM_WRITE]), 10000 * 64);
	idle = uncore_idle_traffic(&(struct counters){.items = &channels[2], .count = 2}, NULL);
	assert_true(idle.bytes_per_second[QUANTITY_DRAM_READ] == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exact_scaled_and_never_ran_stay_apart),
		cmocka_unit_test(the_range_of_a_scaled_count_holds_the_truth),
		cmocka_unit_test(a_negative_weight_swaps_the_ends_of_a_range),
		cmocka_unit_test(samples_take_the_room_of_whole_sets_of_cache_events_alone),
		cmocka_unit_test(plans_fit_and_extras_never_add_a_group),
		cmocka_unit_test(split_fields_take_their_bits_in_order),
		cmocka_unit_test(saved_trials_pass_only_the_right_count),
		cmocka_unit_test(idle_traffic_covers_the_channels_that_had_no_turn),
		cmocka_unit_test(the_vector_length_is_that_of_the_cpu),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
