// The table of regions, and the agent on a made-up clock and counters.
#include "samples.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "pmu/region_readings.h"

// The agent is built apart from the host's code.
#include "pmu/agent/agent.c" // NOLINT(bugprone-suspicious-include)

static struct connection connection;
static struct {
	uint64_t now_ns, flops, reading_ns, readings;
} world;

struct connection *connection_get(struct rlprof_link_ *link __attribute__((unused)))
{
	return &connection;
}

bool connection_has_counters(struct rlprof_link_ *link __attribute__((unused)),
			     const struct connection *unused __attribute__((unused)))
{
	return true;
}

static long fake_system_call(long number, ...)
{
	if (number != SYS_read)
		return 1;
	va_list arguments;
	va_start(arguments, number);
	(void)va_arg(arguments, long);
	*(struct reading *)va_arg(arguments, long) =
		(struct reading){world.flops, world.now_ns, world.now_ns};
	va_end(arguments);
	world.now_ns += world.reading_ns;
	world.readings++;
	return sizeof(struct reading);
}

static int fake_clock(int clock __attribute__((unused)), void *time)
{
	*(struct timespec *)time =
		(struct timespec){(time_t)(world.now_ns / 1000000000), (long)(world.now_ns % 1000000000)};
	return 0;
}

static int set_up(void **state __attribute__((unused)))
{
	connection.shared = mmap(NULL, sizeof(*connection.shared), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	connection.shared->kind_starts[KIND_UNCORE] = connection.shared->kind_starts[KIND_COUNT] = 1;
	memset(&world, 0, sizeof(world));
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	return munmap(connection.shared, sizeof(*connection.shared));
}

// Does one flop a nanosecond, in the region and as long again outside it.
static void run_call(uint64_t ns)
{
	struct rlprof_link_ link = {.system_call = fake_system_call, .read_clock = fake_clock};
	for (unsigned request = RLPROF_BEGIN_; request <= RLPROF_END_; request++) {
		agent_mark(&link, request, "a", 1);
		world.now_ns += ns;
		world.flops += ns;
	}
}

static struct estimate counted_flops(void)
{
	struct counter counter = {.total = {world.flops, world.now_ns, world.now_ns}};
	struct estimate doubt = region_readings_load(
		&(struct counters){.items = &counter, .count = 1}, KIND_CORE, connection.shared,
		region_find(&connection.shared->table, "a", 1), world.now_ns);
	double flops = (double)counter.recent.count;
	return (struct estimate){flops, flops * doubt.low, flops * doubt.high};
}

static void cheap_counters_are_read_at_every_call(void **state __attribute__((unused)))
{
	world.reading_ns = 1000;
	for (uint64_t call = 1; call <= 1000; call++)
		run_call(call);
	struct estimate flops = counted_flops();
	assert_true(flops.low == 500500 && flops.high == 500500);
}

static void slow_counters_are_read_at_every_long_call(void **state __attribute__((unused)))
{
	world.reading_ns = 100000;
	for (int call = 0; call < 1000; call++)
		run_call(20000000);
	assert_int_equal(world.readings, 2000);
}

static void short_calls_are_sampled_within_the_budget(void **state __attribute__((unused)))
{
	world.reading_ns = 100000;
	for (int call = 0; call < 100000; call++)
		run_call(50000);
	assert_in_range(world.readings * world.reading_ns, 5e9 * 0.01, 5e9 * 0.03);
	struct estimate flops = counted_flops();
	assert_true(flops.value == 5e9 && flops.low < 5e9 && flops.high > 5e9);
}

static void a_long_call_that_the_sample_missed_still_counts(void **state __attribute__((unused)))
{
	world.reading_ns = 100000;
	for (int call = 0; call < 1000; call++)
		run_call(call == 999 ? 1000000000 : 1000);
	assert_in_range(counted_flops().value, 1.0e9, 1.002e9);
}

static void an_open_interval_lasts_until_the_last_reading(void **state __attribute__((unused)))
{
	interval_sum sum = 0;
	assert_int_equal(interval_sum_total(sum, 9), 0);
	interval_sum_begin(&sum, 0);
	assert_int_equal(interval_sum_total(sum, 9), 9);
	interval_sum_end(&sum, 4);
	assert_int_equal(interval_sum_total(sum, 9), 4);
	interval_sum_begin(&sum, 4);
	assert_int_equal(interval_sum_total(sum, 9), 9);
}

static void every_name_keeps_a_place_of_its_own_until_the_table_is_full(void **state __attribute__((unused)))
{
	struct region_table *table = &connection.shared->table;
	for (int i = 0; i < 2 * MAX_REGIONS; i++) {
		char name[16];
		int id = region_find(table, name, snprintf(name, sizeof(name), "%d", i % MAX_REGIONS));
		assert_in_range(id, 0, MAX_REGIONS - 1);
		assert_string_equal(table->regions[id].name, name);
	}
	assert_false(table->overflowed);
	assert_true(region_find(table, "one more", 8) == NO_REGION && table->overflowed);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(cheap_counters_are_read_at_every_call),
		TEST(slow_counters_are_read_at_every_long_call),
		TEST(short_calls_are_sampled_within_the_budget),
		TEST(a_long_call_that_the_sample_missed_still_counts),
		TEST(an_open_interval_lasts_until_the_last_reading),
		TEST(every_name_keeps_a_place_of_its_own_until_the_table_is_full),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
