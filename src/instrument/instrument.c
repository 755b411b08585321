#include "instrument/instrument.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "instrument/estimate.h"
#include "instrument/functions.h"
#include "instrument/harvest.h"
#include "instrument/notes.h"
#include "instrument/runtime/exec_plan.h"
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
	struct run_facts facts = {
		.wall_seconds = outcome->wall_seconds,
		.timeline = &run->timeline,
		.issue_slot_seconds = issue_slot_seconds(session),
		.line_bytes = session_line_bytes(session),
		.near_line_bytes = LINE_BYTES << session->l1.shift,
		.footprint_bytes =
			fmax(1024.0 * (double)outcome->usage.ru_maxrss - run->harvest.largest_own_bytes, 0),
		.has_third_level = options->caches.l3 != 0};
	for (uint32_t i = 0; i < session->last_cache_count; i++) {
		const struct last_cache_state *state = &session->last_caches[i];
		facts.recaptured_lines += (double)state->recaptured;
		if (state->touched || state->window)
			facts.last_cache_bytes += (double)last_cache_lines(session) * facts.line_bytes;
	}
	return facts;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static void estimate_usage(struct measurement *measurement, const struct run *run,
			   const struct launch_outcome *outcome)
{
	const double *cpu = run->harvest.cpu_seconds, *wall = run->timeline.wall;
	double translated = cpu[ACTIVITY_FAST] + cpu[ACTIVITY_TRACED] + cpu[ACTIVITY_SIMULATING] +
			    cpu[ACTIVITY_TRANSLATING];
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

static void conclude(struct run *run, const struct instrument_options *options,
		     const struct launch_outcome *outcome, struct measurement *measurement)
{
	struct session *session = run->file.session;
	session->host_gone = true;
	harvest_all(&run->harvest, &run->file);
	timeline_collect(&run->timeline, session, session_elapsed_ns(session) + (1 << SLICE_SHIFT));

	struct run_facts facts = gather_facts(run, options, outcome);
	estimate_total(&measurement->total, &run->harvest.total, &facts);
	estimate_usage(measurement, run, outcome);
	functions_describe(measurement, &run->harvest.ledger, &facts, options->kept_functions);
	threads_describe(measurement, &run->harvest.threads);
	region_harvest_conclude(&run->harvest.regions, session, &facts, measurement);
	measurement->flop_source = FLOPS_FROM_INSTRUMENT;
	measurement->dram_source = DRAM_FROM_SIMULATION;
	measurement->simulated_caches = options->caches;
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
