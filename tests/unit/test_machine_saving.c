// Several rlprofs share one file of roofs. This links a store and a survey of its own in place of the real
// ones.
#include "samples.h"

#include "machine/core_survey.h"
#include "machine/machine.h"
#include "machine/store.h"
#include "machine/survey.h"

// Whenever the lock is free, another rlprof adds 1 to a roof for so many threads.
enum { OTHERS_THREADS = 5000 };
static const double roof_rate = 1e9, sweep_rate = 1e10, arithmetic_rate = 1e12;

static json_t *saved_roofs;
static bool is_locked;
static int saves_by_other;

static bool names_roofs(const char *name)
{
	return strncmp(name, "roofs-", strlen("roofs-")) == 0;
}

static struct roofs read_saved(void)
{
	struct roofs roofs;
	assert_null(roofs_from_json(saved_roofs, &roofs));
	return roofs;
}

static double others_roof(const struct roofs *roofs)
{
	const struct compute_roof *roof =
		roofs_find_compute(roofs, OTHERS_THREADS, PRECISION_FP64, WIDTH_128, MIX_ADD);
	return roof ? roof->gflops : 0;
}

json_t *store_load(const char *name)
{
	return names_roofs(name) ? json_incref(saved_roofs) : NULL;
}

bool store_save(const char *name, json_t *json)
{
	if (names_roofs(name)) {
		assert_true(is_locked);
		json_decref(saved_roofs);
		saved_roofs = json_incref(json);
	}
	json_decref(json);
	return true;
}

char *store_path(const char *name)
{
	return xstrdup(name);
}

char *store_name_for_host(const char *suffix)
{
	return xstrdup(suffix);
}

int store_lock(void)
{
	assert_false(is_locked);
	is_locked = true;
	return 0;
}

void store_unlock(int lock)
{
	(void)lock;
	is_locked = false;
	struct roofs roofs = read_saved();
	roofs_set_compute(&roofs, (struct compute_roof){OTHERS_THREADS, PRECISION_FP64, WIDTH_128, MIX_ADD,
							.gflops = others_roof(&roofs) + 1});
	saves_by_other++;
	json_decref(saved_roofs);
	saved_roofs = roofs_to_json(&roofs);
	roofs_release(&roofs);
}

bool core_survey_is_possible(const struct allotment *allotment)
{
	(void)allotment;
	return false;
}

void core_survey_run(const struct allotment *allotment, struct core *core)
{
	(void)allotment;
	(void)core;
	fail();
}

double survey_longest_seconds(const struct benchmark_plan *plan)
{
	(void)plan;
	return 0;
}

// The sweep always finds memory faster than the survey for the roofs did.
bool surveys_run(struct survey *surveys, int count)
{
	for (struct survey *survey = surveys; survey < surveys + count; survey++) {
		const struct benchmark *benchmarks = survey->plan.benchmarks;
		double memory_rate = benchmarks[0].kind == BENCHMARK_PRODUCTS ? sweep_rate : roof_rate;
		survey->cpu_share = 1;
		survey->rates = xcalloc(survey->plan.benchmark_count, sizeof(*survey->rates));
		for (size_t i = 0; i < survey->plan.benchmark_count; i++)
			survey->rates[i].best[0] = benchmarks[i].arithmetic ? arithmetic_rate : memory_rate;
	}
	return true;
}

void survey_release(struct survey *survey)
{
	plan_release(&survey->plan);
	free(survey->rates);
}

static void a_sweep_that_raises_the_roofs_keeps_what_others_have_saved(void **state)
{
	(void)state;
	struct machine *machine = machine_open(true);
	struct sweep sweep;
	assert_true(machine_sweep(machine, &sweep));

	struct roofs roofs = read_saved();
	assert_near(roofs_find_memory(&roofs, 1, LEVEL_DRAM, ACCESS_TRIAD)->gb_per_s, sweep_rate / 1e9);
	assert_near(others_roof(&roofs), saves_by_other);
	roofs_release(&roofs);
	free(sweep.points);
	machine_close(machine);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sweep_that_raises_the_roofs_keeps_what_others_have_saved),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
