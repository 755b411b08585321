#include "launch/process_tree.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "util/util.h"

static void add(struct process_list *list, struct listed_process relative)
{
	list->items = xgrow(list->items, list->count, sizeof(relative));
	list->items[list->count++] = relative;
}

static bool read_process(pid_t pid, struct listed_process *process)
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
	*process = (struct listed_process){.pid = pid,
					   .parent = (pid_t)numbers[PARENT],
					   .user_ticks = numbers[USER] + numbers[CHILD_USER],
					   .system_ticks = numbers[SYSTEM] + numbers[CHILD_SYSTEM],
					   .page_faults = numbers[MINOR_FAULTS] + numbers[MINOR_FAULTS + 1] +
							  numbers[MAJOR_FAULTS] + numbers[MAJOR_FAULTS + 1]};
	return true;
}

static struct process_list all_processes(void)
{
	struct process_list all = {0};
	DIR *directory = opendir("/proc");
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct listed_process process;
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && read_process(pid, &process))
			add(&all, process);
	}
	if (directory)
		closedir(directory);
	return all;
}

bool process_list_has(const struct process_list *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].pid == pid)
			return true;
	return false;
}

static void add_children(struct process_list *list, const struct process_list *all, pid_t parent,
			 const struct process_list *left_out)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].parent == parent && !process_list_has(left_out, all->items[i].pid))
			add(list, all->items[i]);
}

static struct process_list descendants(pid_t ancestor, const struct process_list *left_out)
{
	struct process_list all = all_processes(), found = {0};
	add_children(&found, &all, ancestor, left_out);
	for (size_t i = 0; i < found.count && found.count <= all.count; i++)
		add_children(&found, &all, found.items[i].pid, left_out);
	free(all.items);
	return found;
}

void process_tree_init(struct process_tree *tree, pid_t program, pid_t helper, bool is_thorough)
{
	*tree = (struct process_tree){0};
	if (is_thorough)
		tree->unrelated = descendants(
			getpid(), &(struct process_list){&(struct listed_process){.pid = program}, 1});
	add(&tree->unrelated, (struct listed_process){.pid = helper});
}

void process_tree_release(struct process_tree *tree)
{
	free(tree->unrelated.items);
}

struct process_list process_tree_members(const struct process_tree *tree)
{
	return descendants(getpid(), &tree->unrelated);
}

static void add_ticks(struct timeval *sum, unsigned long ticks)
{
	long microseconds = (long)ticks * (1000000 / sysconf(_SC_CLK_TCK));
	struct timeval time = {microseconds / 1000000, microseconds % 1000000};
	timeradd(sum, &time, sum);
}

struct rusage process_tree_usage(const struct process_tree *tree)
{
	struct rusage ended;
	getrusage(RUSAGE_CHILDREN, &ended);
	struct rusage usage = {.ru_utime = ended.ru_utime,
			       .ru_stime = ended.ru_stime,
			       .ru_minflt = ended.ru_minflt + ended.ru_majflt};
	struct process_list members = process_tree_members(tree);
	for (size_t i = 0; i < members.count; i++) {
		add_ticks(&usage.ru_utime, members.items[i].user_ticks);
		add_ticks(&usage.ru_stime, members.items[i].system_ticks);
		usage.ru_minflt += (long)members.items[i].page_faults;
	}
	free(members.items);
	return usage;
}
