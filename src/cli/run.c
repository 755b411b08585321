// rlprof [OPTIONS] PROGRAM [ARGS...]
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/cost_machine.h"
#include "cli/gated_run.h"
#include "cli/rank.h"
#include "cli/saved.h"
#include "cli/series.h"
#include "cli/source_checksums.h"
#include "cli/unfinished.h"
#include "machine/host.h"
#include "machine/machine.h"
#include "model/function_pattern.h"
#include "model/hot_spots.h"
#include "model/joint.h"
#include "report/text.h"
#include "util/this_host.h"
#include "util/util.h"

// Roofs are measured for the thread count of a function or region only if it takes this long.
static const double main_part_seconds = 0.2;
// These are simulated where the system reports no caches. The report names the sizes.
static const struct cache_sizes typical_caches = {32 << 10, 1 << 20, 32 << 20};

struct profile {
	struct run_options options;
	struct backend backend;
	struct machine *machine;
	struct result saved; // from --machine
	const struct roofs *roofs;
	struct roofs cost_machine;
	struct result result;
	struct launch_outcome outcome;
	time_t started;
};

// Whatever can be refused is refused here, before any roof is measured. Returns an exit status.
static int check(struct profile *profile)
{
	struct run_options *options = &profile->options;
	struct reports *reports = &options->reports;
	if (gating_load(&options->gating, reports) < 0 || rank_prepare(options) < 0 ||
	    reports_open(reports, false) < 0 || gating_protect_inputs(&options->gating, reports) < 0 ||
	    reports_protect_input(reports, options->machine_path) < 0)
		return EXIT_RLPROF_ERROR;
	if (options->machine_path && saved_load_roofs(options->machine_path, &profile->saved) < 0)
		return EXIT_RLPROF_ERROR;
	gated_run_fill_options(options);
	char *program_path;
	int status = launch_check(options->command, &program_path);
	if (status == 0 && (reports_protect_input(reports, program_path) < 0 ||
			    backend_choose(&profile->backend, options) < 0))
		status = EXIT_RLPROF_ERROR;
	free(program_path);
	return status;
}

static int learn_machine(struct profile *profile)
{
	struct instrument_options *instrument = &profile->backend.instrument;
	bool needs_caches = !profile->backend.pmu && !instrument->caches.l1;
	bool needs_roofs = !profile->options.machine_path;
	if ((needs_caches || needs_roofs) &&
	    !(profile->machine = rank_open_machine(profile->options.reports.quiet)))
		return EXIT_RLPROF_ERROR;
	if (needs_caches) {
		instrument->caches = rank_share_of_caches(profile->machine);
		if (!instrument->caches.l1)
			instrument->caches = typical_caches;
		instrument->last_cache_of_cpu =
			machine_last_cache_of_cpu(profile->machine, &instrument->cpu_count);
	}
	return 0;
}

static char *utc_text(time_t time)
{
	char text[sizeof("2000-01-01T00:00:00Z")] = "";
	strftime(text, sizeof(text), "%FT%TZ", gmtime(&time));
	return xstrdup(text);
}

static int count_last_caches(const struct backend *backend)
{
	if (backend->pmu)
		return -1;
	const struct instrument_options *instrument = &backend->instrument;
	int count = 1;
	for (int cpu = 0; instrument->last_cache_of_cpu && cpu < instrument->cpu_count; cpu++)
		if (instrument->last_cache_of_cpu[cpu] >= count)
			count = instrument->last_cache_of_cpu[cpu] + 1;
	return count;
}

// What is known of a result before the program starts.
static void describe_setting(const struct backend *backend, struct result *result)
{
	result->host = xstrdup(host_name());
	result->cpu = host_cpu_name("");
	result->cpus = allowed_cpu_list();
	result->last_caches = count_last_caches(backend);
	result->isa = backend->instrument.isa ? xstrdup(backend->instrument.isa) : NULL;
	rank_describe(result);
}

static int check_against_baseline(struct profile *profile)
{
	if (!profile->options.gating.has_baseline)
		return 0;
	const struct backend *backend = &profile->backend;
	struct measurement nothing;
	measurement_init(&nothing);
	struct result planned;
	result_init(&planned, profile->options.command, &nothing);
	describe_setting(backend, &planned);
	planned.flop_source = backend->pmu ? FLOPS_FROM_PMU : FLOPS_FROM_INSTRUMENT;
	planned.dram_source = backend->pmu ? -1 : DRAM_FROM_SIMULATION;
	planned.simulated_caches = backend->instrument.caches;
	if (!backend->pmu)
		planned.cost_machine = roofs_copy(&profile->options.gating.baseline.result.cost_machine);
	gating_choose_defaults(&profile->options.gating, &planned);
	int status = gated_run_check(&profile->options.gating, &planned);
	result_release(&planned);
	return status < 0 ? EXIT_RLPROF_ERROR : 0;
}

// The patterns of the functions that a gate or --function names. The caller frees the list.
static const char **functions_to_keep(const struct run_options *options)
{
	const char **patterns = gates_parts(&options->gating.gates);
	size_t count = 0;
	while (patterns[count])
		count++;
	patterns = xreallocarray(patterns, count + 2, sizeof(*patterns));
	patterns[count] = options->headline.function;
	patterns[count + 1] = NULL;
	for (size_t i = 0; patterns[i]; i++)
		patterns[i] = function_pattern_name(patterns[i]);
	return patterns;
}

static void describe_run(const struct profile *profile, struct result *result)
{
	describe_setting(&profile->backend, result);
	rank_note_file_names(&profile->options.reports, result);
	result->started = utc_text(profile->started);
	joint_settle(result, roofs_peak_gb_per_s(profile->roofs, 1, LEVEL_DRAM));
	if (result->total.counts.causes.cost > 0)
		cost_machine_describe(result, &profile->cost_machine);
}

static void describe_end(const struct launch_outcome *outcome, struct result *result)
{
	result->exit_status = launch_shell_status(outcome->wait_status);
	result->signal = WIFSIGNALED(outcome->wait_status) ? WTERMSIG(outcome->wait_status) : -1;
}

static void save_so_far(void *context, const struct measurement *so_far)
{
	const struct profile *profile = context;
	struct result result;
	result_init(&result, profile->options.command, so_far);
	describe_run(profile, &result);
	result.interrupted = true;
	notes_add_code(&result.notes, NOTE_UNFINISHED);
	result_place(&result, profile->roofs);
	unfinished_save(&profile->options.reports, &result, getppid());
	result_release(&result);
}

static int measure(struct profile *profile)
{
	const struct run_options *options = &profile->options;
	profile->roofs = options->machine_path ? &profile->saved.machine
					       : machine_roofs(profile->machine, rank_first_threads());
	profile->backend.instrument.roofs = core_is_known(&profile->roofs->core) ? profile->roofs : NULL;
	profile->cost_machine = cost_machine_for(&options->gating, profile->roofs);
	if (cost_machine_check(&options->gating, &profile->cost_machine, profile->backend.pmu != NULL) < 0)
		return EXIT_RLPROF_ERROR;
	if (core_is_known(&profile->cost_machine.core))
		profile->backend.instrument.cost_machine = &profile->cost_machine;
	profile->started = time(NULL);
	struct result *result = &profile->result;
	const char **kept_functions = functions_to_keep(options);
	profile->backend.instrument.kept_functions = kept_functions;
	profile->backend.instrument.own_globs = profile->options.own_globs;
	// Only a single run saves its result so far. In a series, no one run stands for the result.
	if (options->repeat == 1 && !options->exact)
		profile->backend.stretch.save = save_so_far;
	profile->backend.stretch.context = profile;
	int status = series_measure(&profile->backend, options, result, &profile->outcome);
	free(kept_functions);
	if (status != 0)
		return status;
	const struct launch_outcome *outcome = &profile->outcome;
	if (!outcome->is_running)
		describe_end(outcome, result);
	result->interrupted = outcome->interrupted;
	describe_run(profile, result);
	source_checksums_record(result, profile->started);
	if (options->delay || outcome->is_running)
		notes_add(&result->notes,
			  (struct note){.code = NOTE_STRETCH,
					.numbers = {options->delay, options->delay + outcome->wall_seconds}});
	return 0;
}

static bool surely_passes_roof(const struct point *point)
{
	struct estimate seconds = point->counts.seconds;
	return point->fraction_of_roof * seconds.value / seconds.high > MACHINE_RECHECK_FRACTION;
}

// Measures the roofs again if the program passed one, and returns whether they changed. It looks at the hot
// spots too, since start-up can hold the total under a roof that the main kernel passes.
static bool recheck_passed_roof(struct profile *profile)
{
	struct hot_spot spot = find_main_spot(&profile->result, surely_passes_roof);
	if (!spot.point || (spot.function && spot.seconds < main_part_seconds))
		return false;
	bool by_other_caches = profile->options.caches.l1 && !resource_is_arithmetic(spot.point->limiter);
	return !by_other_caches && machine_recheck_roofs(profile->machine, spot.point->roof_threads);
}

// A parallel kernel after a serial start has more threads than the run has on average.
static int threads_of_main_part(const struct result *result)
{
	const struct parts *parts = result->functions.count ? &result->functions : &result->regions;
	const struct counts *counts = parts->count ? &parts->items[0].point.counts : NULL;
	return counts && counts->seconds.value > main_part_seconds ? point_roof_threads(counts) : 1;
}

static void place(struct profile *profile)
{
	struct result *result = &profile->result;
	// After Ctrl-C the user wants the report, not a wait for better roofs. A program that still runs
	// would spoil them.
	bool may_measure = !profile->options.machine_path && !profile->outcome.interrupted &&
			   !profile->outcome.is_running;
	if (may_measure) {
		machine_roofs(profile->machine, point_roof_threads(&result->total.counts));
		machine_roofs(profile->machine, threads_of_main_part(result));
	}
	result_place(result, profile->roofs);
	if (may_measure && recheck_passed_roof(profile))
		result_place(result, profile->roofs);
}

static void await_end(struct profile *profile)
{
	launch_await(&profile->outcome);
	describe_end(&profile->outcome, &profile->result);
	unfinished_update_json(&profile->options.reports, &profile->result);
}

// Returns 0 where rlprof is to end as the program did.
static int publish(struct profile *profile)
{
	struct reports *reports = &profile->options.reports;
	// The program may have left its last line unfinished.
	if (!reports->quiet && !reports->patterns[REPORT_TEXT])
		fputc('\n', stderr);
	bool has_headline = headline_apply(profile->options.headline, &profile->result) == 0;
	rank_print_line(&profile->options, &profile->result);
	gating_lead(&profile->options.gating, &profile->result, reports);
	reports_add_result(reports, &profile->result);
	gating_judge(&profile->options.gating, &profile->result, "this run", reports);
	bool written = reports_commit(reports) == 0;
	// The run may have taken hours, and with --quiet nothing else would be left of it.
	if ((!written || profile->options.gating.update_failed) && !reports->outputs[REPORT_TEXT])
		report_text(stderr, &profile->result, (struct text_options){.verbose = true});
	unfinished_discard();
	if (profile->outcome.is_running)
		await_end(profile);
	if (profile->outcome.wait_status != 0)
		return 0;
	int status = gating_conclude(&profile->options.gating, reports);
	return written && has_headline ? status : EXIT_RLPROF_ERROR;
}

static int run_profile(struct profile *profile)
{
	int status = check(profile);
	if (status == 0)
		status = learn_machine(profile);
	if (status == 0)
		status = check_against_baseline(profile);
	if (status == 0)
		status = measure(profile);
	if (status != 0)
		return status;
	place(profile);
	return publish(profile);
}

// Each stage of a large program's analysis frees what the next one allocates again. Unless the heap keeps
// that memory, for all threads, page faults take a tenth of the time.
static void keep_freed_memory(void)
{
	enum { KEPT_BYTES = 32 << 20 };
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES);
}

int command_run(int argc, char **argv)
{
	struct profile profile = {0};
	int status = run_options_parse(argc, argv, &profile.options);
	if (!profile.options.command) {
		gating_release(&profile.options.gating);
		return status;
	}
	// The kernel puts the environment after the arguments. Libraries may have changed `environ` by now.
	launch_init(argv + argc + 1);
	keep_freed_memory();
	status = run_profile(&profile);

	result_release(&profile.result);
	result_release(&profile.saved);
	roofs_release(&profile.cost_machine);
	backend_release(&profile.backend);
	reports_release(&profile.options.reports);
	gating_release(&profile.options.gating);
	if (profile.machine)
		machine_close(profile.machine);
	if (status == 0)
		launch_exit_like(profile.outcome.wait_status);
	return status;
}
