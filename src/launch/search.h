// Finds the program to run, by the rules of execvp(3).
#pragma once

#include "launch/launch.h"

// Offers each candidate path to hooks->execve, and a file that the kernel does not recognise to the shell.
// Returns 0 if the hook did, and otherwise the errno to report.
int search_and_exec(char *const argv[], char *const envp[], const struct launch_hooks *hooks);

// Prints why `program` could not be run, and returns the exit status that env(1) would: 126 or 127.
int search_explain_failure(const char *program, int error);
