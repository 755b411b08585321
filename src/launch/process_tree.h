// The processes that the program consists of just now, from /proc.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

// A list of processes, each after its parent. The caller frees `items`.
struct process_list {
	struct listed_process {
		pid_t pid, parent;
		// With those of the children that it has waited for. Times are in clock ticks.
		unsigned long user_ticks, system_ticks, page_faults;
	} * items;
	size_t count;
};

bool process_list_has(const struct process_list *list, pid_t pid);

struct process_tree {
	struct process_list unrelated; // rlprof's other descendants
};

// Call before the program starts. `helper` is a child of rlprof's. It may have inherited others through an
// exec, but to look for those takes a few milliseconds, and so is done only with `is_thorough`.
void process_tree_init(struct process_tree *tree, pid_t program, pid_t helper, bool is_thorough);
void process_tree_release(struct process_tree *tree);

// The program and its descendants, with the orphans among them that rlprof has adopted.
struct process_list process_tree_members(const struct process_tree *tree);
// Their CPU time and page faults so far, with those of members that have ended. Other fields are 0.
struct rusage process_tree_usage(const struct process_tree *tree);
