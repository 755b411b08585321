#include "instrument/handover/tracee.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/util.h"

// A thread cannot stop while it waits for a disk or for its vfork child.
static const double patience_seconds = 2;

bool tracing_is_allowed(void)
{
	pid_t child = fork();
	if (child == 0)
		for (;;)
			pause();
	if (child < 0)
		return true;
	struct task task;
	bool is_allowed = task_seize(&task, child);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return is_allowed;
}

long status_number(pid_t id, const char *key)
{
	char path[32], line[256];
	snprintf(path, sizeof(path), "/proc/%d/status", id);
	FILE *file = fopen(path, "re");
	long number = -1;
	while (file && number < 0 && fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		const char *value = line + strlen(key) + strspn(line + strlen(key), " \t");
		number = isalpha((unsigned char)*value) ? 1 : strtol(value, NULL, 10);
	}
	if (file)
		fclose(file);
	return number;
}

// A thread that has ended has no memory. A main thread stays in that state until the others end.
static bool has_ended(pid_t id)
{
	return status_number(id, "VmSize:") < 0;
}

static bool is_listed(const struct tracee *tracee, pid_t id)
{
	for (size_t i = 0; i < tracee->count; i++)
		if (tracee->tasks[i].id == id && tracee->tasks[i].event != TASK_GONE)
			return true;
	return false;
}

struct task *tracee_seize(struct tracee *tracee, pid_t id)
{
	struct task task;
	if (!task_seize(&task, id))
		return NULL;
	task_interrupt(&task);
	tracee->tasks = xgrow(tracee->tasks, tracee->count, sizeof(task));
	tracee->tasks[tracee->count] = task;
	return &tracee->tasks[tracee->count++];
}

// Returns false if a live thread cannot be seized.
static bool seize_new_threads(struct tracee *tracee)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", tracee->pid);
	DIR *directory = opendir(path);
	bool is_refused = false;
	for (const struct dirent *entry; directory && !is_refused && (entry = readdir(directory));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (id > 0 && !is_listed(tracee, id) && !tracee_seize(tracee, id))
			is_refused = errno != ESRCH && !has_ended(id);
	}
	if (directory)
		closedir(directory);
	return !is_refused;
}

// Returns how many still run.
static size_t hold_trapped(struct tracee *tracee, bool is_overdue)
{
	size_t running = 0;
	for (struct task *task = tracee->tasks; task < tracee->tasks + tracee->count; task++) {
		if (task_poll(task) && task->event == TASK_TRAPPED)
			task_hold(task);
		// Nothing tells of a main thread's end while it has siblings.
		if (task->event == TASK_RUNS && is_overdue && task->id == tracee->pid && has_ended(task->id))
			task->event = TASK_GONE;
		running += task->event == TASK_RUNS;
	}
	return running;
}

static long live_tasks(const struct tracee *tracee)
{
	long count = 0;
	for (size_t i = 0; i < tracee->count; i++)
		count += tracee->tasks[i].event != TASK_GONE;
	return count;
}

// Threads that are held start no others, so the kernel's count of them shows when none has been missed.
enum hold tracee_hold(struct tracee *tracee)
{
	double deadline = monotonic_seconds() + patience_seconds;
	for (bool was_refused = false;;) {
		bool is_refused = !seize_new_threads(tracee);
		for (bool is_overdue = false; hold_trapped(tracee, is_overdue); is_overdue = !tasks_pause())
			if (monotonic_seconds() > deadline)
				return HOLD_TIMED_OUT;
		// A thread that is just ending is refused too, and an exec may give its number to another.
		if (is_refused && was_refused)
			return HOLD_REFUSED;
		was_refused = is_refused;
		long held = live_tasks(tracee), threads = status_number(tracee->pid, "Threads:");
		if (threads <= held + !is_listed(tracee, tracee->pid) * has_ended(tracee->pid))
			return held ? HOLD_DONE : HOLD_ENDED;
		if (monotonic_seconds() > deadline)
			return HOLD_TIMED_OUT;
	}
}

struct tracee_visit {
	struct tracee tracee;
	void (*work)(struct tracee *, void *context);
	void *context;
};

static void *make_visit(void *argument)
{
	struct tracee_visit *visit = argument;
	visit->work(&visit->tracee, visit->context);
	__atomic_add_fetch(&visit->tracee.session->holds, 1, __ATOMIC_RELEASE);
	for (size_t i = 0; i < visit->tracee.count; i++)
		task_detach(&visit->tracee.tasks[i]);
	return NULL;
}

// Only the end of the tracing thread lets go of a task that has not stopped, so each visit has a thread.
void tracee_visit(pid_t pid, struct session *session, void (*work)(struct tracee *, void *context),
		  void *context)
{
	struct tracee_visit visit = {{.pid = pid, .session = session}, work, context};
	pthread_t tracer;
	if (pthread_create(&tracer, NULL, make_visit, &visit) == 0)
		pthread_join(tracer, NULL);
	free(visit.tracee.tasks);
}
