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
#include "instrument/harvest.h"
#include "instrument/notes.h"
#include "instrument/runtime/exec_plan.h"
#include "instrument/timeline.h"
#include "records/estimate.h"
#include "records/functions.h"
#include "records/native_time.h"
#include "records/recording_json.h"
#include "regions/collect.h"
#include "replay/replay.h"
#include "util/util.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10u
#endif

// Threads add to the timeline up to half a second after the fact.
#define TIMELINE_LAG_NS 1000000000ul
// Of the time spent translating, the part that the kernel spends on its page faults and system calls.
#define RUNTIME_SYSTEM_SHARE 0.3

extern const char runtime_image_start[], runtime_image_end[];

struct run {
	struct session_file file;
	int runtime_fd;
	struct harvest harvest;
	struct timeline timeline;
};

const char *instrument_unavailable(void)
{
	if (!__builtin_cpu_supports("sse4.2"))
		return "counting by instrumentation needs a CPU with SSE4.2";
	return access("/proc/self/exe", F_OK) == 0 ? NULL
						   : "counting by instrumentation needs /proc to be mounted";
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
static void exec_runtime(const struct run *run, struct exec_plan *plan, char *const argv[],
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
	const struct run *run = context;
	struct exec_plan plan;
	exec_plan_make(&plan, AT_FDCWD, path, path);
	if (plan.elf_fd >= 0)
		exec_runtime(run, &plan, argv, envp);
	if (plan.escape == ESCAPE_NONE)
		return execve(path, argv, envp);
	struct escape_record *note = session_note_escape(run->file.session, plan.escape, basename(path));
	execve(path, argv, envp);
	session_withdraw_escape(run->file.session, note);
	return -1;
}

static void poll_session(void *context)
{
	struct run *run = context;
	uint64_t now = session_elapsed_ns(run->file.session);
	harvest_ended(&run->harvest, &run->file);
	if (now > TIMELINE_LAG_NS)
		timeline_collect(&run->timeline, run->file.session, now - TIMELINE_LAG_NS);
}

static double issue_slot_seconds(const struct session *session)
{
	double slots = fmax((double)session->issue_probes, 1) * PROBED_ISSUE_SLOTS;
	return 1e-9 * (double)session_cycles_to_ns(session, session->issue_cycles) / slots;
}

static struct run_facts gather_facts(const struct run *run, const struct instrument_options *options,
				     const struct launch_outcome *outcome)
{
	const struct session *session = run->file.session;
	double near_line_bytes = (double)group_bytes(&session->near_sample);
	struct run_facts facts = {.wall_seconds = outcome->wall_seconds,
				  .issue_slot_seconds = issue_slot_seconds(session),
				  .line_bytes = {[LEVEL_L2] = near_line_bytes,
						 [LEVEL_L3] = options->caches.l3 ? near_line_bytes : 0,
						 [LEVEL_DRAM] = (double)group_bytes(&session->last_sample)},
				  .last_cache_lines = (double)last_cache_lines(session),
				  .last_cache_ways = session->last.ways,
				  .trial_misses = (double)session->trial_misses,
				  .trial_reuses = (double)session->trial_reuses,
				  .untraced_bytes = (double)session->untraced_bytes};
	memcpy(facts.busy_seconds, run->timeline.wall, sizeof(facts.busy_seconds));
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

static void estimate_usage(struct measurement *measurement, const struct run *run,
			   const struct launch_outcome *outcome)
{
	const struct recording *recording = &run->harvest.recording;
	const double *wall = run->timeline.wall;
	double cpu[ACTIVITY_COUNT] = {0};
	for (size_t i = 0; i < recording->context_count; i++)
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			cpu[activity] += recording->contexts[i].cpu_seconds[activity];
	double translated = working_time(cpu);
	double used = seconds_of(outcome->usage.ru_utime) + seconds_of(outcome->usage.ru_stime);
	// The kernel's figures leave out children that nobody waited for, and the timeline what ran natively.
	double native = fmax(used - translated, cpu[ACTIVITY_SPINNING]) + measurement->total.working_seconds;
	double system =
		seconds_of(outcome->usage.ru_stime) - RUNTIME_SYSTEM_SHARE * cpu[ACTIVITY_TRANSLATING];
	measurement->system_seconds = fmin(fmax(system, 0), native);
	measurement->user_seconds = native - measurement->system_seconds;

	double unseen_cpu = fmax(used - translated - cpu[ACTIVITY_SPINNING], 0), seen_wall = 0;
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		seen_wall += wall[activity];
	measurement->idle_seconds = fmax(outcome->wall_seconds - seen_wall - unseen_cpu, 0);
	double faults = (double)(outcome->usage.ru_minflt + outcome->usage.ru_majflt);
	measurement->page_faults =
		round(fmax(faults - run->harvest.own_bytes / (double)sysconf(_SC_PAGESIZE), 0));
}

static void count_region(struct counts *counts, int id, void *context)
{
	const struct run *run = context;
	const struct recording *recording = &run->harvest.recording;
	const struct region *region = &run->file.session->regions.regions[id];
	uint64_t open_ns = rise_total(region->open_ns, (uint64_t)(1e9 * recording->facts.wall_seconds));
	*counts = estimate_region(recording, id, 1e-9 * (double)open_ns, (double)region->calls);
}

static void find_causes(struct harvest *harvest, const struct instrument_options *options)
{
	if (!options->roofs)
		return;
	struct excerpts excerpts = excerpts_read(&harvest->excerpts);
	replay(&harvest->recording, &excerpts, &harvest->code, options->roofs, options->caches);
	excerpts_release(&excerpts);
}

static void conclude(struct run *run, const struct instrument_options *options,
		     const struct launch_outcome *outcome, struct measurement *measurement)
{
	struct session *session = run->file.session;
	session->host_gone = true;
	harvest_all(&run->harvest, &run->file);
	timeline_collect(&run->timeline, session, session_elapsed_ns(session) + (1 << SLICE_SHIFT));

	struct recording *recording = &run->harvest.recording;
	recording->facts = gather_facts(run, options, outcome);
	save_recording(recording);
	native_time_estimate(recording);
	find_causes(&run->harvest, options);
	struct group all = group_of_all(recording);
	measurement->total = estimate_total(&all, &recording->facts);
	estimate_usage(measurement, run, outcome);
	functions_describe(measurement, &run->harvest.code, recording, options->kept_functions);
	threads_describe(measurement, &run->harvest.threads);
	regions_collect(measurement, &session->regions, count_region, run);
	measurement->flop_source = FLOPS_FROM_INSTRUMENT;
	measurement->dram_source = DRAM_FROM_SIMULATION;
	measurement->simulated_caches = options->caches;
	note_unwritten_memory(measurement, all.unwritten_bytes);
	note_escapes(measurement, session);
	note_survivors(measurement, &run->harvest);
}

int instrument_run(char *const argv[], const struct instrument_options *options,
		   struct launch_outcome *outcome, struct measurement *measurement)
{
	struct run run = {.runtime_fd = open_runtime()};
	if (run.runtime_fd < 0)
		return EXIT_RLPROF_ERROR;
	int status = EXIT_RLPROF_ERROR;
	if (session_open(&run.file, options) == 0)
		status = launch_run(
			argv,
			&(struct launch_hooks){.context = &run, .execve = exec_program, .poll = poll_session},
			outcome);
	if (status == 0)
		conclude(&run, options, outcome, measurement);
	harvest_release(&run.harvest);
	session_close(&run.file);
	close(run.runtime_fd);
	return status;
}
