#include "instrument/instrument.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "instrument/excerpt_reader.h"
#include "instrument/handover/handover.h"
#include "instrument/handover/tracee.h"
#include "instrument/harvest.h"
#include "instrument/notes.h"
#include "instrument/slices.h"
#include "records/array_traffic.h"
#include "records/callers.h"
#include "records/estimate.h"
#include "records/functions.h"
#include "records/idle_functions.h"
#include "records/native_time.h"
#include "records/recording_json.h"
#include "records/steps.h"
#include "regions/collect.h"
#include "replay/replay.h"
#include "runtime/shared/exec_plan.h"
#include "runtime/shared/exec_request.h"
#include "util/util.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10u
#endif

// Of the time spent translating, the part that the kernel spends on its page faults and system calls.
#define RUNTIME_SYSTEM_SHARE 0.3

extern const char runtime_image_start[], runtime_image_end[];

struct translated_run {
	const struct instrument_options *options;
	struct session_file file;
	int runtime_fd;
	struct harvest harvest;
	struct slices slices;
};

const char *instrument_unavailable(void)
{
	if (!__builtin_cpu_supports("sse4.2"))
		return "counting by instrumentation needs a CPU with SSE4.2";
	return access("/proc/self/exe", F_OK) == 0 ? NULL
						   : "counting by instrumentation needs /proc to be mounted";
}

const char *instrument_cannot_take_over(void)
{
	return tracing_is_allowed() ? NULL
				    : "--delay has to stop the program for a moment with ptrace, which this "
				      "system refuses; have "
				      "kernel.yama.ptrace_scope set to 0 or 1, allow ptrace in the "
				      "container, or drop --delay";
}

// Linux 6.3 added the flag, and may make the file unexecutable without it. Older kernels refuse it.
static int create_executable_file(const char *name)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_EXEC);
	return fd < 0 && errno == EINVAL ? memfd_create(name, MFD_CLOEXEC) : fd;
}

static int open_runtime(void)
{
	size_t bytes = runtime_image_end - runtime_image_start;
	int fd = create_executable_file("rlprof-runtime");
	if (fd >= 0 && write(fd, runtime_image_start, bytes) == (ssize_t)bytes)
		return fd;
	print_error("cannot put the translator in executable memory; lift any ulimit -f, and set the sysctl "
		    "vm.memfd_noexec to 0 or 1");
	if (fd >= 0)
		close(fd);
	return -1;
}

static size_t count_strings(char *const strings[])
{
	size_t count = 0;
	while (strings[count])
		count++;
	return count;
}

// In the child. The runtime closes both descriptors before the program starts.
static void exec_runtime(const struct translated_run *run, struct exec_plan *plan, char *const argv[],
			 char *const envp[])
{
	struct exec_request request = {.session_fd = dup(run->file.fd),
				       .argv = argv,
				       .envp = envp,
				       .argc = count_strings(argv),
				       .envc = count_strings(envp)};
	for (int limit = 0; limit < MEMORY_LIMIT_COUNT; limit++)
		getrlimit(memory_limit_resource(limit), &request.memory_limits.of[limit]);
	request.pointers = xcalloc(exec_plan_pointers(request.argc, request.envc), sizeof(char *));
	const char **runtime_envp = exec_plan_arguments(plan, &request);
	fexecve(run->runtime_fd, (char *const *)request.pointers, (char *const *)runtime_envp);
	free(request.pointers);
	close(request.session_fd);
	close(plan->elf_fd);
	plan->escape = ESCAPE_UNREACHABLE;
}

static int exec_program(void *context, const char *path, char *const argv[], char *const envp[])
{
	const struct translated_run *run = context;
	if (run->options->stretch.delay)
		return execve(path, argv, envp);
	struct exec_plan plan;
	exec_plan_make(&plan, AT_FDCWD, path, path);
	if (plan.elf_fd >= 0 && run->file.session->takes_over_execs &&
	    exec_request_make(run->file.session, 0)) {
		close(plan.elf_fd);
		execve(path, argv, envp);
		exec_request_withdraw();
		return -1;
	}
	if (plan.elf_fd >= 0)
		exec_runtime(run, &plan, argv, envp);
	if (plan.escape == ESCAPE_NONE)
		return execve(path, argv, envp);
	struct escape_record *note = session_note_escape(run->file.session, plan.escape, basename(path));
	execve(path, argv, envp);
	session_withdraw_escape(run->file.session, note);
	return -1;
}

static int attach_observer(void *context, pid_t child)
{
	const struct observer *observer = ((struct translated_run *)context)->options->observer;
	return observer ? observer->attach(observer->context, child) : 0;
}

static void begin_late(void *context, const struct process_tree *tree)
{
	struct translated_run *run = context;
	session_restart_clock(run->file.session);
	take_over_tree(tree, run->file.session, runtime_image_start);
	if (run->options->observer)
		run->options->observer->begin(run->options->observer->context, tree);
}

static void end_early(void *context)
{
	struct session *session = ((struct translated_run *)context)->file.session;
	session->is_over = true;
	session->takes_over_execs = false;
	hand_back_all(session);
}

static void serve_requests(void *context)
{
	take_over_execs(((struct translated_run *)context)->file.session, runtime_image_start);
}

// A process that was not ready to leave gets a few more chances. If it takes none, it stays in the fast
// version.
static void hand_back_stragglers(struct session *session, struct notes *notes)
{
	enum { CHANCES = 3 };
	for (int chance = 0; chance < CHANCES; chance++, usleep(10000))
		if (!hand_back_all(session))
			return;
	notes_add_code(notes, NOTE_STAYS_TRANSLATED);
}

static void poll_session(void *context)
{
	struct translated_run *run = context;
	uint64_t now = session_elapsed_ns(run->file.session);
	harvest_step(&run->harvest, &run->file);
	harvest_ended(&run->harvest, &run->file);
	if (now > SLICE_LAG_NS)
		slices_collect(&run->slices, run->file.session, now - SLICE_LAG_NS, &run->harvest.clock,
			       &run->harvest.claims);
}

static double issue_slot_seconds(const struct session *session)
{
	double slots = fmax((double)session->issue_probes, 1) * PROBED_ISSUE_SLOTS;
	return 1e-9 * (double)session_cycles_to_ns(session, session->issue_cycles) / slots;
}

static struct run_facts gather_facts(const struct translated_run *run,
				     const struct instrument_options *options,
				     const struct launch_outcome *outcome)
{
	const struct session *session = run->file.session;
	double near_line_bytes = (double)group_bytes(&session->near_sample);
	struct sample_weights weights = run->harvest.sample_weights;
	struct run_facts facts = {.wall_seconds = outcome->wall_seconds,
				  .issue_slot_seconds = issue_slot_seconds(session),
				  .sample_seconds =
					  weights.seconds > 0 ? weights.squares / weights.seconds : 0,
				  .line_bytes = {[LEVEL_L2] = near_line_bytes,
						 [LEVEL_L3] = options->caches.l3 ? near_line_bytes : 0,
						 [LEVEL_DRAM] = (double)group_bytes(&session->last_sample)},
				  .last_cache_lines = (double)last_cache_lines(session),
				  .last_cache_ways = session->last.ways,
				  .trial_misses = (double)session->trial_misses,
				  .trial_reuses = (double)session->trial_reuses,
				  .untraced_bytes = (double)session->untraced_bytes};
	memcpy(facts.busy_seconds, run->slices.wall, sizeof(facts.busy_seconds));
	return facts;
}

// For the tests' fixtures: see docs/translator.md.
static void save_recording(const struct recording *recording)
{
	const char *path = getenv("RLPROF_RECORDING");
	if (!path)
		return;
	json_t *json = recording_to_json(recording);
	if (json_dump_file(json, path, JSON_COMPACT) < 0)
		print_error("cannot write the recording '%s': %m; change or unset RLPROF_RECORDING", path);
	json_decref(json);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

// Leaves out the faults that the runtime's own memory caused.
static double page_faults_of(const struct translated_run *run, const struct launch_outcome *outcome)
{
	double faults = (double)(outcome->usage.ru_minflt + outcome->usage.ru_majflt);
	return round(fmax(faults - run->harvest.own_bytes / (double)sysconf(_SC_PAGESIZE), 0));
}

static void estimate_usage(struct measurement *measurement, const struct translated_run *run,
			   const struct launch_outcome *outcome)
{
	const struct recording *recording = &run->harvest.recording;
	const double *wall = run->slices.wall;
	double cpu[ACTIVITY_COUNT] = {0};
	for (size_t i = 0; i < recording->context_count; i++)
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			cpu[activity] += recording->contexts[i].cpu_seconds[activity];
	double translated = working_time(cpu);
	measurement->joint.translator_seconds = cpu[ACTIVITY_SIMULATING] + cpu[ACTIVITY_TRANSLATING];
	double used = seconds_of(outcome->usage.ru_utime) + seconds_of(outcome->usage.ru_stime);
	// The kernel's figures leave out children that nobody waited for, and the slices what ran natively.
	double native = fmax(used - translated, cpu[ACTIVITY_SPINNING]) + measurement->total.working_seconds;
	double system =
		seconds_of(outcome->usage.ru_stime) - RUNTIME_SYSTEM_SHARE * cpu[ACTIVITY_TRANSLATING];
	measurement->system_seconds = fmin(fmax(system, 0), native);
	measurement->user_seconds = native - measurement->system_seconds;

	double unseen_cpu = fmax(used - translated - cpu[ACTIVITY_SPINNING], 0), seen_wall = 0;
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		seen_wall += wall[activity];
	measurement->idle_seconds = fmax(outcome->wall_seconds - seen_wall - unseen_cpu, 0);
	measurement->page_faults = page_faults_of(run, outcome);
}

static void count_region(struct counts *counts, int id, void *context)
{
	const struct translated_run *run = context;
	const struct recording *recording = &run->harvest.recording;
	const struct region *region = &run->file.session->regions.regions[id];
	uint64_t open_ns =
		interval_sum_total(region->open_ns, (uint64_t)(1e9 * recording->facts.wall_seconds));
	*counts = estimate_region(recording, id, 1e-9 * (double)open_ns, (double)region->calls);
}

static void find_arrays(struct measurement *measurement, struct harvest *harvest,
			const struct instrument_options *options)
{
	struct frames frames = {&harvest->code, &harvest->paths, .own.globs = options->own_globs};
	arrays_describe(&measurement->arrays, &harvest->arrays, &frames, &harvest->recording);
	frames_release(&frames);
}

static double native_seconds(const struct recording *recording)
{
	double seconds = 0;
	for (size_t i = 0; i < recording->row_count; i++)
		seconds += recording->rows[i]->native.wall_seconds;
	return seconds;
}

static void find_causes(struct harvest *harvest, const struct instrument_options *options)
{
	if (!options->roofs)
		return;
	struct excerpts excerpts =
		excerpts_read(&harvest->excerpts, native_seconds(&harvest->recording), &harvest->arrays);
	replay_for_causes(&harvest->recording, &excerpts, &harvest->code, options->roofs, options->caches);
	excerpts_release(&excerpts);
}

static void find_cost(struct translated_run *run, const struct launch_outcome *outcome)
{
	const struct instrument_options *options = run->options;
	if (!options->cost_machine)
		return;
	struct excerpts excerpts = excerpts_read_steady(&run->harvest.excerpts);
	replay_for_gates(&run->harvest.recording, &excerpts, options->cost_machine, options->caches,
			 page_faults_of(run, outcome));
	excerpts_release(&excerpts);
}

static void describe_parts(struct measurement *measurement, struct harvest *harvest,
			   const struct instrument_options *options)
{
	struct recording *recording = &harvest->recording;
	const char *const *kept = options->kept_functions;
	if (!options->cost_machine && !(kept && kept[0]))
		idle_functions_fold(recording, &harvest->code, &harvest->paths);
	functions_describe(measurement, &harvest->code, recording, kept);
	steps_describe(measurement, &harvest->code, recording, &harvest->clock, &harvest->claims);
	struct frames frames = {&harvest->code, &harvest->paths, .own.globs = options->own_globs};
	callers_describe(measurement, &frames, recording, kept);
	frames_release(&frames);
}

static void conclude(struct translated_run *run, const struct launch_outcome *outcome,
		     struct measurement *measurement)
{
	const struct instrument_options *options = run->options;
	struct session *session = run->file.session;
	if (options->observer)
		options->observer->measure(options->observer->context, outcome, measurement);
	session->host_gone = true;
	session->takes_over_execs = false;
	harvest_all(&run->harvest, &run->file);
	slices_collect(&run->slices, session, session_elapsed_ns(session) + (1 << SLICE_SHIFT),
		       &run->harvest.clock, &run->harvest.claims);
	slices_add_late(&run->slices, session);
	step_clock_stop(&run->harvest.clock, outcome->wall_seconds);

	struct recording *recording = &run->harvest.recording;
	recording->facts = gather_facts(run, options, outcome);
	save_recording(recording);
	native_time_estimate(recording);
	find_arrays(measurement, &run->harvest, options);
	find_causes(&run->harvest, options);
	find_cost(run, outcome);
	struct group all = group_of_all(recording);
	measurement->total = estimate_total(&all, &recording->facts);
	// The model started empty, so what the cache held at that time may have counted as misses.
	if (options->stretch.delay)
		measurement->total.dram_bytes.low =
			fmax(measurement->total.dram_bytes.low -
				     session->last_cache_count * recording->facts.last_cache_lines *
					     recording->facts.line_bytes[LEVEL_DRAM],
			     0);
	estimate_usage(measurement, run, outcome);
	threads_describe(measurement, &run->harvest.threads);
	if (outcome->is_running || options->stretch.delay)
		regions_excuse_unbalanced(&session->regions);
	regions_collect(measurement, &session->regions, count_region, run);
	describe_parts(measurement, &run->harvest, options);
	measurement->flop_source = FLOPS_FROM_INSTRUMENT;
	measurement->dram_source = DRAM_FROM_SIMULATION;
	measurement->simulated_caches = options->caches;
	note_unwritten_memory(measurement, all.unwritten_bytes);
	note_escapes(measurement, session);
	if (session->has_unknown_python)
		notes_add_code(&measurement->notes, NOTE_UNKNOWN_PYTHON);
	if (!outcome->is_running)
		note_survivors(measurement, &run->harvest);
}

// The live session is still being written, and must not be changed.
static void measure_so_far(void *context, const struct launch_outcome *outcome,
			   struct measurement *measurement)
{
	struct translated_run *run = context;
	struct session *copy = xcalloc_aligned(LINE_BYTES, sizeof(*copy));
	run->file.session = memcpy(copy, run->file.session, sizeof(*copy));
	conclude(run, outcome, measurement);
}

static int launch(struct translated_run *run, char *const argv[], struct launch_outcome *outcome)
{
	struct session *session = run->file.session;
	snprintf(session->runtime_path, sizeof(session->runtime_path), "/proc/%d/fd/%d", getpid(),
		 run->runtime_fd);
	session->takes_over_execs = run->options->stretch.duration && tracing_is_allowed();
	struct launch_hooks hooks = {.context = run,
				     .attach = attach_observer,
				     .serve = serve_requests,
				     .stretch = run->options->stretch,
				     .execve = exec_program,
				     .begin = begin_late,
				     .poll = poll_session,
				     .end = end_early,
				     .measure_so_far = measure_so_far};
	return launch_run(argv, &hooks, outcome);
}

int instrument_run(char *const argv[], const struct instrument_options *options,
		   struct launch_outcome *outcome, struct measurement *measurement)
{
	struct translated_run run = {.options = options, .runtime_fd = open_runtime()};
	if (run.runtime_fd < 0)
		return EXIT_RLPROF_ERROR;
	int status = EXIT_RLPROF_ERROR;
	if (session_open(&run.file, options) == 0)
		status = launch(&run, argv, outcome);
	if (status == 0)
		conclude(&run, outcome, measurement);
	if (status == 0 && outcome->is_running)
		hand_back_stragglers(run.file.session, &measurement->notes);
	harvest_release(&run.harvest);
	session_close(&run.file);
	close(run.runtime_fd);
	return status;
}
