#include "util/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/this_host.h"
#include "util/util.h"

// Slurm comes last in each list: under mpirun, its numbers are those of the launcher's own tasks.
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
					     "PALS_RANKID",          "SLURM_PROCID", NULL};
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
					     "SLURM_NTASKS", NULL};
static const char *const local_size_variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
						   "PALS_LOCAL_SIZE", NULL};

static const char *const local_rank_variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
						   "PALS_LOCAL_RANKID", "SLURM_LOCALID", NULL};

static int number_in(const char *variable)
{
	const char *text = getenv(variable);
	if (!text)
		return -1;
	char *end;
	long number = strtol(text, &end, 10);
	return end != text && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

// The first that holds a number, or NULL.
static const char *first_set(const char *const variables[])
{
	while (*variables && number_in(*variables) < 0)
		variables++;
	return *variables;
}

static int first_number(const char *const variables[])
{
	const char *variable = first_set(variables);
	return variable ? number_in(variable) : -1;
}

// What follows `prefix` in the first record of /proc/PID/NAME that begins with it, or NULL.
static char *process_record(pid_t pid, const char *name, char separator, const char *prefix)
{
	char *path = xasprintf("/proc/%d/%s", pid, name), *record = NULL, *value = NULL;
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	while (file && !value && getdelim(&record, &capacity, separator, file) > 0)
		if (strncmp(record, prefix, strlen(prefix)) == 0)
			value = xstrdup(record + strlen(prefix));
	if (file)
		fclose(file);
	free(record);
	free(path);
	return value;
}

static bool is_within_rank(pid_t pid)
{
	char *prefix = xasprintf("%s=", first_set(rank_variables));
	char *rank = process_record(pid, "environ", '\0', prefix);
	bool found = rank != NULL;
	free(rank);
	free(prefix);
	return found;
}

bool job_uses_mpi(void)
{
	const char *variable = first_set(rank_variables);
	return variable && strcmp(variable, "SLURM_PROCID") != 0;
}

// Slurm tells a batch script that it is task 0, of as many tasks as its steps will have. It is not a rank.
static bool in_batch_script(void)
{
	const char *environment = getenv("ENVIRONMENT");
	return environment && strcmp(environment, "BATCH") == 0 && !getenv("SLURM_STEP_ID") &&
	       !job_uses_mpi();
}

static bool reads_terminal(pid_t pid)
{
	static const char terminals[] = "/dev/pts/";
	char *path = xasprintf("/proc/%d/fd/0", pid), target[sizeof(terminals)] = "";
	bool found = readlink(path, target, sizeof(target) - 1) > 0 && strcmp(target, terminals) == 0;
	free(path);
	return found;
}

// The shell of `srun --pty bash` is task 0, and what is typed into it inherits that. Steps that are started
// from it inherit SLURM_PTY_PORT in turn, so the task itself must be looked at: an interactive shell reads a
// terminal, and gives each command a process group of its own.
static bool in_interactive_shell(void)
{
	pid_t task = number_in("SLURM_TASK_PID");
	if (!getenv("SLURM_PTY_PORT") || task <= 0 || !first_set(rank_variables))
		return false;
	bool has_other_launcher = first_set(local_size_variables) || !is_within_rank(task);
	return !has_other_launcher && reads_terminal(task) && getpgid(task) != getpgrp();
}

int job_rank(void)
{
	return in_batch_script() || in_interactive_shell() ? -1 : first_number(rank_variables);
}

int job_rank_on_node(void)
{
	return job_rank() < 0 ? -1 : first_number(local_rank_variables);
}

int job_size(void)
{
	int rank = job_rank(), size = first_number(size_variables);
	return rank >= 0 && size > rank ? size : -1;
}

int slurm_tasks_on_node(const char *list, int node)
{
	while (list && node >= 0) {
		char *end;
		long tasks = strtol(list, &end, 10), nodes = 1;
		if (strncmp(end, "(x", 2) == 0) {
			nodes = strtol(end + 2, &end, 10);
			if (*end++ != ')')
				return -1;
		}
		if (tasks < 1 || tasks > INT_MAX || nodes < 1 || (*end && *end != ','))
			return -1;
		if (node < nodes)
			return (int)tasks;
		node -= (int)nodes;
		list = *end ? end + 1 : NULL;
	}
	return -1;
}

int job_ranks_on_node(void)
{
	if (job_rank() < 0)
		return -1;
	int ranks = first_number(local_size_variables);
	return ranks > 0
		       ? ranks
		       : slurm_tasks_on_node(getenv("SLURM_STEP_TASKS_PER_NODE"), number_in("SLURM_NODEID"));
}

char *job_id(void)
{
	const char *name = getenv("PMIX_NAMESPACE") ?: getenv("PALS_APID");
	if (name)
		return xstrdup(name);
	// MPICH's launcher may be in a step on some nodes and not on others.
	if (getenv("MPI_LOCALNRANKS") || !getenv("SLURM_JOB_ID"))
		return NULL;
	return xasprintf("%s.%s", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID") ?: "0");
}

static pid_t parent_of(pid_t pid)
{
	char *text = process_record(pid, "status", '\n', "PPid:");
	pid_t parent = text ? (pid_t)strtol(text, NULL, 10) : 0;
	free(text);
	return parent;
}

hwloc_bitmap_t job_launcher_cpus(void)
{
	if (job_rank() < 0)
		return NULL;
	// Wrapper scripts may stand between.
	pid_t launcher = getppid();
	while (launcher > 0 && is_within_rank(launcher))
		launcher = parent_of(launcher);
	return launcher > 0 ? allowed_cpus(launcher) : NULL;
}
