#include "launch/family.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "util/util.h"

static void add(struct relatives *list, struct relative relative)
{
	list->items = xgrow(list->items, list->count, sizeof(relative));
	list->items[list->count++] = relative;
}

static bool read_process(pid_t pid, struct relative *process)
{
	// The numbers that follow the state in proc_pid_stat(5). Each count is followed by the children's.
	enum { PARENT = 0, MINOR_FAULTS = 6, MAJOR_FAULTS = 8, USER = 10, SYSTEM, CHILD_USER, CHILD_SYSTEM };
	char path[32], line[512] = "";
	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	FILE *file = fopen(path, "re");
	if (!file)
		return false;
	size_t length = fread(line, 1, sizeof(line) - 1, file);
	fclose(file);
	char *text = memrchr(line, ')', length);
	if (!text || strlen(text) < sizeof(") S"))
		return false;
	text += strlen(") S");
	unsigned long numbers[CHILD_SYSTEM + 1];
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		numbers[i] = strtoul(text, &text, 10);
	*process = (struct relative){.pid = pid,
				     .parent = (pid_t)numbers[PARENT],
				     .user_ticks = numbers[USER] + numbers[CHILD_USER],
				     .system_ticks = numbers[SYSTEM] + numbers[CHILD_SYSTEM],
				     .page_faults = numbers[MINOR_FAULTS] + numbers[MINOR_FAULTS + 1] +
						    numbers[MAJOR_FAULTS] + numbers[MAJOR_FAULTS + 1]};
	return true;
}

static struct relatives all_processes(void)
{
	struct relatives all = {0};
	DIR *directory = opendir("/proc");
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct relative process;
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && read_process(pid, &process))
			add(&all, process);
	}
	if (directory)
		closedir(directory);
	return all;
}

bool relatives_hold(const struct relatives *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].pid == pid)
			return true;
	return false;
}

static void add_children(struct relatives *list, const struct relatives *all, pid_t parent,
			 const struct relatives *left_out)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].parent == parent && !relatives_hold(left_out, all->items[i].pid))
			add(list, all->items[i]);
}

static struct relatives descendants(pid_t ancestor, const struct relatives *left_out)
{
	struct relatives all = all_processes(), found = {0};
	add_children(&found, &all, ancestor, left_out);
	for (size_t i = 0; i < found.count && found.count <= all.count; i++)
		add_children(&found, &all, found.items[i].pid, left_out);
	free(all.items);
	return found;
}

void family_init(struct family *family, pid_t program, pid_t helper, bool is_thorough)
{
	*family = (struct family){0};
	if (is_thorough)
		family->strangers =
			descendants(getpid(), &(struct relatives){&(struct relative){.pid = program}, 1});
	add(&family->strangers, (struct relative){.pid = helper});
}

void family_release(struct family *family)
{
	free(family->strangers.items);
}

struct relatives family_members(const struct family *family)
{
	return descendants(getpid(), &family->strangers);
}

static void add_ticks(struct timeval *sum, unsigned long ticks)
{
	long microseconds = (long)ticks * (1000000 / sysconf(_SC_CLK_TCK));
	struct timeval time = {microseconds / 1000000, microseconds % 1000000};
	timeradd(sum, &time, sum);
}

struct rusage family_usage(const struct family *family)
{
	struct rusage ended;
	getrusage(RUSAGE_CHILDREN, &ended);
	struct rusage usage = {.ru_utime = ended.ru_utime,
			       .ru_stime = ended.ru_stime,
			       .ru_minflt = ended.ru_minflt + ended.ru_majflt};
	struct relatives members = family_members(family);
	for (size_t i = 0; i < members.count; i++) {
		add_ticks(&usage.ru_utime, members.items[i].user_ticks);
		add_ticks(&usage.ru_stime, members.items[i].system_ticks);
		usage.ru_minflt += (long)members.items[i].page_faults;
	}
	free(members.items);
	return usage;
}
