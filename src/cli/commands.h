// The subcommands, one to a file. Each gets the arguments from its own name on, and returns the exit status.
#pragma once

#include <getopt.h>
#include <stdbool.h>

// getopt_long(3) with rlprof's messages, and -h as the only short option. Options may follow operands.
// Returns -1 at the end, and '?' after a message.
int next_option(int argc, char **argv, const struct option *options);

// The same, but the first operand ends the options.
int next_leading_option(int argc, char **argv, const struct option *options);

bool is_command(const char *name);
void print_commands(void);

// `rlprof PROGRAM`, which has no name of its own.
int command_run(int argc, char **argv);
int command_report(int argc, char **argv);
int command_machine(int argc, char **argv);
int command_model(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_check(int argc, char **argv);
int command_diff(int argc, char **argv);

// Reads the value of an option. Returns -1 after a message.
int parse_seconds(const char *option, const char *text, double *seconds);
